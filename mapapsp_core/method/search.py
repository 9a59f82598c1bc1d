"""Exact nearest neighbours by inner product (Eq. 5), with faiss, NumPy or torch."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.vectors import Vectors

_QUERY_BLOCK, _KEY_BLOCK = 512, 16_384


@dataclass(frozen=True)
class Neighbours:
    """For each query, rows of the memory and their similarities, nearest first. Shapes (n, k)."""

    rows: NDArray[np.int64]
    similarities: NDArray[np.float32]


def nearest(queries: Vectors, keys: Vectors, k: int, backend: str = "auto") -> Neighbours:
    """The `k` keys with the largest inner product for each query.

    `backend` is `faiss`, `numpy`, `torch:DEVICE` or `auto`. `auto` is faiss, except on macOS: there
    faiss and torch each bring an OpenMP runtime, and a process that loads both can crash.
    """
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"K must be a whole number of at least 1, not {k!r}")
    if k > len(keys):
        raise ValueError(f"K = {k} is above the memory's size of {len(keys)} searchable entries")
    if backend == "auto":
        backend = "numpy" if sys.platform == "darwin" else "faiss"
    if backend == "faiss":
        import faiss

        similarities, rows = faiss.knn(queries, keys, int(k), metric=faiss.METRIC_INNER_PRODUCT)
        return Neighbours(rows, similarities)
    if backend == "numpy":
        return _in_blocks(_top_with_numpy, queries, keys, k)
    if backend.startswith("torch:"):
        return _in_blocks(
            partial(_top_with_torch, backend.removeprefix("torch:")), queries, keys, k
        )
    raise ValueError(f"backend must be auto, faiss, numpy or torch:DEVICE, not {backend!r}")


def _in_blocks(
    top: Callable[[Vectors, Vectors, int], Neighbours], queries: Vectors, keys: Vectors, k: int
) -> Neighbours:
    """Merge the best of each block of keys, so that no (n, m) matrix is ever held."""
    rows = np.zeros((len(queries), k), np.int64)
    best = np.full((len(queries), k), -np.inf, np.float32)
    for start in range(0, len(keys), _KEY_BLOCK):
        block = keys[start : start + _KEY_BLOCK]
        for first in range(0, len(queries), _QUERY_BLOCK):
            span = slice(first, first + _QUERY_BLOCK)
            found = top(queries[span], block, min(k, len(block)))
            all_rows = np.hstack([rows[span], found.rows + start])
            all_best = np.hstack([best[span], found.similarities])
            order = np.lexsort((all_rows, -all_best))[:, :k]
            rows[span] = np.take_along_axis(all_rows, order, axis=1)
            best[span] = np.take_along_axis(all_best, order, axis=1)
    return Neighbours(rows, best)


def _top_with_numpy(queries: Vectors, keys: Vectors, k: int) -> Neighbours:
    similarities = queries @ keys.T
    rows = np.argpartition(similarities, -k, axis=1)[:, -k:]
    return Neighbours(rows, np.take_along_axis(similarities, rows, axis=1))


def _top_with_torch(device: str, queries: Vectors, keys: Vectors, k: int) -> Neighbours:
    import torch

    top = (torch.tensor(queries, device=device) @ torch.tensor(keys, device=device).T).topk(k)
    return Neighbours(top.indices.cpu().numpy(), top.values.cpu().numpy())
