"""`mapapsp add`, from the snapshot."""

import json

import numpy as np
import pytest

from mapapsp_core import benchmark, compare, scores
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
