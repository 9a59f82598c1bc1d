"""The confidence scores: Eq. 4, 7 and 8, and the four variants of Table 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp

from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.vectors import Vectors, check_dimensions, unit

Floats = NDArray[np.float64]

USUAL_K = {"captioning": 15, "classification": 5, "matching": 15}  # behind the paper's Table 2
# Table 1: what the query is, and which side of its neighbours is averaged into the proxy.
VARIANTS: dict[str, tuple[Modality, Modality]] = {
    "i2tr": ("image", "text"),
    "i2ir": ("image", "image"),
    "t2tr": ("text", "text"),
    "t2ir": ("text", "image"),
}


@dataclass(frozen=True)
class Predictions:
    """Embedded predictions for n images, each with the alternatives that Eq. 8 compares it with.

    Attributes:
        images: Shape (n, d).
        candidates: Shape (n, c, d), or (c, d) when all images share them, as class prompts do.
        chosen: Shape (n,): which candidate is the prediction. The others are its negatives.
        encoder: The name of the encoder that made the vectors.
    """

    images: Vectors
    candidates: Vectors
    chosen: NDArray[np.intp]
    encoder: str

    @property
    def texts(self) -> Vectors:
        """The predictions' own vectors, (n, d)."""
        if self.candidates.ndim == 2:
            return self.candidates[self.chosen]
        return self.candidates[np.arange(len(self.chosen)), self.chosen]


def cosines(anchors: ArrayLike, candidates: ArrayLike) -> Floats:
    """The cosine of (n, d) anchors with (n, c, d) or shared (c, d) candidates, as (n, c).

    With images as anchors this is Eq. 4; with proxies it is Eq. 7.
    """
    anchors = unit(anchors, "the image or proxy vectors")
    candidates = unit(candidates, "the text vectors", ndim=2 if np.ndim(candidates) == 2 else 3)
    check_dimensions(anchors, candidates, "the images and the texts")
    if candidates.ndim == 3 and len(anchors) != len(candidates):
        raise ValueError(f"lengths differ: {len(anchors)} images and {len(candidates)} predictions")
    left, right = anchors.astype(np.float64), candidates.astype(np.float64)
    products = left @ right.T if right.ndim == 2 else np.vecdot(left[:, None], right)
    lengths = np.sqrt(np.vecdot(left, left)[:, None] * np.vecdot(right, right))
    # Equal cosines must tie, and not be ranked by rounding error.
    return np.asarray(products / lengths).round(12)


def contrastive_log_odds(similarities: Floats, chosen: ArrayLike, temperature: float) -> Floats:
    """Eq. 8 as log-odds, for (n, c) similarities and the (n,) column of each prediction.

    The paper's score, a softmax over the prediction and its negatives, is the sigmoid of this.
    The two rank items alike, but the softmax rounds to 1 and so ties the most confident ones.
    """
    if not 0 < temperature < np.inf:
        raise ValueError(f"temperature must be a positive number, not {temperature}")
    if similarities.shape[1] < 2:
        raise ValueError("the contrastive score needs at least one negative for each prediction")
    is_chosen = _mask(chosen, similarities.shape)
    logits = similarities / temperature
    return np.asarray(logits[is_chosen] - logsumexp(np.where(is_chosen, -np.inf, logits), axis=1))


def direct_scores(predictions: Predictions, temperature: float) -> dict[str, Floats]:
    """The scores that need no memory: `papsp` (Eq. 4), and `contrastive` (Eq. 8 on the image)."""
    plain, contrasted = _scores(predictions.images, predictions, temperature)
    return {"papsp": plain, "contrastive": contrasted}


def memory_scores(
    predictions: Predictions,
    memory: Memory,
    k: int,
    temperature: float,
    variant: str = "i2tr",
    search: Modality = "text",
) -> dict[str, Floats]:
    """The scores on the proxy: `proxy` (Eq. 7), and `ma_papsp` (Eq. 8)."""
    if variant not in VARIANTS:
        raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, not {variant!r}")
    query, average = VARIANTS[variant]
    queries = predictions.images if query == "image" else predictions.texts
    proxies = memory.proxy(queries, k, encoder=predictions.encoder, search=search, average=average)
    plain, contrasted = _scores(proxies, predictions, temperature)
    return {"proxy": plain, "ma_papsp": contrasted}


def _scores(anchors: Vectors, of: Predictions, temperature: float) -> tuple[Floats, Floats]:
    similarities = cosines(anchors, of.candidates)
    plain = similarities[_mask(of.chosen, similarities.shape)]
    return plain, contrastive_log_odds(similarities, of.chosen, temperature)


def _mask(chosen: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    chosen = np.asarray(chosen)
    if chosen.shape != shape[:1]:
        raise ValueError(f"lengths differ: {shape[0]} images and {chosen.size} predictions")
    mask: NDArray[np.bool_] = chosen[:, None] == np.arange(shape[1])
    if not mask.any(axis=1).all():
        raise ValueError(f"each prediction must be a candidate's number, from 0 to {shape[1] - 1}")
    return mask
