"""Our own score, which is no part of the paper: the direct score, corrected by the memory.

The paper's proxy replaces the image. Here the image stays, and the memory adds a term that fades
to nothing where the memory does not cover the item. Each item's score depends on that item alone.
For classes, the term is a classifier fitted to the memory's labels, after Wang et al. (ICLR 2024,
arXiv:2402.04087). In matching it is a prior on the sentence, and ignores the image.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.classes import class_model
from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, voters
from mapapsp_core.method.naming import MemoryChoice, Score
from mapapsp_core.method.scores import Floats, contrastive_log_odds, cosines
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
# A class's term counts in full from this many images, and below it by a power of their share.
ENOUGH_IMAGES, _FADE = 10, 1.5


@dataclass(frozen=True)
class Fused(Score):
    """The cosine of the image and each candidate, plus a term from the memory.

    Attributes:
        memory: A name such as `in_domain`, a folder or a `Memory`.
        strength: Scales the memory's term. The usual one is 1, and 0 gives the plain score.
    """

    kind = "fused"
    title = "Fused"
    memory: MemoryChoice = "in_domain"
    strength: float | None = None

    def term(self, items: Items) -> Floats:
        """What the memory adds to each candidate's cosine, (n, c)."""
        return WEIGHTS[items.task] * _EVIDENCE[items.task](items, items.memory(self.memory))

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        is_caption = items.task == "captioning"
        # A caption needs no negatives, so it is its own only candidate.
        direct = cosines(items.images, items.texts[:, None] if is_caption else items.candidates)
        term = self.term(items)
        fit = direct + (1 if self.strength is None else self.strength) * term
        values = fit[:, 0] if is_caption else contrastive_log_odds(fit, items.chosen, _TEMPERATURE)
        found = of_candidates(items, values, fit, in_full, cosine=direct, memory_term=term)
        if not in_full or items.task == "classification":  # all of a class's images count alike
            return found
        return pd.concat([found, of_neighbours(*_sources(items, items.memory(self.memory)))])


def _sources(items: Items, memory: Memory) -> tuple[Neighbours, Floats]:
    if items.task == "captioning":
        return _voters(items, memory)
    found = _nearest(memory, items.texts, _NEAREST, items.encoder)
    return found, np.full(found.rows.shape, 1 / found.rows.shape[1])


def _agreement(items: Items, memory: Memory) -> Floats:
    """How far the captions that fit the image agree with the predicted one."""
    found, weights = _voters(items, memory)
    each = zip(found.rows, items.texts, strict=True)
    votes = np.stack([memory.texts_at(rows) @ text for rows, text in each])
    covered = _ramp(found.similarities[:, :_NEAREST].mean(axis=1), _COVERS_IMAGE)
    return np.asarray(covered * (np.vecdot(weights, votes) - _USUAL_AGREEMENT))[:, None]


def _typicality(items: Items, memory: Memory) -> Floats:
    """How much each sentence is like what people write: a prior that ignores the image."""
    count, choices, dimension = items.candidates.shape
    found = _nearest(memory, items.candidates.reshape(-1, dimension), _NEAREST, items.encoder)
    typical = found.similarities.mean(axis=1, dtype=np.float64).reshape(count, choices)
    return _ramp(typical.max(axis=1, keepdims=True), _COVERS_TEXT) * typical


def _class_evidence(items: Items, memory: Memory) -> Floats:
    """0 for the class whose memory images fit best, and for one that has none; else less.

    A few images place a class poorly, so they count for little against it.
    """
    evidence = np.zeros((len(items), len(items.candidates)))
    fitted = class_model(memory, items.candidates)
    if len(fitted.classes):
        fit = items.images @ fitted.weights + fitted.offsets
        trust = np.minimum(fitted.counts / ENOUGH_IMAGES, 1) ** _FADE
        evidence[:, fitted.classes] = trust * (fit - fit.max(axis=1, keepdims=True))
    return evidence


_EVIDENCE = {"captioning": _agreement, "matching": _typicality, "classification": _class_evidence}


def _voters(items: Items, memory: Memory) -> tuple[Neighbours, Floats]:
    return voters(memory, items.images, items.encoder, _VOTERS, _TEMPERATURE)


def _nearest(memory: Memory, queries: Vectors, k: int, encoder: str) -> Neighbours:
    return memory.neighbours(queries, min(k, len(memory)), encoder=encoder)


def _ramp(values: NDArray[np.floating], span: tuple[float, float]) -> Floats:
    return np.asarray(np.interp(values, span, (0, 1)))
