"""Search once for all small K. The notebooks of a build also share their large searches."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from mapapsp_core.files import digest, replacing
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.shards import Keys
from mapapsp_core.method.vectors import Vectors

Search = Callable[[Vectors, Keys, int], Neighbours]

DEPTH = 400  # enough that a twentieth of a memory usually has its own 15 among them
_WORTH_SAVING = 2_000_000  # products of a query and a key


class SearchCache:
    """One memory's searches. Other processes share the large ones through `folder`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self._folder = folder
        self._found: dict[str, Neighbours] = {}

    def search(self, queries: Vectors, keys: Keys, k: int, search: Search, how: Any) -> Neighbours:
        """What `search` finds. `how` tells the memory's different `keys` apart."""
        depth = max(k, min(DEPTH, len(keys)))
        name = digest([_fingerprint(queries), depth, how])
        if name not in self._found:
            self._found[name] = self._shared(name, queries, keys, depth, search)
        return Neighbours(self._found[name].rows[:, :k], self._found[name].similarities[:, :k])

    def _shared(
        self, name: str, queries: Vectors, keys: Keys, k: int, search: Search
    ) -> Neighbours:
        is_large = isinstance(keys, np.ndarray) and len(queries) * len(keys) > _WORTH_SAVING
        if not is_large or not self._folder:
            return search(queries, keys, k)
        path = Path(self._folder, f"{digest([name, _fingerprint(np.asarray(keys))])}.npz")
        with FileLock(path.with_suffix(".lock")):  # Windows cannot replace a file that is open
            if not path.exists():
                with replacing(path) as file:
                    np.savez(file, **vars(search(queries, keys, k)))
        with np.load(path) as saved:
            return Neighbours(**saved)


def _fingerprint(vectors: Vectors) -> str:
    """A digest of each row's product with one random vector. Hashing every value is too slow."""
    probe = np.random.default_rng(0).standard_normal(vectors.shape[-1], np.float32)
    return hashlib.sha256((vectors @ probe).tobytes()).hexdigest()
