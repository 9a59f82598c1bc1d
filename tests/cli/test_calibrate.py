"""The guarantee with no options, and the files that `calibrate` may replace."""

import base64
import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mapapsp_core import calibrate as in_python
from mapapsp_core.abstain.files import reading as user_files
from mapapsp_core.chapters.trimming import rambling_captions
from tests.miniature import write
from tests.support import ROOT

GOOD = "image,score,loss,scorer\n" + "".join(f"{n}.jpg,{n},0,s\n" for n in range(40))
PROMISE = (
    "With probability 0.9, of the trimmed captions that keep anything, "
    "at most 10% hold a false sentence."
)


@pytest.fixture
def calibrate(tmp_path, mapapsp, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, *options, risk=0.1):
        write(tmp_path / "in.csv", table if isinstance(table, str) else table.to_csv(index=False))
        return mapapsp("calibrate", "in.csv", "--risk", risk, *options)

    return run


def fields(done):
    return json.loads(done.stdout)


def test_rows_that_share_an_image_are_one_item_whatever_their_group(calibrate):
    names = ["cat.jpg", "./cat.jpg", "CAT.JPG"] * 10
    table = pd.DataFrame({"image": names, "id": range(30), "score": 0.1, "loss": 0})
    found, apart = (fields(calibrate(table, "--json", *o)) for o in ([], ["--group", "id"]))
    assert (found["n"], found["rows"], found["threshold"]) == (1, 30, None)
    assert apart["n"] == 1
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
    said = calibrate(table, "--score", "entropy").output
    assert all(words in said for words in ("losses may be flipped", "add --reverse entropy"))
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
    table = f"image,score,loss\n{tmp_path / 'me.jpg'},1,1\n/home/me/gone.jpg,0,0"
    calibrate(table, "--out", "r.html", risk=0.99)
    page = (tmp_path / "r.html").read_text("utf-8")
    pictures = [*map(base64.b64decode, re.findall(r'image/jpeg;base64,([^"]+)', page))]
    assert pictures
    assert not any(b"my address" in picture for picture in pictures)
    assert ("me.jpg" in page, str(tmp_path) in page, "/home/me" in page) == (True, False, False)


def test_one_long_group_name_takes_no_room_from_the_others():
    groups = ["x" * 10_000, *map(str, range(19_999))]
    tracemalloc.start()
    found = in_python(np.arange(20_000), np.zeros(20_000), 0.1, groups=groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.n, peak < 50e6) == (20_000, True)  # at the longest's width, it would be 800 MB


def test_parquets_limit_counts_a_value_each_time_it_repeats(mapapsp, tmp_path, monkeypatch):
    monkeypatch.setattr(user_files, "MAX_PARQUET_BYTES", 1_000_000)
    table = pd.DataFrame({"score": range(1000), "loss": 0, "note": "x" * 5000})
    table.to_parquet(path := tmp_path / "in.parquet")
    assert "larger than the limit" in mapapsp("calibrate", path, "--risk", 0.1).output


def sentences(captions=100, **columns):
    """Each caption has a true sentence and a lower, false one."""
    number = np.arange(2 * captions)
    own = {"image": [f"{n}.jpg" for n in number // 2], "score": number // 2 - 1000 * (number % 2)}
    own |= {"caption_row": number // 2 + 1, "sentence_number": number % 2 + 1, "loss": number % 2}
    return pd.DataFrame(own | columns)


def test_the_promise_for_sentences_is_stated_alike_everywhere(calibrate, tmp_path):
    table = rambling_captions(1000, 0).rename(columns={"caption": "caption_row"})
    table["sentence_number"] = table.groupby("caption_row").cumcount() + 1
    table["score"] -= table["loss"]
    said = calibrate(table, "--out", "t.json", "--out", "r.html").output
    saved, page = (
        json.loads((tmp_path / "t.json").read_bytes()),
        (tmp_path / "r.html").read_text("utf-8"),
    )
    manual = " ".join((ROOT / "book/trim_captions.md").read_text("utf-8").split())
    assert all(PROMISE in text for text in (said, page, saved["promise"], manual))
    kept = table[table["score"] >= saved["threshold"]]
    false = kept.groupby("caption_row")["loss"].max()
    expected = {"sentences_kept": len(kept) / len(table), "observed_risk": false.mean()}
    expected |= {"captions_emptied": 1 - len(false) / 1000, "n": 1000}
    assert {name: saved[name] for name in expected} == pytest.approx(expected)
    for name in ("sentences_kept", "captions_emptied", "observed_risk"):
        assert all(f"{expected[name]:.1%}" in text for text in (said, page))
    assert false.mean() < 0.1


def test_a_report_on_related_rows_shows_the_risk_that_is_promised(calibrate, tmp_path):
    table = rambling_captions(1000, 0).rename(columns={"caption": "image"})
    found = fields(calibrate(table, "--json", "--out", "r.html"))
    assert table.loc[table["score"] >= found["threshold"], "loss"].mean() > 0.2
    assert "rows drawn one from each image" in found["promise"]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert int(re.search(r"Their risk is (\d+)%", page)[1]) <= 10


def test_captions_of_one_image_count_once_and_joined_tables_keep_theirs_apart(calibrate):
    twice = pd.concat([sentences(), sentences().eval("caption_row = caption_row + 100")])
    assert fields(calibrate(twice, "--json"))["n"] == 100
    assert "Related captions count as one item: 200 make 100" in calibrate(twice).output
    joined = pd.concat([sentences(), sentences().assign(image=lambda t: "b" + t["image"])])
    assert fields(calibrate(joined, "--json"))["n"] == 200


def test_a_caption_is_used_whole_or_not_at_all(calibrate):
    unlabelled = sentences().assign(loss=lambda t: t["loss"].mask(t.index == 1))
    assert "line 3: loss is empty" in calibrate(unlabelled).output
    found = fields(calibrate(unlabelled, "--skip-bad-rows", "--json"))
    assert (found["n"], found["left_out"]) == (99, {"bad": 2})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (sentences().drop(index=4), "line 6 is of a caption whose sentence_number skips"),
        (pd.concat([sentences()] * 2), "skips or repeats"),
        (sentences(loss=0.5), "1 if it is false"),
        (sentences(trimmed="A cat.", left_out="A zebra."), "already trimmed"),
        (sentences(scorer="s-sentences").drop(columns="caption_row"), "keep their caption_row"),
        (sentences(in_memory="WAHR"), "line 2: in_memory is 'WAHR', not true or false"),
        (sentences(in_memory=2), "in_memory is '2'"),
        (sentences(truncated=None), "truncated is empty"),
    ],
)
def test_rows_that_cannot_carry_a_promise_are_refused(calibrate, table, message):
    done = calibrate(table)
    assert (done.exit_code, message in done.output) == (1, True)
    with pytest.raises(ValueError, match=re.sub(r"line \d+", "", message)):
        in_python(table, risk=0.1)


def test_rows_are_related_through_a_chain_of_groups_and_images(calibrate):
    table = pd.DataFrame({"image": [*"aabbc"], "batch": [1, 2, 2, 3, 4], "score": 1, "loss": 0})
    assert fields(calibrate(table, "--group", "batch", "--json"))["n"] == 2
    assert in_python(table, risk=0.1, groups="batch").n == 2


def test_python_agrees_with_the_command_and_refuses_a_bare_column(calibrate, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"image_digest": rng.integers(300, size=900), "score": rng.random(900)})
    table = table.assign(loss=rng.random(900) > table["score"] + 0.5, scorer="s")
    table["in_memory"] = table["image_digest"] < 20
    assert calibrate(table, "--out", "command.json").exit_code == 0
    in_python(table, risk=0.1).save("python.json")
    assert (tmp_path / "python.json").read_text() == (tmp_path / "command.json").read_text()
    with pytest.raises(ValueError, match="give the whole table"):
        in_python(table["score"], table["loss"], 0.1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (GOOD.replace(",0,s", ",1,s"), "no threshold was certified"),
        (GOOD.replace(",s\n", ",other\n"), "holds the threshold for s, and this one is for other"),
        (sentences(scorer="s-sentences"), "this one is for s, by sentence"),
    ],
)
def test_a_calibration_that_fails_leaves_every_file_alone(calibrate, tmp_path, table, message):
    out = "--out", "new.json", "--out", "t.json", "--out", "r.html"
    assert calibrate(GOOD, *out[2:]).exit_code == 0
    before = {name: (tmp_path / name).read_bytes() for name in ("t.json", "r.html")}
    done = calibrate(table, *out)
    assert (done.exit_code, message in done.output) == (1, True)
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir() if p.name != "in.csv"} == before
