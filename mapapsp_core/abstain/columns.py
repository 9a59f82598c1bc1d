"""Put a user's rows and their scores into one table."""

from typing import Any

import numpy as np
import pandas as pd

from mapapsp_core.abstain.batches import TOO_LONG, EmbeddedTable
from mapapsp_core.abstain.files.table import UserTable, column_key
from mapapsp_core.abstain.sentences import capped_scores
from mapapsp_core.selective.guarantee import Guarantee

_ALWAYS_OURS = ("accept", "plain cosine", "plain softmax", "scorer", "scorer settings")


def scored_table(
    embedded: EmbeddedTable,
    truth: dict[str, Any],
    found: list[pd.DataFrame],
    guarantee: Guarantee | None,
) -> pd.DataFrame:
    """Every row of the table, with its `truth` and the columns `found` for it."""
    rows, problems = pd.RangeIndex(len(embedded.table.rows)), embedded.problems
    scored = (pd.concat(found) if found else pd.DataFrame()).reindex(rows)
    scores = scored.reindex(columns=["score"])["score"].to_numpy(float)
    added = pd.DataFrame(truth, rows).assign(
        score=capped_scores(embedded.table, embedded.layout, scores)
    )
    if guarantee:
        added["accept"] = guarantee.accepts(added["score"])
    added = added.join(scored.filter(like="plain_"))
    for name in ("reason", *scored.columns.intersection(["weakest_sentence", "doubtful", "found"])):
        added[name] = _filled(scored, name, "")
    added["truncated"] = [problems.get(row) == TOO_LONG for row in rows]
    added["in_memory"] = _filled(scored, "in_memory", False).astype(bool)
    added["image_digest"] = _filled(scored, "image_digest", "")
    added["problem"] = [embedded.problem(row) if row in problems else "" for row in rows]
    return beside_own_columns(embedded.table, added)


def beside_own_columns(table: UserTable, added: pd.DataFrame) -> pd.DataFrame:
    """The user's columns, and then ours."""
    return _own_columns(table, {*map(column_key, added), *_ALWAYS_OURS}).join(added)


def _filled(scored: pd.DataFrame, name: str, blank: Any) -> pd.Series:
    column = scored.get(name, pd.Series(np.nan, scored.index)).astype(object)
    return column.where(column.notna(), blank)


def _own_columns(table: UserTable, taken: set[str]) -> pd.DataFrame:
    """A column whose name is taken gets `input_` before it, so that nothing is overwritten."""
    names: list[str] = []
    for name in table.header:
        while name in names or column_key(name) in taken:
            name = f"input_{name}"
        names.append(name)
    return pd.DataFrame([row.cells for row in table.rows], columns=names, dtype=object)
