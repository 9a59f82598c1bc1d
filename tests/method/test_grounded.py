"""The grounded score against arithmetic by hand."""

from math import exp, log
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import benchmark, scores
from mapapsp_core.method.grounded import window_box
from mapapsp_core.method.items import Items, Sentences

SCORE = scores.Grounded(
    constants={"prior": 1.0, "slope": 50.0, "even_lead": 0.02, "sentence_weight": 2.0}
)


def items_of(fits, *claims):
    """One caption. A claim is its sentence, kind, value, and lead over its rival."""
    vectors = np.array([[fit, np.sqrt(1 - fit**2)] for fit in fits])
    read = Sentences(np.zeros(len(fits), int), vectors, [], np.ones(len(fits), int))
    found = pd.DataFrame(claims, columns=["sentence", "kind", "value", "cosine"])
    found = found.assign(item=0, thing="cup", written="cup", rival=0.0, window=0)
    source = SimpleNamespace(sentences=lambda: read, claims=lambda: found.astype({"sentence": int}))
    return Items(np.eye(2)[:1], vectors[None, :1], np.zeros(1, int), "toy", _source=source)


def term(*odds):
    return -log(0.02 + sum(1 / (1 + exp(one)) for one in odds))


@pytest.mark.parametrize(
    ("kind", "value", "odds"),
    [("thing", "", 3), ("denial", "no", -1), ("colour", "red", 7), ("count", "two", 7)],
)
def test_a_claims_chance_follows_its_lead(kind, value, odds):
    assert SCORE(items_of([0.1], (0, kind, value, 0.06))) == pytest.approx([0.2 + term(odds)])


def test_a_caption_has_its_least_cosine_and_each_claim_once():
    items = items_of(
        [0.3, 0.1], (0, "thing", "", 0), (1, "thing", "", 0), (1, "colour", "red", -0.02)
    )
    assert SCORE(items) == pytest.approx([0.2 + term(0, -1)])
    found = SCORE.explain(items)
    assert found.query("role == 'claim'")["text"].tolist() == ["red cup", "cup"]
    each = found.query("role == 'sentence'")["score"].tolist()
    assert each == pytest.approx([0.6 + term(0), 0.2 + term(0, -1)])


def test_a_caption_that_claims_nothing_has_its_cosine():
    assert SCORE(items_of([0.1])) == pytest.approx([0.2 + term()])


def test_windows_run_along_the_rows():
    assert (window_box(6), window_box(48)) == ([0.71, 0, 1, 0.29], [0.71, 0.71, 1, 1])


def test_each_caption_and_sentence_is_scored_alone():
    long, score = benchmark("coco_truth", predictor="long"), scores.Grounded()
    some = long.subset(range(5, 9))
    assert score(some.items) == pytest.approx(score(long.items)[5:9], abs=1e-4)
    sentences = benchmark("coco_truth", predictor="sentences")
    own = sentences.subset(sentences.rows["caption"].isin(some.rows["id"]))
    found = score.explain(some.items).query("role == 'sentence'")["score"].to_numpy()
    assert found == pytest.approx(score(own.items), abs=1e-4)
