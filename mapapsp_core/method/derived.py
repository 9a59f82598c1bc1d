"""Memories that copy no vectors: a selection from others, and a search made in advance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.search import CannotAnswerError, Neighbours, best_of, nearest
from mapapsp_core.method.search_cache import DEPTH, SearchCache
from mapapsp_core.method.shards import Keys, borrowed
from mapapsp_core.method.vectors import Vectors

Rows = NDArray[np.intp]

_SAME_IMAGE = 0.9995  # a cosine: rounding to three decimals stays well above it


class Selection(Memory):
    """The entries of other memories at some rising positions. It reuses their searches."""

    def __init__(
        self, parts: Sequence[tuple[Memory, Rows]], cache: SearchCache | None = None
    ) -> None:
        sides = {memory.usual_side for memory, _ in parts}
        self.usual_side, self.cache = sides.pop() if len(sides) == 1 else "text", cache
        self._parts, self.encoder, self.backend = parts, parts[0][0].encoder, parts[0][0].backend
        self._starts = np.cumsum([0, *(len(rows) for _, rows in parts[:-1])])
        self.texts = borrowed([(memory.texts, rows) for memory, rows in parts])
        images, image_rows = [], []
        for (memory, rows), start in zip(parts, self._starts, strict=True):
            if memory.images is not None:
                kept = np.flatnonzero(np.isin(memory.image_rows, rows))
                images.append(memory.images[kept])
                image_rows.append(start + np.searchsorted(rows, memory.image_rows[kept]))
        self.images = np.concatenate(images) if images else None
        self.image_rows = np.concatenate(image_rows) if images else np.arange(len(self))

    @classmethod
    def joining(cls, memories: Sequence[Memory]) -> "Selection":
        """All entries of each."""
        return cls([(memory, np.arange(len(memory))) for memory in memories])

    def _search(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        if keys is not self.texts:  # few entries have an image
            deep = super()._search(queries, keys, max(k, min(DEPTH, len(keys))))
            return Neighbours(deep.rows[:, :k], deep.similarities[:, :k])
        found = [_among(memory, rows, queries, min(k, len(rows))) for memory, rows in self._parts]
        rows = [start + own.rows for start, own in zip(self._starts, found, strict=True)]
        return best_of(np.hstack(rows), np.hstack([own.similarities for own in found]), k)


def _among(memory: Memory, rows: Rows, queries: Vectors, k: int) -> Neighbours:
    """The nearest of `rows`, as places in `rows`: from a deep search of all, where that has k."""
    if len(rows) == len(memory):
        return memory.neighbours(queries, k, encoder=memory.encoder)
    depth = max(k, min(DEPTH, len(memory)))
    if depth * len(rows) < k * len(memory):
        return nearest(queries, memory.texts_at(rows), k, memory.backend)
    place_of = np.full(len(memory), -1)
    place_of[rows] = np.arange(len(rows))
    deep = memory.neighbours(queries, depth, encoder=memory.encoder)
    first = np.argsort(place_of[deep.rows] < 0, axis=1, kind="stable")[:, :k]
    places = np.take_along_axis(place_of[deep.rows], first, axis=1)
    similarities = np.take_along_axis(deep.similarities, first, axis=1)
    if (short := places[:, -1] < 0).any():
        rest = nearest(queries[short], memory.texts_at(rows), k, memory.backend)
        places[short], similarities[short] = rest.rows, rest.similarities
    return Neighbours(places, similarities)


class Neighbourhood(Memory):
    """What a search of a large memory found for some images. It answers only for those.

    Args:
        texts: Shape (m, d): the unit vectors of entries that were retrieved.
        queries: The images, of shape (n, d).
        found: Each image's nearest entries, as rows of `texts`.
    """

    def __init__(self, texts: Vectors, queries: Vectors, found: Neighbours, encoder: str) -> None:
        self.encoder, self.backend = encoder, "numpy"
        self.texts, self.images, self.image_rows = texts, None, np.arange(len(texts))
        self._queries, self._found = queries, found
        self._row_of = {query.tobytes(): row for row, query in enumerate(queries)}

    def _search(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        rows = np.array([self._row_of.get(query.tobytes(), -1) for query in queries])
        if (rounded := rows < 0).any():
            near = nearest(queries[rounded], self._queries, 1)
            rows[rounded] = np.where(near.similarities[:, 0] > _SAME_IMAGE, near.rows[:, 0], -1)
        if k > (depth := self._found.rows.shape[1]) or (rows < 0).any():
            raise CannotAnswerError(
                f"a large memory holds only the {depth} captions nearest to each evaluated image. "
                "For any other search, take the complete memory: the same name without `large_`"
            )
        return Neighbours(self._found.rows[rows, :k], self._found.similarities[rows, :k])
