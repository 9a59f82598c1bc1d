"""Our own score, which is no part of the paper: the direct score, corrected by the memory.

The paper's proxy replaces the image. Here the image stays, and the memory adds a term that fades
to nothing where the memory does not cover the item. Each item's score depends on that item alone.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.scores import Floats, Predictions, contrastive_log_odds, cosines
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.vectors import Vectors

RECIPE = 1  # raise this with any change below, so that saved thresholds are refused

# All constants were chosen on the sample's validation part, with SigLIP B/16.
WEIGHTS = {"captioning": 0.2, "classification": 0.002, "matching": 0.5}
_TEMPERATURE = 0.01
_NEAREST, _VOTERS = 15, 100
_USUAL_AGREEMENT = 0.75
# The mean cosine of the nearest entries at which the memory starts to count, and counts in full.
_COVERS_IMAGE, _COVERS_TEXT = (0.08, 0.10), (0.70, 0.80)
_SAME_TEXT = 0.999


@dataclass
class FusedScore:
    """Scores predictions of one task. `strength` scales the memory's term: 0 is the plain score."""

    memory: Memory
    task: str
    strength: float = 1
    _discriminants: dict[bytes, "_Discriminant"] = field(default_factory=dict, init=False)

    def __call__(self, predictions: Predictions) -> Floats:
        return self.combined(*self.parts(predictions), predictions.chosen)

    def combined(self, direct: Floats, evidence: Floats, chosen: NDArray[np.intp]) -> Floats:
        """The scores that these `parts` give."""
        fused = direct + self.strength * evidence
        if self.task == "captioning":
            return fused[:, 0]
        return contrastive_log_odds(fused, chosen, _TEMPERATURE)

    def parts(self, predictions: Predictions) -> tuple[Floats, Floats]:
        """Each candidate's cosine with the image, and the memory's term for it. Both (n, c).

        A caption needs no negatives, so it is its own only candidate.
        """
        candidates = predictions.candidates
        if self.task == "captioning":
            candidates, evidence = predictions.texts[:, None], self._agreement(predictions)
        elif self.task == "matching":
            evidence = self._typicality(predictions)
        else:
            evidence = self._class_evidence(predictions)
        return cosines(predictions.images, candidates), WEIGHTS[self.task] * evidence

    def neighbours(self, predictions: Predictions) -> tuple[Neighbours, Floats]:
        """The entries behind each caption's or chosen sentence's term, and their weights."""
        if self.task == "matching":
            found = self._nearest(predictions.texts, _NEAREST, predictions.encoder)
            return found, np.full(found.rows.shape, 1 / found.rows.shape[1])
        found = self._nearest(predictions.images, _VOTERS, predictions.encoder)
        return found, softmax(found.similarities.astype(np.float64) / _TEMPERATURE, axis=1)

    def _agreement(self, predictions: Predictions) -> Floats:
        """How far the captions that fit the image agree with the predicted one."""
        found, weights = self.neighbours(predictions)
        each = zip(found.rows, predictions.texts, strict=True)
        votes = np.stack([self.memory.texts_at(rows) @ text for rows, text in each])
        covered = _ramp(found.similarities[:, :_NEAREST].mean(axis=1), _COVERS_IMAGE)
        return np.asarray(covered * (np.vecdot(weights, votes) - _USUAL_AGREEMENT))[:, None]

    def _typicality(self, predictions: Predictions) -> Floats:
        """How much each sentence is like what people write: a prior that ignores the image."""
        count, choices, dimension = predictions.candidates.shape
        sentences = predictions.candidates.reshape(-1, dimension)
        found = self._nearest(sentences, _NEAREST, predictions.encoder)
        typical = found.similarities.mean(axis=1, dtype=np.float64).reshape(count, choices)
        return _ramp(typical.max(axis=1, keepdims=True), _COVERS_TEXT) * typical

    def _class_evidence(self, predictions: Predictions) -> Floats:
        """0 for the class whose memory images fit best, and for one that has none; else less."""
        prompts, images = predictions.candidates, predictions.images
        evidence = np.zeros((len(images), len(prompts)))
        if (key := prompts.tobytes()) not in self._discriminants:
            self._discriminants[key] = _Discriminant.fit(*labelled_images(self.memory, prompts))
        if len((fitted := self._discriminants[key]).classes):
            fit = images @ fitted.weights + fitted.offsets
            evidence[:, fitted.classes] = fit - fit.max(axis=1, keepdims=True)
        return evidence

    def _nearest(self, queries: Vectors, k: int, encoder: str) -> Neighbours:
        return self.memory.neighbours(queries, min(k, len(self.memory)), encoder=encoder)


def labelled_images(memory: Memory, prompts: Vectors) -> tuple[Vectors, NDArray[np.intp]]:
    """The memory's images whose caption is one of the (c, d) class prompts, and their classes."""
    if not memory.has_images:
        return prompts[:0], np.zeros(0, np.intp)
    texts, images = memory.pairs()
    similarities = texts @ prompts.T
    known = similarities.max(axis=1) > _SAME_TEXT
    return images[known], similarities.argmax(axis=1)[known]


@dataclass(frozen=True)
class _Discriminant:
    """Gaussian classes with one shared covariance. It has a closed form, so nothing is trained."""

    classes: NDArray[np.intp]
    weights: Floats
    offsets: Floats

    @classmethod
    def fit(cls, images: Vectors, labels: NDArray[np.intp]) -> "_Discriminant":
        classes, which = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            return cls(classes[:0], np.zeros(0), np.zeros(0))
        means = np.stack([images[labels == c].mean(axis=0, dtype=np.float64) for c in classes])
        residuals = images - means[which]
        # The mean variance on the diagonal keeps this invertible with one image a class.
        ridge = max(float(images.var(axis=0).mean()), 1e-9) * np.eye(images.shape[1])
        weights = np.linalg.solve(residuals.T @ residuals / len(images) + ridge, means.T)
        return cls(classes, weights, -np.vecdot(means, weights.T) / 2)


def _ramp(values: NDArray[np.floating], span: tuple[float, float]) -> Floats:
    return np.asarray(np.interp(values, span, (0, 1)))
