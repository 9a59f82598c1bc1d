"""Our own score, which is no part of the paper: the direct score, corrected by the memory.

The paper's proxy replaces the image. Here the image stays, and the memory adds a term that fades
to nothing where the memory does not cover the item. Each item's score depends on that item alone.
For classes, the term is a classifier fitted to the memory's labels, after Wang et al. (ICLR 2024,
arXiv:2402.04087). In matching it is a prior on the sentence, and ignores the image.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from mapapsp_core.method.classes import class_model
from mapapsp_core.method.constants import Constants, Tunable, ramp, shipped
from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, voters
from mapapsp_core.method.naming import MemoryChoice, Part
from mapapsp_core.method.scores import Floats, contrastive_log_odds, cosines
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.vectors import Vectors

RECIPE = 1  # raise this with any change below or to its constants, so that thresholds are refused
ENOUGH_IMAGES = shipped()["fused"]["classification"]["enough_images"]


@dataclass(frozen=True)
class Fused(Tunable):
    """The cosine of the image and each candidate, plus a term from the memory.

    Attributes:
        memory: A name such as `in_domain`, a folder or a `Memory`.
        strength: Scales the memory's term. The usual one is 1, and 0 gives the plain score.
    """

    kind = "fused"
    title = "Fused"
    also_tuned_with: ClassVar = {
        "captioning": ("out_of_domain",),
        "classification": (Part("in_domain", shots=(1, 2, 3, 5, 10)),),
        "matching": ("out_of_domain",),
    }
    memory: MemoryChoice = "in_domain"
    strength: float | None = None

    def term(self, items: Items) -> Floats:
        """What the memory adds to each candidate's cosine, (n, c)."""
        return _TERMS[items.task](items, items.memory(self.memory), self.constants_for(items.task))

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        is_caption = items.task == "captioning"
        # A caption needs no negatives, so it is its own only candidate.
        direct = cosines(items.images, items.texts[:, None] if is_caption else items.candidates)
        term = self.term(items)
        fit = direct + (1 if self.strength is None else self.strength) * term
        values = fit[:, 0] if is_caption else contrastive_log_odds(fit, items.chosen)
        found = of_candidates(items, values, fit, in_full, cosine=direct, memory_term=term)
        if not in_full or items.task == "classification":  # all of a class's images count alike
            return found
        sources = _sources(items, items.memory(self.memory), self.constants_for(items.task))
        return pd.concat([found, of_neighbours(*sources)])


def _sources(items: Items, memory: Memory, c: Constants) -> tuple[Neighbours, Floats]:
    if items.task == "captioning":
        return voters(memory, items.images, items.encoder, c["voters"], c["vote_temperature"])
    found = _nearest(memory, items.texts, c["text_neighbours"], items.encoder)
    return found, np.full(found.rows.shape, 1 / found.rows.shape[1])


def _agreement(items: Items, memory: Memory, c: Constants) -> Floats:
    """How far the captions that fit the image agree with the predicted one."""
    found, weights = _sources(items, memory, c)
    each = zip(found.rows, items.texts, strict=True)
    votes = np.stack([memory.texts_at(rows) @ text for rows, text in each])
    fit = found.similarities[:, : c["image_neighbours"]].mean(axis=1)
    covered = ramp(fit, c["image_fit_from"], c["image_fit_span"])
    evidence = covered * (np.vecdot(weights, votes) - c["usual_agreement"])
    return np.asarray(c["caption_weight"] * evidence)[:, None]


def _typicality(items: Items, memory: Memory, c: Constants) -> Floats:
    """How much each sentence is like what people write: a prior that ignores the image."""
    count, choices, dimension = items.candidates.shape
    sentences = items.candidates.reshape(-1, dimension)
    found = _nearest(memory, sentences, c["text_neighbours"], items.encoder)
    typical = found.similarities.mean(axis=1, dtype=np.float64).reshape(count, choices)
    covered = ramp(typical.max(axis=1, keepdims=True), c["text_fit_from"], c["text_fit_span"])
    return np.asarray(c["choice_weight"] * (covered * typical))


def _class_evidence(items: Items, memory: Memory, c: Constants) -> Floats:
    """0 for the class whose memory images fit best, and for one that has none; else less.

    A few images place a class poorly, so they count for little against it.
    """
    evidence = np.zeros((len(items), len(items.candidates)))
    fitted = class_model(memory, items.candidates)
    if len(fitted.classes):
        fit = items.images @ fitted.weights + fitted.offsets
        trust = np.minimum(fitted.counts / c["enough_images"], 1) ** c["fade"]
        evidence[:, fitted.classes] = trust * (fit - fit.max(axis=1, keepdims=True))
    return np.asarray(c["class_weight"] * evidence)


_TERMS = {"captioning": _agreement, "matching": _typicality, "classification": _class_evidence}


def _nearest(memory: Memory, queries: Vectors, k: int, encoder: str) -> Neighbours:
    return memory.neighbours(queries, min(k, len(memory)), encoder=encoder)
