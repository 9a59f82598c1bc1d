"""The guarantee with no options, and the files that `calibrate` may replace."""

import base64
import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mapapsp_core import calibrate as calibrate_arrays
from mapapsp_core.abstain.files import reading as user_files
from tests.miniature import write

GOOD = "image,score,loss,scorer\n" + "".join(f"{n}.jpg,{n},0,s\n" for n in range(40))


@pytest.fixture
def calibrate(tmp_path, mapapsp, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, *options, risk=0.1):
        write(tmp_path / "in.csv", table if isinstance(table, str) else table.to_csv(index=False))
        return mapapsp("calibrate", "in.csv", "--risk", risk, *options)

    return run


def fields(done):
    return json.loads(done.stdout)


def test_rows_that_share_an_image_are_one_item_unless_told_otherwise(calibrate):
    names = ["cat.jpg", "./cat.jpg", "CAT.JPG"] * 10
    table = pd.DataFrame({"image": names, "id": range(30), "score": 0.1, "loss": 0})
    found, apart = (fields(calibrate(table, "--json", *o)) for o in ([], ["--group", "id"]))
    assert (found["n"], found["rows"], found["threshold"]) == (1, 30, None)
    assert (apart["n"], apart["coverage"]) == (30, 1)
    assert "30 make 1" in calibrate(table, "--out", "report.html").output


def test_every_row_left_out_is_counted_everywhere(calibrate, tmp_path):
    table = pd.read_csv(write(tmp_path / "good.csv", GOOD)).assign(in_memory=False, truncated=False)
    odd = [{"in_memory": True}] * 3 + [{"score": None}] * 2 + [{"truncated": True}, {"loss": None}]
    table = pd.concat([table, pd.DataFrame([table.iloc[0].to_dict() | row for row in odd])])
    said = calibrate(table, "--skip-bad-rows", "--out", "t.json", "--out", "r.html").output
    saved = json.loads((tmp_path / "t.json").read_bytes())
    assert (saved["n"], saved["rows"]) == (40, 47)
    assert saved["left_out"] == {"in_memory": 3, "unscored": 2, "truncated": 1, "bad": 1}
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all("Of 47 rows, 7 are left out" in text for text in (said, page))
    assert "every row of in.csv is left out" in calibrate(table.assign(in_memory=True)).output


def test_a_reversed_score_is_named_and_can_be_turned(calibrate):
    table = pd.DataFrame({"entropy": range(200), "loss": np.arange(200) >= 140})
    assert "add --reverse entropy" in calibrate(table, "--score", "entropy").output
    found = fields(calibrate(table, "--score", "entropy", "--reverse", "entropy", "--json"))
    assert (found["score"], -160 < found["threshold"] <= -139) == ("-entropy", True)


@pytest.mark.parametrize("count", [1, 2, 3, 7, 15, 16, 31])
def test_a_few_rows_that_are_all_wrong_give_no_threshold(calibrate, count):
    table = pd.DataFrame({"score": range(count), "loss": 1})
    assert fields(calibrate(table, "--json", risk=0.25))["threshold"] is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.txt", "from sklearn.metrics import make_scorer"),
        ("scored.csv", GOOD),
        ("mine.json", {"scorer": "s", "threshold": 1, "format_version": 1}),
        ("page.html", "<!doctype html> The scorer is mine. <!-- mapapsp-0000000000000000 -->"),
    ],
)
def test_someone_elses_file_is_not_replaced(calibrate, tmp_path, name, content):
    before = write(tmp_path / name, content).read_bytes()
    assert "would overwrite" in calibrate(GOOD, "--out", name).output
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("name", "old", "new"), [("t.json", "{", '{"a": 1,'), ("r.html", "<h1>", "<h1>My")]
)
def test_our_file_is_replaced_until_someone_adds_to_it(calibrate, tmp_path, name, old, new):
    assert [calibrate(GOOD, "--out", name).exit_code for _ in range(2)] == [0, 0]
    write(path := tmp_path / name, path.read_text("utf-8").replace(old, new, 1))
    assert "would overwrite" in calibrate(GOOD, "--out", name).output


def test_a_report_holds_an_images_pixels_and_name_and_no_more(calibrate, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "me.jpg", comment="my address")
    calibrate(
        f"image,score,loss\n{tmp_path / 'me.jpg'},1,1\n/home/me/gone.jpg,0,0", "--out", "r.html"
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    pictures = [*map(base64.b64decode, re.findall(r'image/jpeg;base64,([^"]+)', page))]
    assert pictures
    assert not any(b"my address" in picture for picture in pictures)
    assert ("me.jpg" in page, str(tmp_path) in page, "/home/me" in page) == (True, False, False)


def test_one_long_group_name_takes_no_room_from_the_others():
    groups = ["x" * 10_000, *map(str, range(19_999))]
    tracemalloc.start()
    found = calibrate_arrays(np.arange(20_000), np.zeros(20_000), 0.1, groups=groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.n, peak < 50e6) == (20_000, True)  # at the longest's width, it would be 800 MB


def test_parquets_limit_counts_a_value_each_time_it_repeats(mapapsp, tmp_path, monkeypatch):
    monkeypatch.setattr(user_files, "MAX_PARQUET_BYTES", 1_000_000)
    table = pd.DataFrame({"score": range(1000), "loss": 0, "note": "x" * 5000})
    table.to_parquet(path := tmp_path / "in.parquet")
    assert "larger than the limit" in mapapsp("calibrate", path, "--risk", 0.1).output
