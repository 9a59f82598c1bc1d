"""Exact nearest neighbours by inner product (Eq. 5), with faiss or with NumPy."""

import sys
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.vectors import Vectors

BACKENDS = ("auto", "faiss", "numpy")
_QUERY_BLOCK, _KEY_BLOCK = 512, 16_384


@dataclass(frozen=True)
class Neighbours:
    """For each query, rows of the memory and their similarities, nearest first. Shapes (n, k)."""

    rows: NDArray[np.int64]
    similarities: NDArray[np.float32]


def nearest(queries: Vectors, keys: Vectors, k: int, backend: str = "auto") -> Neighbours:
    """The `k` keys with the largest inner product for each query.

    `auto` is faiss, except on macOS: there faiss and torch each bring an OpenMP runtime, and a
    process that loads both can crash.
    """
    if backend not in BACKENDS:
        raise ValueError(f"backend must be one of {', '.join(BACKENDS)}, not {backend!r}")
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"K must be a whole number of at least 1, not {k!r}")
    if k > len(keys):
        raise ValueError(f"K = {k} is above the memory's size of {len(keys)} searchable entries")
    if backend == "numpy" or (backend == "auto" and sys.platform == "darwin"):
        blocks = range(0, len(queries), _QUERY_BLOCK)
        found = [_with_numpy(queries[i : i + _QUERY_BLOCK], keys, k) for i in blocks]
        return Neighbours(
            np.concatenate([f.rows for f in found]), np.concatenate([f.similarities for f in found])
        )
    import faiss

    similarities, rows = faiss.knn(queries, keys, int(k), metric=faiss.METRIC_INNER_PRODUCT)
    return Neighbours(rows, similarities)


def _with_numpy(queries: Vectors, keys: Vectors, k: int) -> Neighbours:
    rows = np.empty((len(queries), 0), np.int64)
    best = np.empty((len(queries), 0), np.float32)
    for start in range(0, len(keys), _KEY_BLOCK):
        block = queries @ keys[start : start + _KEY_BLOCK].T
        top = np.argpartition(-block, min(k, block.shape[1]) - 1, axis=1)[:, :k]
        rows = np.hstack([rows, top + start])
        best = np.hstack([best, np.take_along_axis(block, top, axis=1)])
        order = np.lexsort((rows, -best))[:, :k]
        rows, best = np.take_along_axis(rows, order, 1), np.take_along_axis(best, order, 1)
    return Neighbours(rows, best)
