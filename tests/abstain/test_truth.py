"""Losses that come from the truth that was asked for, or an error."""

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import Scorer
from mapapsp_core.abstain.paths import matching_paths
from tests.miniature import write
from tests.support import need, need_program

IMAGES = ["photos/a.png", "photos/Café.png"]
REFERENCES = {"a.png": ["a dog runs", "a dog is out"], "Café.png": ["a red bus", "one bus waits"]}


@pytest.fixture
def classify(photos):
    scorer = Scorer("memory", classes=["cat", "dog"])
    return lambda rows, **how: scorer.score(pd.DataFrame({"image": IMAGES} | rows), **how)


@pytest.fixture
def caption(photos):
    need("pycocoevalcap"), need_program("java")

    def run(said, references=REFERENCES, **how):
        rows = pd.DataFrame({"image": IMAGES, "prediction": said, "loss": 0.5})
        return Scorer(method="papsp").score(rows, references=references, **how)

    return run


def test_a_column_is_never_both_prediction_and_truth(classify):
    rows, how = {"label": ["dog", "cat"]}, {"prediction_column": "label"}
    assert "loss" not in classify(rows, **how)
    found = classify(rows, references={"a.png": "cat", "Café.png": "dog"}, **how)
    assert (found["loss"].tolist(), found["input_label"].tolist()) == ([1, 1], rows["label"])


def test_references_win_over_an_old_loss(classify, caption):
    found = classify({"prediction": "cat", "loss": 0.6}, references={"a.png": "cat", "Café": "dog"})
    assert (found["loss"].tolist(), found["input_loss"].tolist()) == ([0, 1], [0.6, 0.6])
    found = caption(["a dog runs", "a cat"], beta=2)
    assert (found["loss"].tolist(), found["input_loss"].tolist()) == ([0, 1], [0.5, 0.5])
    assert found["loss_rule"][0] == "CIDEr is below 2, weighted by 2 images with 2 references each"


def test_any_label_of_an_image_is_right(classify):
    truth = pd.DataFrame({"image": ["a.png", "a.png", "Café.png"], "label": ["dog", "cat", "dog"]})
    assert classify({"prediction": "Cat."}, references=truth)["loss"].tolist() == [0, 1]


def test_a_list_that_numpy_wrote_is_several_references(caption):
    written = {name: str(np.array(texts)) for name, texts in REFERENCES.items()}
    ours, expected = (caption("a dog", r, beta=1)["cider"].tolist() for r in (written, REFERENCES))
    assert ours == expected


@pytest.mark.parametrize(
    ("said", "references", "beta", "message"),
    [
        ("a dog", REFERENCES, None, "needs 100 with 4 each: give more, or your own --beta"),
        ("a dog runs" + " on and on" * 6, REFERENCES, 1, "far longer than their references"),
        ("猫", dict.fromkeys(IMAGES, "一只绿眼睛的虎斑猫看着镜头"), 1, "no spaces between"),
    ],
)
def test_what_cider_cannot_judge_is_refused(caption, said, references, beta, message):
    with pytest.raises(ValueError, match=message):
        caption(said, references, beta=beta)


def test_a_file_of_captions_is_not_its_own_truth(photos):
    file = write(photos / "in.json", [{"image": name, "caption": "a dog"} for name in IMAGES])
    with pytest.raises(ValueError, match="are the predictions themselves"):
        Scorer(method="papsp").score(file, references=file, beta=1)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (["a.jpg", "a.png", "b"], ["a.jpg", "b.jpg"], ["a.jpg", "", "b.jpg"]),
        (["cat_jpg.rf.5d"], ["cat_jpg.rf.5d.jpg", "cat_jpg.rf.6e.jpg"], ["cat_jpg.rf.5d.jpg"]),
        (["C:\\v\\X\\1.jpg", "1.jpg"], ["x/1.jpg", "y/1.jpg"], ["x/1.jpg", ""]),
        (["x/1.jpg", "y/1.jpg"], ["1.jpg"], ["", ""]),
        (["42"], ["COCO_val2014_000000000042.jpg"], ["COCO_val2014_000000000042.jpg"]),
    ],
)
def test_a_path_takes_the_truth_of_its_own_file_only(ours, theirs, expected):
    assert matching_paths(ours, theirs) == expected


def test_a_missing_column_of_labels_says_what_to_call_it(classify, photos):
    truth = write(photos / "truth.csv", "choice,image\ncat,a.png\ndog,Café.png")
    with pytest.raises(ValueError, match=r"found: choice, image\. Give .* label"):
        classify({"prediction": "cat"}, references=truth)
    write(truth, truth.read_text("utf-8").replace("choice", "label"))
    assert classify({"prediction": "cat"}, references=truth)["loss"].tolist() == [0, 1]
