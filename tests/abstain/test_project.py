"""`mapapsp add`, from the snapshot."""

import errno
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import benchmark, compare, scores
from mapapsp_core.abstain.files.reading import UserFile
from mapapsp_core.abstain.project import Project
from mapapsp_core.chapters import fused
from mapapsp_core.chapters.blind import with_one_proxy
from mapapsp_core.data.readers.classification import read_labelled
from mapapsp_core.method import few_shot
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


def test_a_data_set_with_few_images_and_two_classes_stops_no_other(wide, photos, mapapsp):
    for n in range(10):
        write_image(photos / f"toys/{'ab'[n % 2]}/{n}.png")
    assert "4 memory" in mapapsp("add", "dataset", "toys", "toys").output
    both = {"PAPSP": scores.Papsp(), "MA": scores.MaPapsp("in_domain")}
    how = {"datasets": ["toys", "pets"], "profile": PROFILE, "resamples": 100}
    found = compare(both, controls={"Blind": with_one_proxy(both["MA"])}, **how)
    gaps = found.frame.query("status == 'not_run'")
    assert gaps[["dataset", "method"]].to_numpy().tolist() == [["toys", "MA"], ["toys", "Blind"]]
    assert gaps["note"].str.contains("fewer entries than K").all()
    gaps = compare(both, held_out=0.2, **how).frame.query("status == 'not_run'")
    assert set(gaps["dataset"]) == {"toys"}
    assert gaps["note"].str.contains("holds out 0 of toys's 2 classes").all()


def test_rivals_that_need_every_class_in_the_memory_are_not_run_without(wide, photos, mapapsp):
    for n, folder in enumerate(["train/b", "train/c", "test/a", "test/b", "test/c"] * 3):
        write_image(photos / f"toys/{folder}/{n}.png")
    assert "6 memory" in mapapsp("add", "dataset", "toys", "toys").output
    both = {"Fused": scores.Fused(), "kNN": few_shot.FewShot(few_shot.knn)}
    found = compare(both, None, "toys", controls={"Trust": fused.trustvlm}, profile=PROFILE)
    gaps = found.frame.query("status == 'not_run'")
    assert gaps["method"].tolist() == ["kNN", "Trust"]
    assert gaps["note"].str.contains("images of every class").all()
    assert set(fused.error_rates(found)["method"]) == {"Fused"}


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


def test_an_add_takes_16_bits_where_it_can(toys, wide, mapapsp):
    asked = set()
    wide.embed_pixels = lambda rows, half: asked.add(half) or wide.embed_images(rows)
    assert (mapapsp("add", "dataset", "toys", "toys").exit_code, asked) == (0, {True})


def test_two_adds_at_once_both_land(toys):
    def add(name):
        with Project.opened(Path("mine"), "cpu") as project:
            time.sleep(0.3)  # so that, with no lock, each would have read the first profile
            project.add_dataset(name, UserFile(Path("toys")), "a {name}")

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


@pytest.fixture
def visits(wide, photos):
    """Ten patients, each with two images of each class. The last four are for testing."""
    rows = pd.DataFrame({"image": [f"{n}.png" for n in range(40)], "label": ["a", "b"] * 20})
    for name in rows["image"]:
        write_image(photos / name)
    splits = ["Train"] * 16 + ["val"] * 8 + ["test"] * 16
    return rows.assign(patient=[f"p{n // 4}" for n in range(40)], split=splits, caption="unused")


def add(mapapsp, rows, *options):
    rows.to_csv("visits.csv", index=False)
    return mapapsp("add", "dataset", "own", "visits.csv", *options)


def added():
    rows = pd.DataFrame(json.loads(Path("mine/data/own/images.json").read_bytes()))
    return rows.set_index(rows["image"].map(lambda path: int(Path(path).stem))).sort_index()


def test_a_users_split_and_groups_are_the_benchmarks(visits, mapapsp):
    assert add(mapapsp, visits, "--group", "patient").exit_code == 0
    assert added()["role"].tolist() == ["memory"] * 16 + ["validation"] * 8 + ["test"] * 16
    assert added()["label"].tolist() == visits["label"].tolist()
    found = compare({"PAPSP": scores.Papsp()}, datasets="own", profile=PROFILE, resamples=100)
    assert found.items["group"].value_counts().to_dict() == {f"p{n}": 4 for n in range(6, 10)}


def test_groups_are_dealt_out_whole(visits, mapapsp):
    said = add(mapapsp, visits.drop(columns="split"), "--group", "patient").output
    assert all(part in said for part in ("16 test", "16 memory", "8 validation"))
    assert added().groupby(visits["patient"])["role"].nunique().tolist() == [1] * 10


@pytest.mark.parametrize("saved", [False, True])
def test_folders_of_splits_are_kept(wide, photos, mapapsp, saved):
    for n in range(10):
        write_image(photos / f"own/{'train' if n < 6 else 'test'}/{'ab'[n % 2]}/{n}.png")
    if saved:
        datasets = need("datasets")
        parts = {
            split.name: [
                {"image": p.read_bytes(), "label": p.parent.name} for p in split.glob("*/*")
            ]
            for split in Path("own").iterdir()
        }
        parts = {name: datasets.Dataset.from_list(rows) for name, rows in parts.items()}
        datasets.DatasetDict(parts).save_to_disk("saved")
    said = mapapsp("add", "dataset", "own", "saved" if saved else "own").output
    assert ("6 memory" in said, "4 test" in said, "validation" in said) == (True, True, False)
    assert len(benchmark("own", profile=PROFILE).items) == 4


@pytest.mark.parametrize(
    ("rows", "column", "value", "message"),
    [
        (0, "patient", "p9", "the group 'p9' is in two splits"),
        (0, "image", "38.png", "line 2 (memory) and visits.csv, line 40 (test) are one picture"),
        (0, "image", "4.png", "one picture in two groups"),
        (3, "split", "", "line 5: the split must be train, val or test, and is ''"),
        (3, "split", "2", "line 5: the split must be"),
        (3, "label", "", "line 5 has no label"),
        (3, "label", "b.", "'b' and 'b.' read alike"),
        (3, "label", "B", "'B' and 'b' read alike"),
        (3, "image", "", "one image and one label in each row"),
        (slice(24, None), "split", "val", "this has 0 and 4"),
        (slice(24, None), "patient", "p9", "this has 1 and 4"),
        (slice(None), "split", "test", "this has 10 and 0"),
    ],
)
def test_a_leak_or_a_bad_split_adds_nothing(visits, mapapsp, rows, column, value, message):
    visits.loc[rows, column] = value
    assert message in add(mapapsp, visits, "--group", "patient").output
    assert "own" not in load_profile(PROFILE).datasets


def test_a_missing_group_column_is_named(visits, mapapsp):
    assert "no column is named 'video'" in add(mapapsp, visits, "--group", "video").output


def test_a_data_set_that_was_added_without_groups_opens(tmp_path):
    rows = [{"id": name, "image": f"{name}.png", "label": name, "role": "test"} for name in "ab"]
    write(tmp_path / "old/images.json", rows)
    assert [p.group for p in read_labelled(tmp_path / "old").pictures] == ["old/a", "old/b"]
