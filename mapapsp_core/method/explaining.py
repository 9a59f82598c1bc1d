"""The frames that a score's optional `explain(items, in_full)` returns.

A row has its `item`, a `role`, and the `number` of what it is about. The role `answer` has the
item's `score`. Others are `rival`, `neighbour`, `sentence` and `claim`.
"""

import numpy as np
import pandas as pd

from mapapsp_core.method.equations import Floats, nearest_first
from mapapsp_core.method.items import Items
from mapapsp_core.method.search import Neighbours

_MOST_SHOWN = 15


def of_candidates(
    items: Items, scores: Floats, fit: Floats, in_full: bool, **parts: Floats
) -> pd.DataFrame:
    """Each answer and its closest rival by `fit`, or several, with their (n, c) `parts`."""
    is_answer = items.chosen[:, None] == np.arange(fit.shape[1])
    shown = nearest_first(np.where(is_answer, np.inf, fit), 1 + (_MOST_SHOWN if in_full else 1))
    item, rank = np.indices(shown.shape).reshape(2, -1)
    rows = {"item": item, "role": np.where(rank, "rival", "answer"), "number": shown.ravel()}
    values = {name: part[item, shown.ravel()] for name, part in parts.items()}
    return pd.DataFrame(rows | {"score": np.where(rank, np.nan, scores[item])} | values)


def of_neighbours(found: Neighbours, weights: Floats) -> pd.DataFrame:
    """Each item's nearest entries of the memory."""
    item, rank = np.indices(found.rows[:, :_MOST_SHOWN].shape).reshape(2, -1)
    columns: dict[str, np.ndarray] = {
        "number": found.rows,
        "cosine": found.similarities,
        "weight": weights,
    }
    values = {name: column[item, rank] for name, column in columns.items()}
    return pd.DataFrame({"item": item, "role": "neighbour"} | values)
