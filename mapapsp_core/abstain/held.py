"""Which new entries a memory holds already, at 16 bytes an entry."""

from collections.abc import Iterable

import numpy as np

from mapapsp_core.abstain.entries import NewEntry
from mapapsp_core.method.memory_folder import MemoryFolder


class HeldEntries:
    """Each held entry stands for one new one, so a caption that is meant to repeat still can."""

    def __init__(self, folder: MemoryFolder) -> None:
        shards = map(folder.entries, range(len(folder.shards)))
        each = [_hashes(zip(own["caption"], own["origin"], strict=True)) for own in shards]
        # The last value keeps every search inside the array.
        every = np.concatenate([*each, [np.iinfo(np.int64).max]])
        self._hashes, self._counts = np.unique(every, return_counts=True)

    def others(self, entries: list[NewEntry]) -> list[NewEntry]:
        """Those that it does not hold."""
        hashes, new = _hashes((entry.caption, entry.origin) for entry in entries), []
        places = np.searchsorted(self._hashes, hashes)
        for entry, own, place in zip(entries, hashes, places, strict=True):
            if self._hashes[place] == own and self._counts[place]:
                self._counts[place] -= 1
            else:
                new.append(entry)
        return new


def _hashes(pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    return np.fromiter(map(hash, pairs), np.int64)
