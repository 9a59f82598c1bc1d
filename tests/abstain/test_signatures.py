"""A threshold must never pass from one function to another, or a name to another memory."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mapapsp_core import Memory, Scorer, build_memory, scores
from mapapsp_core.abstain.thresholds import SavedThreshold
from mapapsp_core.store.folder import Entry, Store
from tests.miniature import write
from tests.support import ROOT

ROWS = [{"image": "photos/a.png", "prediction": "a dog", "confidence": 0.3, "site": "north"}]
X = np.linspace(0, 0.2, 20)[:, None]


def cosine(items):
    return np.vecdot(items.images, items.texts)


def fitted(labels):
    model = LogisticRegression().fit(X, labels)
    return lambda items: model.predict_proba(cosine(items)[:, None])[:, 1]


def signed(method, rows=ROWS, **settings):
    return Scorer("memory", method=method, **settings).score(rows)["scorer"][0]


def threshold_for(signature, folder):
    fields = json.loads((ROOT / "tests/formats/threshold_v2.json").read_bytes())
    return write(folder / "t.json", fields | {"scorer": signature, "settings": {"function": "f"}})


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (fitted, [X[:, 0] > 0.1, X[:, 0] < 0.1]),
        (lambda shift: lambda items: cosine(items) + shift, [1000, 1000.01]),
        (lambda scale: lambda items: cosine(items) * scale, [1e-9, 2e-9]),
        (lambda w: lambda items: cosine(items) + w * items.columns["confidence"], [0.5, 0.55]),
        (lambda strength: lambda items: scores.Fused(strength=strength)(items), [1, 2]),
    ],
)
def test_functions_that_differ_only_in_what_they_hold_are_told_apart(photos, make, values):
    first, second, again = (signed(make(value)) for value in [*values, values[0]])
    assert first == again != second


def test_the_way_that_several_alternatives_count_is_signed(photos):
    def against(pool):
        return lambda i: cosine(i) - pool(np.vecdot(i.images[:, None], i.candidates[:, 1:]), axis=1)

    rows = [ROWS[0] | {"alternative": "a cat"}]
    assert len({signed(against(pool), rows, task="matching") for pool in (np.max, np.mean)}) == 2


def test_rewording_rounding_errors_and_other_rows_keep_a_signature(photos):
    same = [
        lambda items: cosine(items),
        lambda items: (items.texts.astype(float) * items.images).sum(1) + 1e-8,
    ]
    other = [{"image": "photos/Café.png", "prediction": "a café", "note": "new"}]
    assert signed(same[0]) == signed(same[1], other) == Scorer("memory", method=same[0]).signature


@pytest.mark.parametrize(
    "method",
    [
        lambda items: items.columns["site"].map({"north": 2}),
        lambda items: 2 * (items.columns["site"] == "north"),
        lambda items: 2 + cosine(items) - cosine(items).mean(),
    ],
)
def test_a_function_that_the_fixed_items_cannot_identify_takes_no_threshold(photos, method):
    scorer = Scorer("memory", method=method)
    (scored,) = scorer.score(ROWS).to_dict("records")
    assert scored["score"] == pytest.approx(2)
    with pytest.raises(ValueError, match="cannot be tied to this function"):
        scorer.score(ROWS, threshold=threshold_for(scored["scorer"], photos))
    with pytest.raises(ValueError, match="cannot be tied to this function"):
        SavedThreshold(0.0, 0.1, 0.1, 100, scorer=scored["scorer"]).save("new.json")


def test_a_threshold_that_was_signed_by_a_functions_source_must_be_renewed(photos):
    threshold = threshold_for("cosine-captioning-0123456789ab", photos)
    with pytest.raises(ValueError, match="mapapsp calibrate rescored"):
        Scorer.from_threshold(threshold, method=cosine).score(ROWS, threshold=threshold)


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        (None, "no_such_memory"),
        (None, "pets"),
        (None, scores.Part("in_domain", share=0.5)),
        ("memory", "coco"),
        ("coco", "memory"),
    ],
)
def test_no_memory_answers_in_anothers_place(photos, given, asked):
    with pytest.raises(ValueError, match="which is not this scorer's"):
        Scorer(given, method=scores.MaPapsp(asked))
    with pytest.raises(ValueError, match="which is not this scorer's"):
        Scorer(given, method="papsp").items(ROWS).memory(asked)


@pytest.mark.parametrize("name", ["coco", "memory"])
def test_a_score_gets_the_memory_that_it_names(photos, name):
    assert Scorer(method=scores.Proxy(name)).signature == Scorer(name, method="proxy").signature


def test_a_memory_that_the_score_brings_knows_its_images(photos):
    build_memory([{"image": "photos/a.png", "caption": "a dog"}], "own")
    scorer = Scorer("own", method=scores.Fused(Memory.open(photos / "own")))
    assert scorer.score(ROWS)["in_memory"].tolist() == [True]


@pytest.mark.parametrize(("memory", "known"), [(None, True), ("coco", True), ("flickr8k", False)])
def test_the_snapshot_knows_a_renamed_image_by_its_vector(photos, hashed, sample, memory, known):
    images = Store(sample.store, sample.encoder()).read(Entry("coco", "images"))
    for role in ("memory", "test"):
        vector = images.vectors["vector"][images.rows["role"] == role][:1]
        hashed._embed = lambda contents, vector=vector: np.repeat(vector, len(contents), axis=0)
        Path(os.environ["MAPAPSP_CACHE"], "vectors.sqlite").unlink(missing_ok=True)
        found = Scorer(memory, method="proxy").score(ROWS)["in_memory"].item()
        assert found == (known and role == "memory")


def test_cocos_own_files_are_known_under_other_names(real_data, siglip, sample, tmp_path):
    rows = Store(sample.store, sample.encoder()).read(Entry("coco", "images")).rows
    rows = rows.groupby("role").head(2)
    for n, name in enumerate(rows["image_id"].str.removeprefix("coco/")):
        shutil.copy(real_data / f"coco/val2017/{name:0>12}.jpg", tmp_path / f"mine{n}.jpg")
    table = pd.DataFrame({"image": [f"mine{n}" for n in range(len(rows))], "prediction": "a dog"})
    found = Scorer(method="proxy", device="cpu").score(table, images=tmp_path)
    assert found["in_memory"].tolist() == (rows["role"] == "memory").tolist()
