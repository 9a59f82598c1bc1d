"""Exact nearest neighbours by inner product (Eq. 5), with faiss, NumPy or torch."""

import sys
import weakref
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from mapapsp_core.method.equations import nearest_first
from mapapsp_core.method.shards import Keys, ShardedVectors, blocks
from mapapsp_core.method.vectors import Vectors, spans

_QUERY_BLOCK, _KEY_BLOCK, _KEY_BLOCK_ON_A_GPU = 1024, 4096, 65_536
_KEYS_WORTH_THREADS = 65_536
_QUERY_VALUES_FOR_FAISS = 128_000  # below this, faiss takes each query alone, ten times slower
_BYTES_KEPT_WITHOUT_CUDA = 2**30

_on_devices: dict[tuple[int, str], list[tuple[int, Any]]] = {}  # by the keys' `id` and the device


class CannotAnswerError(ValueError):
    """A memory lacks what a search needs, such as images."""


class TooFewEntriesError(ValueError):
    """More neighbours were asked for than a memory holds."""


@dataclass(frozen=True)
class Neighbours:
    """For each query, rows of the memory and their similarities, nearest first. Shapes (n, k)."""

    rows: NDArray[np.int64]
    similarities: NDArray[np.float32]


def nearest(queries: Vectors, keys: Keys, k: int, backend: str = "auto") -> Neighbours:
    """The `k` keys with the largest inner product for each query.

    `backend` is `faiss`, `numpy`, `torch:DEVICE` or `auto`, which is faiss where that is safe and
    there are many queries. NumPy takes faiss's place for keys on disk. torch keeps `keys` on its
    device for as long as they live, so they must not be changed.
    """
    check_k(k, len(keys))
    if backend.startswith("torch:"):
        return _with_torch(queries, keys, k, backend.removeprefix("torch:"))
    if backend not in ("auto", "faiss", "numpy"):
        raise ValueError(f"backend must be auto, faiss, numpy or torch:DEVICE, not {backend!r}")
    suits_faiss = faiss_is_safe() and queries.size >= _QUERY_VALUES_FOR_FAISS
    wants_faiss = backend == "faiss" or (backend == "auto" and suits_faiss)
    if wants_faiss and isinstance(keys, np.ndarray):
        import faiss

        similarities, rows = faiss.knn(queries, keys, int(k), metric=faiss.METRIC_INNER_PRODUCT)
        return Neighbours(rows, similarities)
    return _with_numpy(queries, keys, k)


def faiss_is_safe() -> bool:
    """On macOS, faiss and torch each bring an OpenMP runtime, and loading both can crash."""
    return sys.platform != "darwin"


def check_k(k: int, size: int) -> None:
    """Refuse a K that a memory of `size` entries cannot give."""
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"K must be a whole number of at least 1, not {k!r}")
    if k > size:
        raise TooFewEntriesError(f"K = {k} is above the memory's size of {size} searchable entries")


def best_of(rows: NDArray[np.int64], similarities: NDArray[np.float32], k: int) -> Neighbours:
    """The `k` nearest of (n, c) candidates. Of two that tie, the earlier row wins."""
    by_row = np.argsort(rows, axis=1)
    best = nearest_first(np.take_along_axis(similarities, by_row, 1), k)
    order = np.take_along_axis(by_row, best, 1)
    return Neighbours(
        np.take_along_axis(rows, order, 1), np.take_along_axis(similarities, order, 1)
    )


def _with_numpy(queries: Vectors, keys: Keys, k: int) -> Neighbours:
    """Each core scans its own blocks, so that decoding and selecting are parallel too."""
    if len(keys) < _KEYS_WORTH_THREADS:
        return _scan(queries, keys, k, 1, 0)
    blas = ThreadpoolController().select(user_api="blas")
    cores = max((library["num_threads"] for library in blas.info()), default=1)
    with blas.limit(limits=1), ThreadPoolExecutor(cores) as pool:
        found = list(pool.map(partial(_scan, queries, keys, k, cores), range(cores)))
    return best_of(
        np.hstack([f.rows for f in found]), np.hstack([f.similarities for f in found]), k
    )


def _scan(queries: Vectors, keys: Keys, k: int, every: int, offset: int) -> Neighbours:
    """The best among every so many blocks. No (n, m) matrix is ever held."""
    shape = len(queries), k
    best = Neighbours(np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32))
    for start, stored in islice(blocks(keys, _KEY_BLOCK), offset, None, every):
        block = stored.astype(np.float32, copy=False)
        for span in spans(len(queries), _QUERY_BLOCK):
            own = Neighbours(best.rows[span], best.similarities[span])
            _admit(own, queries[span] @ block.T, start)
    return best


def _admit(best: Neighbours, similarities: NDArray[np.float32], start: int) -> None:
    """Update `best` in place with a block. After the first few, little passes the floor."""
    k, floor = best.rows.shape[1], best.similarities[:, -1]
    if np.isinf(floor[0]) and k < similarities.shape[1]:
        floor = np.partition(similarities, -k, axis=1)[:, -k]
    query, key = np.divmod(np.flatnonzero(similarities >= floor[:, None]), similarities.shape[1])
    place = k + np.arange(len(query)) - np.searchsorted(query, query)
    room = (0, 0), (0, place.max(initial=k) + 1 - k)
    rows, values = np.pad(best.rows, room), np.pad(best.similarities, room, constant_values=-np.inf)
    rows[query, place], values[query, place] = start + key, similarities[query, key]
    merged = best_of(rows, values, k)
    best.rows[:], best.similarities[:] = merged.rows, merged.similarities


def _with_torch(queries: Vectors, keys: Keys, k: int, device: str) -> Neighbours:
    """Only the answer comes back from the device."""
    import torch

    asked = torch.tensor(queries, device=device)
    best = torch.full((len(asked), k), -torch.inf, device=device)
    rows = torch.zeros_like(best, dtype=torch.long)
    for start, stored in _blocks_on(device, keys):
        block = stored.float()
        for span in spans(len(asked), _QUERY_BLOCK):
            found = (asked[span] @ block.T).topk(min(k, len(block)))
            best[span], order = torch.cat([best[span], found.values], dim=1).topk(k)
            rows[span] = torch.cat([rows[span], found.indices + start], dim=1).gather(1, order)
    return best_of(rows.cpu().numpy(), best.cpu().numpy(), k)


def _blocks_on(device: str, keys: Keys) -> Iterable[tuple[int, Any]]:
    """Keys that would fill over half of the device's free memory cross to it on every search."""
    import torch

    if (name := (id(keys), device)) in _on_devices:
        return _on_devices[name]
    crossing = ((n, torch.tensor(b, device=device)) for n, b in blocks(keys, _KEY_BLOCK_ON_A_GPU))
    on_cuda = device.startswith("cuda")
    room = torch.cuda.mem_get_info(device)[0] // 2 if on_cuda else _BYTES_KEPT_WITHOUT_CUDA
    if len(keys) * keys.shape[1] * (2 if isinstance(keys, ShardedVectors) else 4) > room:
        return crossing
    _on_devices[name] = list(crossing)
    weakref.finalize(keys, _on_devices.pop, name, None)
    return _on_devices[name]
