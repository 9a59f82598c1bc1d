"""The paper's confidence scores, and the four variants of its Table 1. See `equations.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.method import equations
from mapapsp_core.method.equations import Floats as Floats
from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.naming import MemoryChoice, Score
from mapapsp_core.method.vectors import Vectors, check_dimensions, spans, unit

AnyScore = Callable[[Items], ArrayLike]  # one confidence for each item

USUAL_K = {"captioning": 15, "classification": 5, "matching": 15}  # behind the paper's Table 2
USUAL_TEMPERATURE = 0.01
# Table 1: what the query is, and which side of its neighbours is averaged into the proxy.
VARIANTS: dict[str, tuple[Modality, Modality]] = {
    "i2tr": ("image", "text"),
    "i2ir": ("image", "image"),
    "t2tr": ("text", "text"),
    "t2ir": ("text", "image"),
}
_WIDENED_AT_ONCE = 128  # vectors, which stay in a CPU's cache as float64


def cosines(anchors: ArrayLike, candidates: ArrayLike) -> Floats:
    """Eq. 4 or 7, checked: (n, d) anchors with (n, c, d) or shared (c, d) candidates."""
    anchors = unit(anchors, "the image or proxy vectors")
    candidates = unit(candidates, "the text vectors", ndim=2 if np.ndim(candidates) == 2 else 3)
    check_dimensions(anchors, candidates, "the images and the texts")
    if candidates.ndim == 3 and len(anchors) != len(candidates):
        raise ValueError(f"lengths differ: {len(anchors)} images and {len(candidates)} predictions")
    if candidates.ndim == 2:
        return equations.cosine(anchors, candidates)
    blocks = spans(len(anchors), _WIDENED_AT_ONCE // candidates.shape[1])
    return np.vstack([equations.cosine(anchors[rows], candidates[rows]) for rows in blocks])


def contrastive_log_odds(
    similarities: Floats, chosen: ArrayLike, temperature: float | None = None
) -> Floats:
    """Eq. 8, checked: (n, c) similarities, and the (n,) column of each prediction."""
    temperature = USUAL_TEMPERATURE if temperature is None else temperature
    if not 0 < temperature < np.inf:
        raise ValueError(f"temperature must be a positive number, not {temperature}")
    if similarities.shape[1] < 2:
        raise ValueError("the contrastive score needs at least one negative for each prediction")
    return equations.contrast(similarities, _mask(chosen, similarities.shape), temperature)


def checked_scores(name: str, values: Any, count: int, title: str) -> Floats:
    """What the score `name` gave for the `count` items of `title`, or an error that names it."""
    fault = f"the score {name!r} must give one number for each of the {count:,} items of {title}"
    if (array := np.asarray(values)).dtype.kind not in "biuf":
        raise ValueError(f"{fault}, and gave {type(values).__name__} values that are not numbers")
    if array.shape != (count,):
        raise ValueError(f"{fault}, and gave the shape {array.shape}")
    if bad := np.count_nonzero(~np.isfinite(array)):
        raise ValueError(f"{fault}, and gave {bad:,} that are NaN or infinite")
    return array.astype(np.float64)


@dataclass(frozen=True)
class Papsp(Score):
    """Eq. 4: the cosine of the image and the answer."""

    kind = "papsp"
    title = "PAPSP"

    def __call__(self, items: Items) -> Floats:
        return _of_answer(cosines(items.images, items.candidates), items)

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        direct = cosines(items.images, items.candidates)
        return of_candidates(items, _of_answer(direct, items), direct, in_full, cosine=direct)


@dataclass(frozen=True)
class Contrastive(Score):
    """Eq. 8 on the image itself, with no memory.

    Attributes:
        temperature: Of the softmax. The usual one is 0.01.
        negatives: For captions, another stored rule or language model than the usual one.
        count: How many of those negatives, if not three.
    """

    kind = "contrastive"
    title = "Contrastive only"
    temperature: float | None = None
    negatives: str | None = None
    count: int | None = None

    def __call__(self, items: Items) -> Floats:
        direct = cosines(items.images, _with_negatives(items, self.negatives, self.count))
        return contrastive_log_odds(direct, items.chosen, self.temperature)

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        direct = cosines(items.images, _with_negatives(items, self.negatives, self.count))
        values = contrastive_log_odds(direct, items.chosen, self.temperature)
        return of_candidates(items, values, direct, in_full, cosine=direct)


@dataclass(frozen=True)
class Proxy(Score):
    """Eq. 7: the cosine of the answer and the proxy. Its settings are `MaPapsp`'s first four."""

    kind = "proxy"
    title = "Proxy only"
    memory: MemoryChoice = "large_out_of_domain"
    k: int | None = None
    variant: str | None = None
    search: Modality | None = None

    def __call__(self, items: Items) -> Floats:
        return self._confidence(cosines(self.proxies(items), self._candidates(items)), items)

    def proxies(self, items: Items) -> Vectors:
        """Eq. 5 and 6: each item's proxy, (n, d)."""
        how, average = self._search(items)
        return items.memory(self.memory).proxy(**how, average=average)

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        candidates = self._candidates(items)
        direct, fit = cosines(items.images, candidates), cosines(self.proxies(items), candidates)
        values = self._confidence(fit, items)
        found = of_candidates(items, values, fit, in_full, cosine=direct, proxy_cosine=fit)
        if not in_full:
            return found
        near = items.memory(self.memory).neighbours(**self._search(items)[0])
        return pd.concat([found, of_neighbours(near, equations.weights(near.similarities))])

    def _candidates(self, items: Items) -> Vectors:
        return items.candidates

    def _confidence(self, fit: Floats, items: Items) -> Floats:
        return _of_answer(fit, items)

    def _search(self, items: Items) -> tuple[dict[str, Any], Modality]:
        """The arguments of the search, and the side of its neighbours that is averaged."""
        if (variant := self.variant or "i2tr") not in VARIANTS:
            raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, not {variant!r}")
        query, average = VARIANTS[variant]
        return {
            "queries": items.images if query == "image" else items.texts,
            "k": USUAL_K[items.task] if self.k is None else self.k,
            "encoder": items.encoder,
            "search": self.search or items.memory(self.memory).usual_search(items.task),
        }, average


@dataclass(frozen=True)
class MaPapsp(Proxy):
    """Eq. 8 on the proxy: the paper's method. Its last three settings are `Contrastive`'s.

    Attributes:
        memory: A name such as `in_domain` or `large_in_domain`, a folder, a `Memory` or a `Part`.
        k: Neighbours. The usual number is 15, or 5 for classification.
        variant: `i2tr`, the usual one, or `i2ir`, `t2tr` or `t2ir`.
        search: The side of the memory that is searched, `text` or `image`. Labelled images
            are usually searched by image, and captions by text.
    """

    kind = "ma_papsp"
    title = "MA-PAPSP"
    temperature: float | None = None
    negatives: str | None = None
    count: int | None = None

    def _candidates(self, items: Items) -> Vectors:
        return _with_negatives(items, self.negatives, self.count)

    def _confidence(self, fit: Floats, items: Items) -> Floats:
        return contrastive_log_odds(fit, items.chosen, self.temperature)


@dataclass(frozen=True)
class Margin(Score):
    """The answer's cosine with the image, less that of its best alternative."""

    kind = "margin"
    title = "Margin"

    def __call__(self, items: Items) -> Floats:
        direct = cosines(items.images, items.candidates)
        is_chosen = _mask(items.chosen, direct.shape)
        return np.asarray(direct[is_chosen] - np.where(is_chosen, -np.inf, direct).max(axis=1))


def _with_negatives(items: Items, kind: str | None, count: int | None) -> Vectors:
    if kind or count or (items.task == "captioning" and items.candidates.shape[-2] == 1):
        return items.candidates_with(kind or "all_nouns", count)
    return items.candidates


def _of_answer(similarities: Floats, items: Items) -> Floats:
    return similarities[_mask(items.chosen, similarities.shape)]


def _mask(chosen: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    chosen = np.asarray(chosen)
    if chosen.shape != shape[:1]:
        raise ValueError(f"lengths differ: {shape[0]} images and {chosen.size} predictions")
    mask: NDArray[np.bool_] = chosen[:, None] == np.arange(shape[1])
    if not mask.any(axis=1).all():
        raise ValueError(f"each prediction must be a candidate's number, from 0 to {shape[1] - 1}")
    return mask
