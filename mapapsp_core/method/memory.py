"""The retrieval set, and the proxy embedding that it gives (Eq. 5, 6)."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from scipy.special import softmax

from mapapsp_core.method import equations
from mapapsp_core.method.compressed import search_index
from mapapsp_core.method.memory_folder import MemoryFolder
from mapapsp_core.method.search import (
    CannotAnswerError,
    Neighbours,
    best_of,
    check_k,
    faiss_is_safe,
    nearest,
)
from mapapsp_core.method.search_cache import SearchCache
from mapapsp_core.method.shards import Keys
from mapapsp_core.method.vectors import Vectors, check_dimensions, distinct_rows, spans, unit

Modality = Literal["text", "image"]

_GATHERED_AT_ONCE = 256  # vectors, which stay in a CPU's cache: no (n, k, d) array is built


def as_votes(rows: NDArray[np.int64], weights: NDArray[np.float64]) -> tuple[Any, Any]:
    """For (n, k) neighbours: the m distinct entries, and their weights as a sparse (n, m)."""
    entries, places = np.unique(rows, return_inverse=True)
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    return entries, csr_matrix((weights.ravel(), places.ravel(), starts))


def _proxies(values: Keys, rows: NDArray[np.int64], similarities: Vectors) -> Vectors:
    means = np.empty((len(rows), values.shape[1]), np.float32)
    for span in spans(len(rows), _GATHERED_AT_ONCE // rows.shape[1]):
        means[span] = equations.proxy(values[rows[span]], similarities[span])
    return means


class Memory:
    """Caption vectors, some or all of which may come with the vector of their image. Never changed.

    Args:
        texts: Shape (m, d).
        images: Shape (m, d), or (len(image_rows), d) if only some captions have an image.
        image_rows: The caption that each row of `images` belongs to.
        encoder: The name of the encoder that made the vectors. Queries must name the same one.
        backend: `faiss`, `numpy`, `torch:DEVICE` or `auto`. All are exact.
        usual_side: To search, if that does not follow from the task.
        cache: Keeps its searches, for many scores to share.

    >>> memory = Memory([[1, 0], [0, 1], [-1, 0]], encoder="toy")
    >>> memory.proxy([[0.8, 0.6]], k=2, encoder="toy").astype(float).round(3).tolist()
    [[0.571, 0.429]]
    """

    folder: MemoryFolder | None = None  # where it is stored, if it is
    cache: SearchCache | None = None
    usual_side: Modality | None = None
    texts: Keys
    images: Keys | None

    def __init__(
        self,
        texts: ArrayLike,
        images: ArrayLike | None = None,
        *,
        image_rows: ArrayLike | None = None,
        encoder: str,
        backend: str = "auto",
        usual_side: Modality | None = None,
        cache: SearchCache | None = None,
    ) -> None:
        self.encoder, self.backend = encoder, backend
        self.usual_side, self.cache = usual_side, cache
        self.texts = unit(texts, "the memory's caption vectors")
        self.images = None if images is None else unit(images, "the memory's image vectors")
        self.image_rows = np.arange(len(self)) if image_rows is None else np.asarray(image_rows)
        if self.images is not None:
            check_dimensions(self.texts, self.images, "the memory's captions and images")
            if self.image_rows.shape != (len(self.images),):
                raise ValueError(
                    f"lengths differ: {len(self.images)} images for {self.image_rows.size} captions"
                )
            if not np.isin(self.image_rows, np.arange(len(self))).all():
                raise ValueError(f"image_rows must be whole numbers from 0 to {len(self) - 1}")

    @staticmethod
    def open(path: str | Path, *, backend: str = "auto") -> "Memory":
        """A memory that `build_memory` or `mapapsp memory build` wrote. It stays on disk.

        With `backend="auto"`, its captions are searched through its compressed index if it has
        one. Any other backend is exact.
        """
        return StoredMemory(MemoryFolder.open(Path(path)), backend)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def has_images(self) -> bool:
        """Whether any caption comes with an image."""
        return self.images is not None

    @property
    def image_count(self) -> int:
        """How many captions come with an image."""
        return 0 if self.images is None else len(self.images)

    @property
    def is_approximate(self) -> bool:
        """Whether a search of its captions goes through a compressed index."""
        indexed = self.folder is not None and self.folder.indexed == len(self)
        return indexed and self.backend == "auto" and faiss_is_safe()

    def usual_search(self, task: str) -> Modality:
        """All images of a class share one caption, so only their pixels can tell them apart."""
        by_image = task == "classification" and self.has_images
        return self.usual_side or ("image" if by_image else "text")

    def texts_at(self, rows: NDArray[np.intp]) -> Vectors:
        """The caption vectors of these entries."""
        return self.texts[rows]

    def pairs(self, span: slice = slice(None)) -> tuple[Vectors, Vectors]:
        """The caption and image vectors of the entries that have both, or of a `span` of them."""
        chosen = np.arange(len(self.image_rows))[span]
        return self.texts[self.image_rows[span]], self._vectors("image", paired=True)[chosen]

    def neighbours(
        self, queries: ArrayLike, k: int, *, encoder: str, search: Modality = "text"
    ) -> Neighbours:
        """Eq. 5: the `k` entries whose caption (or image) is nearest to each of (n, d) queries."""
        found = self._nearest(queries, search, search == "image", k, encoder)
        if search == "image":
            return Neighbours(self.image_rows[found.rows], found.similarities)
        return found

    def proxy(
        self,
        queries: ArrayLike,
        k: int,
        *,
        encoder: str,
        search: Modality = "text",
        average: Modality = "text",
    ) -> Vectors:
        """Eq. 6: for (n, d) queries, the weighted mean of their neighbours' vectors, (n, d).

        `search` is the side of the memory that a query is compared with, and `average` the side
        that is averaged. If either is `image`, only entries with an image take part.
        """
        paired = "image" in (search, average)
        values = self._vectors(average, paired)
        found = self._nearest(queries, search, paired, k, encoder)
        # In matching, many items share an image, and so a proxy.
        firsts, which = distinct_rows(np.hstack([found.rows, found.similarities]))
        return _proxies(values, found.rows[firsts], found.similarities[firsts])[which]

    def _vectors(self, side: Modality, paired: bool) -> Keys:
        if side not in ("text", "image"):
            raise ValueError(f"a memory's sides are 'text' and 'image', not {side!r}")
        if not paired:
            return self.texts
        if self.images is None:
            raise CannotAnswerError("this setting needs images, and the memory holds only captions")
        return self.images if side == "image" else self.texts[self.image_rows]

    def _nearest(
        self, queries: ArrayLike, side: Modality, paired: bool, k: int, encoder: str
    ) -> Neighbours:
        if encoder != self.encoder:
            raise ValueError(
                f"the memory comes from another encoder: it was made by {self.encoder!r}, "
                f"and the queries by {encoder!r}"
            )
        queries, keys = unit(queries, "the queries"), self._vectors(side, paired)
        check_dimensions(queries, keys, "the queries and the memory")
        check_k(k, len(keys))
        if self.cache is None:
            return self._search(queries, keys, k)
        return self.cache.search(queries, keys, k, self._search, [side, paired, self.backend])

    def _search(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        """Equal queries are searched once, and of tied entries the earlier comes first."""
        firsts, which = distinct_rows(queries)
        found = self._scan(queries[firsts], keys, k)
        found = best_of(found.rows, found.similarities, k)
        return Neighbours(found.rows[which], found.similarities[which])

    def _scan(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        return nearest(queries, keys, k, self.backend)


def voters(
    memory: Memory, images: Vectors, encoder: str, most: int, temperature: float
) -> tuple[Neighbours, NDArray[np.float64]]:
    """Each image's nearest captions, and a softmax of their similarities as their weights."""
    found = memory.neighbours(images, min(most, len(memory)), encoder=encoder)
    return found, softmax(found.similarities.astype(np.float64) / temperature, axis=1)


class StoredMemory(Memory):
    """A memory on disk. `encoder` is another name of the checkpoint that made it."""

    folder: MemoryFolder

    def __init__(
        self,
        folder: MemoryFolder,
        backend: str,
        encoder: str = "",
        cache: SearchCache | None = None,
    ) -> None:
        self.folder, self.backend, self.cache = folder, backend, cache
        self.encoder = encoder or folder.encoder["name"]
        self.texts, self.image_rows = folder.vectors("texts"), folder.image_rows()
        self.images = folder.vectors("images") if len(self.image_rows) else None

    @cached_property
    def _index(self) -> Any:
        return self.folder.index()

    def _scan(self, queries: Vectors, keys: Keys, k: int) -> Neighbours:
        if keys is not self.texts or not self.is_approximate:
            return super()._scan(queries, keys, k)
        return search_index(self._index, queries, keys, k)
