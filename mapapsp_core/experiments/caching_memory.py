"""A memory for sweeps, which ask it the same questions many times."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.files import digest, replacing
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.search import Neighbours, best_of
from mapapsp_core.method.shards import Keys
from mapapsp_core.method.vectors import Vectors

SHARED_SEARCHES = "MAPAPSP_SHARED_SEARCHES"  # the variable in which a build names a folder
_WORTH_SAVING = 2_000_000  # products of a query and a key
_DEPTH = 100  # neighbours kept for each query, unless more are asked for
_DEEP = 400  # enough that a twentieth of a memory usually has its own 15 among them


class CachingMemory(Memory):
    """Searches each distinct query once for all small K, and breaks ties by the entries' order."""

    joins: tuple[int, ...] = ()  # the rows at which another source's entries begin

    @cached_property
    def _found(self) -> dict[tuple[object, ...], Neighbours]:
        return {}

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        queries = np.asarray(queries)
        depth = max(k, min(_DEPTH, len(self._image_rows) if paired else len(self)))
        key = (queries.tobytes(), side, paired, depth, encoder)
        if key not in self._found:
            which, _ = pd.factorize(np.array([row.tobytes() for row in queries], dtype=object))
            _, firsts = np.unique(which, return_index=True)
            found = super()._nearest(queries[firsts], side, paired, depth, encoder)
            found = best_of(found.rows, found.similarities, depth)
            self._found[key] = Neighbours(found.rows[which], found.similarities[which])
        return Neighbours(self._found[key].rows[:, :k], self._found[key].similarities[:, :k])

    def _search(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        """Each source is searched apart, so that a mixed memory reuses the searches of both."""
        if not self.joins or keys is not self._texts:
            return self._shared_search(queries, np.asarray(keys), k)
        parts = np.split(np.asarray(keys), self.joins)
        found = [self._shared_search(queries, part, min(k, len(part))) for part in parts]
        rows = [start + own.rows for start, own in zip((0, *self.joins), found, strict=True)]
        return best_of(np.hstack(rows), np.hstack([own.similarities for own in found]), k)

    def _shared_search(self, queries: Vectors, keys: Vectors, k: int) -> Neighbours:
        """Most notebooks of a build make the same large searches, so the first saves each."""
        folder = os.environ.get(SHARED_SEARCHES)
        if not folder or len(queries) * len(keys) < _WORTH_SAVING:
            return super()._search(queries, keys, k)
        depth = max(k, min(_DEEP, len(keys)))
        name = digest([_fingerprint(queries), _fingerprint(keys), depth, self.backend])
        if not (path := Path(folder, f"{name}.npz")).exists():
            found = super()._search(queries, keys, depth)
            with replacing(path) as file:
                np.savez(file, **vars(best_of(found.rows, found.similarities, depth)))
        with np.load(path) as saved:
            return Neighbours(saved["rows"][:, :k], saved["similarities"][:, :k])


class SampledMemory(CachingMemory):
    """Some entries of `whole`. Most searches are answered from one deep search of that."""

    whole: CachingMemory
    positions: NDArray[np.intp]  # of its entries in `whole`, in order

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        if paired or k > len(self):
            return super()._nearest(queries, side, paired, k, encoder)
        deep = self.whole._nearest(queries, side, paired, min(_DEEP, len(self.whole)), encoder)
        own_row = np.full(len(self.whole), -1)
        own_row[self.positions] = np.arange(len(self))
        kept = own_row[deep.rows] >= 0
        enough = kept.sum(axis=1) >= k
        first_k = kept & (kept.cumsum(axis=1) <= k) & enough[:, None]
        rows, similarities = (
            np.zeros((len(kept), k), np.int64),
            np.zeros((len(kept), k), np.float32),
        )
        rows[enough] = own_row[deep.rows[first_k]].reshape(-1, k)
        similarities[enough] = deep.similarities[first_k].reshape(-1, k)
        if not enough.all():
            rest = super()._nearest(np.asarray(queries)[~enough], side, paired, k, encoder)
            rows[~enough], similarities[~enough] = rest.rows, rest.similarities
        return Neighbours(rows, similarities)


def _fingerprint(vectors: Vectors) -> str:
    """A digest of each row's product with one random vector. Hashing every value is too slow."""
    probe = np.random.default_rng(0).standard_normal(vectors.shape[1], np.float32)
    return hashlib.sha256((vectors @ probe).tobytes()).hexdigest()
