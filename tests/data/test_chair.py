import json

import pytest

from mapapsp_core import aurc, benchmark, compare, scores
from mapapsp_core.data.chair import Chair
from mapapsp_core.data.readers.truth import read_coco_truth
from tests.miniature import write

SYNONYMS = [
    *("person, man, baby, passenger", "dog, puppy", "hot dog", "bear", "teddy bear", "knife"),
    *("bus", "train", "chair, seat", "toilet", "motorcycle,  motor bike", "bicycle, bike"),
]


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("Men with Knives ride buses past puppies.", {"person", "knife", "bus", "dog"}),
        ("Hot dogs beside a teddy bear", {"hot dog", "teddy bear"}),
        ("a motor bike", {"motorcycle"}),
        ("a baby bear on a passenger train", {"bear", "train"}),
        ("empty train tracks", set()),
        ("a toilet with its seat up", {"toilet"}),
        ("a seat", {"chair"}),
    ],
)
def test_the_objects_that_a_caption_names(text, objects):
    assert Chair.of(SYNONYMS, {}, []).named(text) == objects


def test_an_object_is_present_if_it_is_outlined_or_in_a_reference():
    chair = Chair.of(SYNONYMS, {"a": {"bus"}}, [("a", "two puppies"), ("b", "a man")])
    assert chair.present == {"a": {"bus", "dog"}, "b": {"person"}}


def test_the_publishers_files_are_cut_to_the_known_images(tmp_path):
    references = [{"id": n, "image_id": n, "caption": f"Reference {n} "} for n in (1, 2)]
    images = [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)]
    notes, folder = tmp_path / "coco/annotations", tmp_path / "truth"
    write(notes / "captions_val2017.json", {"images": images, "annotations": references})
    objects = {"categories": [{"id": 7, "name": "dog"}]}
    objects["annotations"] = [{"image_id": 1, "category_id": 7}]
    write(notes / "instances_val2017.json", objects)
    write(folder / "synonyms.txt", "\n".join(SYNONYMS))
    rows = ({"image_id": n, "text": "A dog.\n\nA bus."} for n in (1, 99))
    write(folder / "a.json", "\n".join(json.dumps(row, indent=2) for row in rows))
    write(folder / "b.jsonl", {"image_id": "000000000002.jpg", "caption": "A man."})
    rated = [{"imgid": r, "mt": "a cat", "refs": [r], "score": 0.5} for r in ("Reference 2", "No")]
    write(folder / "nebula.json", rated)
    data = read_coco_truth(folder, "../coco", {"A": "a.json", "B": "b.jsonl"}, "nebula.json", {})
    long = [(one.captioner, one.image_id, one.text) for one in data.pools["long"]]
    assert long == [("A", "coco/1", "A dog. A bus."), ("B", "coco/2", "A man.")]
    assert [(one.image_id, one.rating) for one in data.pools["nebula"]] == [("coco/2", 0.5)]
    assert data.chair.present == {"coco/1": {"dog"}, "coco/2": set()}
    assert data.pictures[0].path.resolve() == tmp_path / "coco/val2017/000000000001.jpg"


@pytest.mark.parametrize(
    ("dataset", "predictor", "captioner", "errors", "area"),
    [
        ("coco", "show_and_tell", None, 0.158, 0.073),
        ("coco_truth", "long", "LLaVA (POPE 1)", 0.607, 0.597),
        ("coco_truth", "sentences", None, 0.17, 0.102),
    ],
)
def test_the_snapshot_agrees_with_a_separate_implementation(
    dataset, predictor, captioner, errors, area
):
    answers = benchmark(dataset, predictor=predictor)
    answers = answers.subset(answers.rows["captioner"] == captioner) if captioner else answers
    losses = answers.losses("chair")
    assert losses.mean() == pytest.approx(errors, abs=0.015)
    assert aurc(scores.Papsp()(answers.items), losses) == pytest.approx(area, abs=0.015)


def test_the_memory_leaves_out_the_images_of_long_captions():
    long = benchmark("coco_truth")
    images = set(long.rows["image_id"])
    assert images & set(benchmark("coco").memory("in_domain").entries["image_id"])
    assert not images & set(long.memory("default").entries["image_id"])


def test_chair_is_not_run_on_other_images():
    frame = compare({"A": scores.Papsp()}, datasets="captioning", loss="chair", resamples=100).frame
    is_run = frame["status"] != "not_run"
    assert dict(zip(frame["dataset"], is_run, strict=True)) == {"coco": True, "flickr8k": False}
