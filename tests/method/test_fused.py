import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mapapsp_core import Items, Memory, benchmark
from mapapsp_core.method.fused import Fused
from mapapsp_core.method.scores import Contrastive, Papsp
from mapapsp_core.method.vectors import unit


def one(image, candidates, task="captioning"):
    return Items(np.float32([image]), np.float32([candidates]), np.array([0]), "e", task)


def test_hand_worked_caption():
    # The one entry fits the image at 0.09, halfway up the ramp, and the caption at 0.85.
    entry = [0.09, 0.85, (1 - 0.09**2 - 0.85**2) ** 0.5]
    score = Fused(Memory([entry], encoder="e"))(one([1, 0, 0], [[0, 1, 0]]))
    assert score == pytest.approx([0 + 0.2 * 0.5 * (0.85 - 0.75)], abs=1e-6)


def test_hand_worked_choice():
    fused = Fused(Memory([[0, 1, 0]], encoder="e"))
    score = fused(one([1, 0, 0], [[0.6, 0.8, 0], [0, 0.6, 0.8]], "matching"))
    assert score == pytest.approx([(0.6 - 0 + 0.5 * (0.8 - 0.6)) / 0.01], abs=1e-4)


def test_class_evidence_is_scikit_learns_discriminant():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 3], 10)
    prompts, images, queries = (unit(rng.normal(size=(n, 6)), "") for n in (4, 30, 5))

    class Ridge:
        def fit(self, own):
            self.covariance_ = np.cov(own.T, bias=True) + images.var(axis=0).mean() * np.eye(6)

    peer = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=Ridge())
    fits = peer.fit(images, labels).decision_function(queries)
    fused = Fused(Memory(prompts[labels], images, encoder="e"))
    items = Items(queries, prompts, np.zeros(5, int), "e", "classification")
    term = fused.term(items)
    expected = np.insert(fits - fits.max(axis=1, keepdims=True), 2, 0, axis=1)  # 2 has no images
    assert term / 0.002 == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["coco", "pets", "esnlive"])
def test_a_score_ignores_its_batch(name):
    whole = benchmark(name, part="validation").subset(np.arange(20))
    assert Fused()(whole.subset([7]).items) == pytest.approx(Fused()(whole.items)[7:8], abs=1e-3)


@pytest.mark.parametrize(("name", "plain"), [("coco", Papsp()), ("pets", Contrastive())])
def test_a_mismatched_memory_leaves_the_plain_score(name, plain):
    items = benchmark(name, part="validation").items
    assert np.isclose(Fused("mismatched")(items), plain(items)).mean() > 0.99
