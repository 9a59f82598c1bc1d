"""Vectors that stay where they are: in float16 files mapped while read, or in other arrays."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.vectors import Vectors

Block = tuple[int, NDArray[Any]]  # the number of its first row, and its vectors as stored

_OPEN_FILES = 64


class JoinedVectors:
    """Parts laid end to end. Reads like an (m, d) array of float32, indexed by row numbers.

    `read(part, rows)` gives some rows of one part, or for a slice all of them.
    """

    def __init__(self, sizes: list[int], dimension: int, read: Callable[[int, Any], Any]) -> None:
        self._starts, self._read = np.cumsum([0, *sizes]), read
        self.shape = (int(self._starts[-1]), dimension)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: NDArray[np.intp]) -> Vectors:
        if len(self._starts) == 2:
            return np.asarray(self._read(0, rows), np.float32)
        part_of = np.searchsorted(self._starts, rows, side="right") - 1
        found = np.empty((*np.shape(rows), self.shape[1]), np.float32)
        for part in np.unique(part_of):
            found[part_of == part] = self._read(part, rows[part_of == part] - self._starts[part])
        return found

    def shards(self) -> Iterator[Block]:
        """Each part in order."""
        return (
            (int(start), self._read(n, slice(None))) for n, start in enumerate(self._starts[:-1])
        )


class ShardedVectors(JoinedVectors):
    """From files and their numbers of rows. One that was read whole stops counting as memory."""

    def __init__(self, files: Sequence[tuple[Path, int]], dimension: int) -> None:
        def opened(shard: int) -> NDArray[np.float16]:
            with files[shard][0].open("rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return np.frombuffer(mapped, "<f2").reshape(-1, dimension)

        def read(shard: int, rows: Any) -> Any:
            return (opened if isinstance(rows, slice) else kept_open)(shard)[rows]

        kept_open = lru_cache(_OPEN_FILES)(opened)
        super().__init__([rows for _, rows in files], dimension, read)


Keys = Vectors | JoinedVectors


def borrowed(parts: Sequence[tuple[Keys, NDArray[np.intp]]]) -> JoinedVectors:
    """Some rows of several arrays. It reads like their copy, and takes no room."""
    sizes, dimension = [len(lent) for _, lent in parts], parts[0][0].shape[1]
    return JoinedVectors(sizes, dimension, lambda n, rows: parts[n][0][parts[n][1][rows]])


def blocks(keys: Keys, size: int) -> Iterator[Block]:
    """Consecutive blocks of at most `size` rows, from memory or from disk."""
    for start, part in [(0, keys)] if isinstance(keys, np.ndarray) else keys.shards():
        yield from ((start + row, part[row : row + size]) for row in range(0, len(part), size))
