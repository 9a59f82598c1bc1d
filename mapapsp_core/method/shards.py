"""Vectors that stay where they are: in float16 files mapped while read, or in other arrays."""

import mmap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.vectors import Vectors

Block = tuple[int, NDArray[Any]]  # the number of its first row, and its vectors as stored

_OPEN_FILES = 64


class ShardedVectors:
    """Reads like an (m, d) array of float32 that is indexed by row numbers."""

    def __init__(self, files: Sequence[tuple[Path, int]], dimension: int) -> None:
        self._files = [path for path, _ in files]
        self._starts = np.cumsum([0, *(rows for _, rows in files)])
        self.shape = (int(self._starts[-1]), dimension)
        self._kept_open = lru_cache(_OPEN_FILES)(self._open)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: NDArray[np.intp]) -> Vectors:
        wanted = np.ravel(rows)
        shard_of = np.searchsorted(self._starts, wanted, side="right") - 1
        found = np.empty((len(wanted), self.shape[1]), np.float16)
        for shard in np.unique(shard_of):
            own = shard_of == shard
            found[own] = self._kept_open(shard)[wanted[own] - self._starts[shard]]
        return found.astype(np.float32, copy=False).reshape(*np.shape(rows), self.shape[1])

    def shards(self) -> Iterator[Block]:
        """Each file in order. A finished one is unmapped, so that it stops counting as memory."""
        return ((int(start), self._open(n)) for n, start in enumerate(self._starts[:-1]))

    def _open(self, shard: int) -> NDArray[np.float16]:
        with self._files[shard].open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, "<f2").reshape(-1, self.shape[1])


class BorrowedVectors:
    """Some rows of several arrays, end to end. It reads like their copy, and takes no room."""

    def __init__(self, parts: Sequence[tuple["Keys", NDArray[np.intp]]]) -> None:
        self._parts = parts
        self._starts = np.cumsum([0, *(len(rows) for _, rows in parts)])
        self.shape: tuple[int, int] = (int(self._starts[-1]), parts[0][0].shape[1])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: NDArray[np.intp]) -> Vectors:
        if len(self._parts) == 1:
            vectors, lent = self._parts[0]
            return vectors[lent[rows]]
        wanted = np.ravel(rows)
        part_of = np.searchsorted(self._starts, wanted, side="right") - 1
        found = np.empty((len(wanted), self.shape[1]), np.float32)
        for part in np.unique(part_of):
            own, (vectors, lent) = part_of == part, self._parts[part]
            found[own] = vectors[lent[wanted[own] - self._starts[part]]]
        return found.reshape(*np.shape(rows), self.shape[1])

    def shards(self) -> Iterator[Block]:
        """A copy of each part in turn."""
        for start, (vectors, lent) in zip(self._starts, self._parts, strict=False):
            yield int(start), vectors[lent]


Keys = Vectors | ShardedVectors | BorrowedVectors


def blocks(keys: Keys, size: int) -> Iterator[Block]:
    """Consecutive blocks of at most `size` rows, from memory or from disk."""
    for start, part in [(0, keys)] if isinstance(keys, np.ndarray) else keys.shards():
        yield from ((start + row, part[row : row + size]) for row in range(0, len(part), size))
