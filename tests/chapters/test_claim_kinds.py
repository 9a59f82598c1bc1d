import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mapapsp_core import benchmark
from mapapsp_core.chapters.claim_kinds import auroc, word_alone


def test_the_auroc_is_scikit_learns():
    rng = np.random.default_rng(0)
    is_true, images = rng.random(300) < 0.7, rng.integers(40, size=300)
    scores = (is_true + rng.normal(size=300)).round(1)
    found = auroc(scores, is_true, images, resamples=200)
    assert found.value == pytest.approx(roc_auc_score(is_true, scores))
    low, high = found.interval()
    assert found.value - 0.1 < low < found.value < high < found.value + 0.1


def test_within_a_word_a_score_that_knows_only_the_word_is_at_chance():
    words, is_true = [*"aaaabbbb"], [1, 1, 1, 0, 1, 0, 0, 0]
    scores = [1, 1, 1, 1, 0, 0, 0, 0]
    assert auroc(scores, is_true, range(8)).value == 0.75
    assert auroc(scores, is_true, range(8), words).value == 0.5


def test_the_blind_control_gives_the_same_words_the_same_score_in_any_image():
    whole = benchmark("coco", predictor="mat")
    found, named = word_alone(whole), [",".join(nouns) for nouns in whole.items.nouns]
    assert len(set(named)) < len(named)
    assert len(set(zip(named, found.round(9), strict=True))) == len(set(named))
    assert np.ptp(found) > 1
