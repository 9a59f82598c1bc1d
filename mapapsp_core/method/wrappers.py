"""Memories made of other memories: cached, cut to a subset, joined, or searched in advance."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.files import digest, replacing, shared_folder
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.search import Neighbours, best_of, check_k
from mapapsp_core.method.shards import BorrowedVectors, Keys
from mapapsp_core.method.vectors import Vectors, distinct_rows

_WORTH_SAVING = 2_000_000  # products of a query and a key
_DEPTH = 400  # enough that a twentieth of a memory usually has its own 15 among them


class Wrapper(Memory):
    """The entries of `inner`, with no copy."""

    def __init__(self, inner: Memory) -> None:
        self.inner, self.encoder, self.backend = inner, inner.encoder, inner.backend
        self._texts, self._images, self._image_rows = inner._texts, inner._images, inner._image_rows


class Cached(Wrapper):
    """Searches once for all small K. The notebooks of a build share their large searches."""

    def __init__(self, inner: Memory) -> None:
        super().__init__(inner)
        self._found: dict[str, Neighbours] = {}

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        size = len(self._vectors(side, paired))
        check_k(k, size)
        queries, depth = np.asarray(queries, np.float32), max(k, min(_DEPTH, size))
        key = digest([_fingerprint(queries), side, paired, depth, encoder, self.backend])
        if key not in self._found:
            self._found[key] = self._shared(key, queries, side, paired, depth, encoder)
        return Neighbours(self._found[key].rows[:, :k], self._found[key].similarities[:, :k])

    def _shared(
        self, key: str, queries: Vectors, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        keys, folder = self._vectors(side, paired), shared_folder()
        path = None
        if folder and isinstance(keys, np.ndarray) and len(queries) * len(keys) > _WORTH_SAVING:
            path = Path(folder, f"{digest([key, _fingerprint(keys)])}.npz")
        if path and path.exists():
            with np.load(path) as saved:
                return Neighbours(**saved)
        # Equal queries are searched once, so that rounding cannot tell them apart.
        firsts, which = distinct_rows(queries)
        found = self.inner._nearest(queries[firsts], side, paired, k, encoder)
        found = best_of(found.rows, found.similarities, k)
        found = Neighbours(found.rows[which], found.similarities[which])
        if path:
            with replacing(path) as file:
                np.savez(file, **vars(found))
        return found


class Subset(Memory):
    """The entries of `whole` at the rising positions `rows`. It reuses deep searches of that."""

    def __init__(self, whole: Memory, rows: NDArray[np.intp]) -> None:
        self.whole, self.encoder, self.backend = whole, whole.encoder, whole.backend
        self._own_row = np.full(len(whole), -1)
        self._own_row[rows] = np.arange(len(rows))
        pictured = np.flatnonzero(self._own_row[whole._image_rows] >= 0)
        self._texts = whole._texts[rows]
        self._image_rows = self._own_row[whole._image_rows[pictured]]
        self._images = None if whole._images is None else whole._images[pictured]

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        if paired or k > len(self):
            return _searched_once(self, queries, side, paired, k, encoder)
        depth = max(k, min(_DEPTH, len(self.whole)))
        if depth * len(self) < k * len(self.whole):  # too few of the deep ones would be our own
            return super()._nearest(queries, side, paired, k, encoder)
        deep = self.whole._nearest(queries, side, paired, depth, encoder)
        own = self._own_row[deep.rows]
        first = np.argsort(own < 0, axis=1, kind="stable")[:, :k]
        rows = np.take_along_axis(own, first, axis=1)
        similarities = np.take_along_axis(deep.similarities, first, axis=1)
        if (short := rows[:, -1] < 0).any():
            rest = super()._nearest(np.asarray(queries)[short], side, paired, k, encoder)
            rows[short], similarities[short] = rest.rows, rest.similarities
        return Neighbours(rows, similarities)


class Joined(Memory):
    """The entries of all `parts`, in order. Each part's captions are searched on their own."""

    def __init__(self, parts: Sequence[Memory]) -> None:
        self.parts, self.encoder, self.backend = parts, parts[0].encoder, parts[0].backend
        self._starts = np.cumsum([0, *map(len, parts[:-1])])
        self._texts = BorrowedVectors([(part._texts, np.arange(len(part))) for part in parts])
        pictured = [
            (p, start) for p, start in zip(parts, self._starts, strict=True) if p.has_images
        ]
        images = [np.asarray(part._images) for part, _ in pictured]
        self._images = np.concatenate(images) if images else None
        rows = [start + part._image_rows for part, start in pictured]
        self._image_rows = np.concatenate(rows) if rows else np.arange(len(self))

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        if paired or k > len(self):
            return _searched_once(self, queries, side, paired, k, encoder)
        found = [p._nearest(queries, side, paired, min(k, len(p)), encoder) for p in self.parts]
        rows = [start + own.rows for start, own in zip(self._starts, found, strict=True)]
        return best_of(np.hstack(rows), np.hstack([own.similarities for own in found]), k)


class Neighbourhood(Memory):
    """What a search of a large memory found for some images. It can answer only for those.

    Args:
        texts: Shape (m, d): the unit vectors of the entries that any image retrieved.
        images: Shape (n, d).
        found: Each image's nearest entries, as rows of `texts`.
    """

    def __init__(self, texts: Keys, images: Vectors, found: Neighbours, encoder: str) -> None:
        self.encoder, self.backend = encoder, "numpy"
        self._texts, self._images, self._image_rows = texts, None, np.arange(len(texts))
        self._row_of = {image.tobytes(): row for row, image in enumerate(images)}
        self._found = found

    def can_answer(self, queries: ArrayLike, k: int) -> bool:
        """Whether it holds so many neighbours of each query."""
        known = (query.tobytes() in self._row_of for query in np.asarray(queries))
        return 1 <= k <= self._found.rows.shape[1] and all(known)

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        if paired or encoder != self.encoder or not self.can_answer(queries, k):
            raise ValueError("a neighbourhood holds only a few neighbours of its own images")
        rows = [self._row_of[query.tobytes()] for query in np.asarray(queries)]
        return Neighbours(self._found.rows[rows, :k], self._found.similarities[rows, :k])


def _searched_once(
    memory: Memory, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
) -> Neighbours:
    """A plain search of a memory's own arrays, with ties broken as `Cached` breaks them."""
    return Cached(Wrapper(memory))._nearest(queries, side, paired, k, encoder)


def _fingerprint(vectors: Vectors) -> str:
    """A digest of each row's product with one random vector. Hashing every value is too slow."""
    probe = np.random.default_rng(0).standard_normal(vectors.shape[-1], np.float32)
    return hashlib.sha256((vectors @ probe).tobytes()).hexdigest()
