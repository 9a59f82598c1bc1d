"""A memory for sweeps, which ask it the same questions many times."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.search import Neighbours

_DEPTH = 64  # neighbours kept for each query, unless more are asked for


class CachingMemory(Memory):
    """Searches each distinct query once for all small K, and breaks ties by the entries' order."""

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
            rows = np.take_along_axis(found.rows, np.lexsort((found.rows, -found.similarities)), 1)
            self._found[key] = Neighbours(rows[which], found.similarities[which])
        return Neighbours(self._found[key].rows[:, :k], self._found[key].similarities[:, :k])
