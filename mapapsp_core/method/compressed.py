"""Approximate search: an inverted file of 4-bit codes finds candidates, and the disk ranks them."""

import math
from typing import Any

import numpy as np

from mapapsp_core.method.search import Neighbours, best_of, nearest
from mapapsp_core.method.shards import Keys, blocks
from mapapsp_core.method.vectors import Vectors

LEAST_ENTRIES = 1000  # to train on
_MOST_LISTS, _TRAINING_ROWS_A_LIST, _ADDED_AT_ONCE = 2048, 40, 16_384
# Chosen by recall and speed with the sample's validation images.
PROBED_SHARE, _LEAST_PROBED, _SPARE_CANDIDATES = 1 / 16, 32, 75
_RANKED_AT_ONCE = 4096


def build_index(keys: Keys, earlier: Any = None) -> Any:
    """A faiss index of all `keys`. `earlier` holds the first of them, and is extended if it can."""
    index = earlier if earlier and _lists(len(keys)) < 2 * earlier.nlist else _trained(keys)
    done = index.ntotal
    for start, block in blocks(keys, _ADDED_AT_ONCE):
        if start + len(block) > done:
            index.add(block[max(done - start, 0) :].astype(np.float32, copy=False))
    return index


def search_index(index: Any, queries: Vectors, keys: Keys, k: int) -> Neighbours:
    """Nearly the `k` nearest keys, with their exact similarities."""
    count = min(k + _SPARE_CANDIDATES, len(keys))
    _, rows = index.search(queries, count)
    similarities, step = np.empty(rows.shape, np.float32), max(1, _RANKED_AT_ONCE // count)
    for span in (slice(first, first + step) for first in range(0, len(queries), step)):
        similarities[span] = np.vecdot(keys[np.maximum(rows[span], 0)], queries[span, None])
    similarities[rows < 0] = -np.inf  # faiss pads with -1 when the probed lists run out
    found = best_of(rows, similarities, k)
    if (short := (found.rows < 0).any(axis=1)).any():
        exact = nearest(queries[short], keys, k)
        found.rows[short], found.similarities[short] = exact.rows, exact.similarities
    return found


def _lists(size: int) -> int:
    return min(math.isqrt(size), size // _TRAINING_ROWS_A_LIST, _MOST_LISTS)


def _trained(keys: Keys) -> Any:
    import faiss

    size, dimension = keys.shape
    if size < LEAST_ENTRIES:
        raise ValueError(f"a compressed index needs {LEAST_ENTRIES:,} entries, and has {size:,}")
    lists, codes = _lists(size), dimension if dimension % 2 else dimension // 2
    index = faiss.index_factory(dimension, f"IVF{lists},PQ{codes}x4fsr", faiss.METRIC_INNER_PRODUCT)
    drawn = np.random.default_rng(0).choice(size, lists * _TRAINING_ROWS_A_LIST, replace=False)
    sample = keys[np.sort(drawn)]
    if len(np.unique(sample, axis=0)) > lists:  # or else faiss gives each caption its own list
        index.quantizer.add(_centroids(sample, lists))
    index.train(sample)  # it keeps any centroids that it has
    index.nprobe = max(_LEAST_PROBED, round(lists * PROBED_SHARE))
    return index


def _centroids(sample: Vectors, count: int) -> Vectors:
    """Cluster captions by what is left without their mean and their main axis.

    The lists come out more even, and an image's neighbours fall into fewer of them.
    """
    import faiss

    mean = sample.mean(axis=0)
    _, axes = np.linalg.eigh(np.cov(sample, rowvar=False, dtype=np.float32))
    ignored, _ = np.linalg.qr(np.column_stack([mean, axes[:, -1]]))
    rest = sample - sample @ ignored @ ignored.T
    faiss.normalize_L2(rest)
    kmeans = faiss.Kmeans(sample.shape[1], count, niter=10, spherical=True)
    kmeans.train(rest)
    # One shift and scale for all leaves each query's order of lists, and little for codes to hold.
    reach = kmeans.index.search(sample, 1)[0].mean()
    return np.asarray(mean + reach * kmeans.centroids)
