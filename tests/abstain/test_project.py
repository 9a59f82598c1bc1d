"""`mapapsp add`, from the snapshot."""

import errno
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mapapsp_core import benchmark, compare, scores
from mapapsp_core.abstain.project import Project
from mapapsp_core.store.manifests import load_profile
from mapapsp_core.study.results import load_results
from tests.miniature import write, write_image
from tests.support import need, need_negatives, need_program, run_cells

PROFILE = "mine/profile.yaml"


@pytest.fixture
def wide(photos, hashed):
    embed = hashed._embed
    hashed._embed = lambda contents: np.pad(embed(contents), [(0, 0), (0, 752)])
    hashed.seen.clear()
    return hashed


def test_a_captioner_and_class_folders_join_the_book(wide, photos, mapapsp, real_data):
    need_negatives(), need("pycocoevalcap"), need_program("java")
    ours = benchmark("coco", predictor="show_and_tell", data=real_data).subset(np.arange(12))
    ids = [int(id_.removeprefix("coco/")) for id_ in ours.items.ids]
    pairs = zip([*ids, 1], [*ours.items.sentences, "of no image of ours"], strict=True)
    write(photos / "results.json", [{"image_id": n, "caption": text} for n, text in pairs])
    command = "add", "captioner", "twin", "results.json", "--data", real_data
    assert "Added 12 of 13 captions" in mapapsp(*command).output
    assert len(wide.seen) <= 12 * 4  # with three negatives each
    twin = benchmark("coco", predictor="twin", profile=PROFILE)
    assert twin.rows[["cider", "meteor"]].to_numpy() == pytest.approx(
        ours.rows[["cider", "meteor"]]
    )
    assert "is taken" in mapapsp(*command).output

    for n in range(40):
        write_image(photos / f"toys/{['red_car', 'doll'][n % 2]}/{n}.png")
    said = mapapsp("add", "dataset", "toys", "toys").output
    assert all(part in said for part in ("16 test", "16 memory", "8 validation"))
    assert set(benchmark("toys", profile=PROFILE).items.sentences) <= {
        "a photo of a red car.",
        "a photo of a doll.",
    }
    both = {"PAPSP": scores.Papsp(), "Consensus": scores.Consensus(), "MA": scores.MaPapsp()}
    found = compare(both, datasets="coco", predictor="twin", profile=PROFILE, resamples=100)
    assert (len(found.items), found.frame["value"].notna().all()) == (12, True)
    run_cells("augrc", profile=PROFILE, results=photos, resamples=100, memory="large_in_domain")
    table = load_results(photos, "table_b6")[0].query("dataset == 'toys' and metric == 'augrc'")
    assert table["value"].notna().all()
    assert table["entries"].max() == 16


def test_a_datasets_folder_gives_what_its_files_do(wide, photos, mapapsp):
    datasets, paths = need("datasets"), [photos / f"toys/{'ab'[n % 2]}/{n}.png" for n in range(10)]
    for path in paths:
        write_image(path)
    rows = {"image": [{"bytes": path.read_bytes()} for path in paths], "label": [0, 1] * 5}
    features = datasets.Features(
        image=datasets.Image(), label=datasets.ClassLabel(names=["a", "b"])
    )
    datasets.Dataset.from_dict(rows, features).save_to_disk("saved")
    for name in ("toys", "saved"):
        assert mapapsp("add", "dataset", name, name).exit_code == 0
    first, second = (
        json.loads((photos / f"mine/data/{n}/images.json").read_bytes()) for n in ("toys", "saved")
    )
    assert [row | {"image": ""} for row in first] == [row | {"image": ""} for row in second]


def test_a_folder_of_other_files_is_left_alone(photos, mapapsp):
    assert "holds other files" in mapapsp("add", "dataset", "x", "photos", "--to", "memory").output


@pytest.fixture
def toys(wide, photos):
    for n in range(10):
        write_image(photos / f"toys/{'ab'[n % 2]}/{n}.png")


def test_two_adds_at_once_both_land(toys):
    def add(name):
        with Project.opened(Path("mine"), "cpu") as project:
            time.sleep(0.3)  # so that, with no lock, each would have read the first profile
            project.add_dataset(name, "toys", "a {name}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, ["first", "second"]))
    assert {"first", "second"} <= load_profile(PROFILE).datasets.keys()


def test_a_first_add_that_filled_the_disk_goes_on(toys, mapapsp, monkeypatch):
    room = iter(range(5))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    said = mapapsp("add", "dataset", "toys", "toys").output
    assert ("No space left" in said, "store" in said, len(said) < 300) == (True, True, True)
    room = iter(range(10**6))
    assert mapapsp("add", "dataset", "toys", "toys").exit_code == 0
    assert len(benchmark("pets", profile=PROFILE).rows) == len(benchmark("pets").rows)


def test_one_picture_in_two_classes_is_refused_with_both_names(toys, mapapsp):
    shutil.copy("toys/a/0.png", "toys/b/copy.png")
    said = mapapsp("add", "dataset", "toys", "toys").output
    assert all(part in said for part in ("0.png (a)", "copy.png (b)", "one picture in two"))


@pytest.mark.parametrize(
    ("image", "message"),
    [("my_photo.jpg", "record 2: 'my_photo.jpg' is no id"), ("0139.jpg", "record 2 repeats")],
)
def test_a_caption_with_a_bad_id_is_named(photos, mapapsp, image, message):
    write(photos / "r.json", [{"image_id": id_, "caption": "a dog"} for id_ in (139, image)])
    assert message in mapapsp("add", "captioner", "x", "r.json", "--data", ".").output
