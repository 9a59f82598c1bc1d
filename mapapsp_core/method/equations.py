"""The paper's method, Eq. 4 to 8, for n images with c candidate answers of d dimensions.

PAPSP is `cosine(images, texts)`. MA-PAPSP puts each image's `proxy` in the image's place, and
takes the `contrast` of the answer with its rivals.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

Array = NDArray[np.floating]
Floats = NDArray[np.float64]

# SigLIP's image-text cosines can be negative, and a sum of them near zero.
MIN_SIMILARITY = 1e-6


def cosine(anchors: Array, candidates: Array) -> Floats:
    """Eq. 4 if the (n, d) anchors are images, and Eq. 7 if they are proxies. Gives (n, c).

    The candidates are (n, c, d), or (c, d) if all images share them.
    """
    left, right = anchors.astype(np.float64), candidates.astype(np.float64)
    products = left @ right.T if right.ndim == 2 else np.vecdot(left[:, None], right)
    lengths = np.sqrt(np.vecdot(left, left)[:, None] * np.vecdot(right, right))
    # Equal cosines must tie, and not be ranked by rounding error.
    return np.asarray(products / lengths).round(12)


def nearest_first(similarities: Array, k: int) -> NDArray[np.intp]:
    """Eq. 5: of (n, m) similarities with a memory's entries, the columns of the k highest.

    `search.py` first narrows a memory to a few entries, so that m stays small.
    """
    return np.argsort(-similarities, axis=1, kind="stable")[:, :k]


def weights(similarities: Array) -> Floats:
    """The weights of Eq. 6: the (n, k) neighbours' similarities, as shares of their sum."""
    clipped = np.maximum(similarities, MIN_SIMILARITY, dtype=np.float64)
    return np.asarray(clipped / clipped.sum(axis=1, keepdims=True))


def proxy(neighbours: Array, similarities: Array) -> Floats:
    """Eq. 6: the weighted mean of each image's (n, k, d) neighbours. Gives (n, d)."""
    # In float64, neighbours that share one caption give back exactly its vector.
    return np.asarray(weights(similarities)[:, None] @ neighbours.astype(np.float64))[:, 0]


def contrast(cosines: Array, is_answer: NDArray[np.bool_], temperature: float) -> Floats:
    """Eq. 8 as log-odds, for (n, c) cosines and a mask with one answer in each row. Gives (n,).

    The paper's score, a softmax over the answer and its negatives, is the sigmoid of this. The
    two rank items alike, but the softmax rounds to 1 and so ties the most confident ones.
    """
    logits = cosines / temperature
    return np.asarray(logits[is_answer] - logsumexp(np.where(is_answer, -np.inf, logits), axis=1))
