"""A user's table of scores and losses: the rows that can be used, and a count of the others."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.abstain.files.images import path_key
from mapapsp_core.abstain.files.labels import label_losses
from mapapsp_core.abstain.files.numbers import read_numbers
from mapapsp_core.abstain.files.reading import read_user_table
from mapapsp_core.abstain.files.table import (
    IMAGE_COLUMNS,
    PREDICTION_COLUMNS,
    UserTable,
    as_text,
    has_any,
)
from mapapsp_core.files import digest

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_WHY = {
    "truncated": "with a text that the encoder cannot read whole",
    "unscored": "with no score, for the reason in `problem`",
    "in_memory": "whose image is in the memory, which flatters its score",
    "bad": "with a cell that cannot be used",
}


@dataclass(frozen=True)
class UserScores:
    """The rows that can be used."""

    table: UserTable
    scores: dict[str, Floats]
    losses: Floats
    groups: NDArray[np.intp] | None  # None if no two rows are related
    left_out: dict[str, int]  # how many other rows there are, by the reason
    is_signed: bool  # whether `mapapsp score` made the scores

    @property
    def first(self) -> Floats:
        """The first column of scores."""
        return next(iter(self.scores.values()))

    @property
    def group_count(self) -> int:
        """The number of independent items."""
        return len(self.losses) if self.groups is None else int(self.groups.max()) + 1

    def distinct(self, column: str) -> list[str]:
        """The values in a column, if there is one."""
        return sorted(set(self.table.texts([column])) - {""}) if self.table.has(column) else []

    def notes(self) -> list[str]:
        """Sentences that account for every row of the file."""
        used, notes = len(self.losses), []
        if gone := sum(self.left_out.values()):
            notes.append(f"Of {used + gone:,} rows, {gone:,} are left out: {_each(self.left_out)}.")
        if self.groups is not None:
            notes.append(f"Related rows count as one item: {used:,} make {self.group_count:,}.")
        return notes


def read_scores(
    source: Any,
    score: Sequence[str] = ("score",),
    loss: str = "loss",
    group: str | None = None,
    decimal: str | None = None,
    skip_bad_rows: bool = False,
    reverse: Sequence[str] = (),
) -> UserScores:
    """Read the named columns. A bad row is an error that names it, unless `skip_bad_rows`.

    With no `group`, rows that share an image are one. The scores in `reverse` are negated.
    """
    if has_any(score, [loss]):
        raise ValueError(f"the column {loss!r} cannot be both the score and the loss")
    if unknown := [name for name in reverse if name not in score]:
        raise ValueError(f"--reverse names {unknown[0]!r}, which is not given as a --score")
    table = read_user_table(source, [*score, loss])
    scores = {name: read_numbers(table, [name], decimal) for name in score}
    loss, losses = _losses(table, loss, decimal)
    bad = {name: ~np.isfinite(column) for name, column in scores.items()}
    bad |= {group: np.array([not text for text in table.texts([group])])} if group else {}
    faults = _faults(table, bad | {loss: ~np.isfinite(losses) | (losses < 0)})
    is_ours = has_any(score, ["score"])
    kept, left_out = _kept(table, _set_aside(table) if is_ours else {}, faults, skip_bad_rows)
    table = replace(table, rows=list(compress(table.rows, kept)))
    turned = {f"-{n}" if n in reverse else n: -c if n in reverse else c for n, c in scores.items()}
    return UserScores(
        table,
        {name: column[kept] for name, column in turned.items()},
        losses[kept],
        _groups(table, group),
        left_out,
        is_ours and table.has("scorer") and not reverse,
    )


def _losses(table: UserTable, name: str, decimal: str | None) -> tuple[str, Floats]:
    """The column that they come from, and the losses."""
    if name == "loss" and not table.has("loss") and table.has("label"):
        return "label", label_losses(table.texts(PREDICTION_COLUMNS), table.texts(["label"]))
    return name, read_numbers(table, [name], decimal)


def _set_aside(table: UserTable) -> dict[str, Mask]:
    """The rows that `mapapsp score` marked as unfit to judge its score by."""
    flags = (name for name in ("truncated", "in_memory") if table.has(name))
    marked = {name: read_numbers(table, [name]) == 1 for name in flags}
    if table.has("scorer"):
        marked["unscored"] = np.array([not text for text in table.texts(["score"])])
    return marked


def _kept(
    table: UserTable, marked: dict[str, Mask], faults: dict[int, str], skip_bad_rows: bool
) -> tuple[Mask, dict[str, int]]:
    kept, left_out = np.ones(len(table.rows), bool), {}
    for reason, mask in marked.items():
        left_out[reason] = int((kept & mask).sum())
        kept &= ~mask
    bad = [number for number in faults if kept[number]]
    if bad and len(bad) == kept.sum():
        raise ValueError(faults[bad[0]])
    if bad and not skip_bad_rows:
        raise ValueError(f"{faults[bad[0]]}. --skip-bad-rows leaves out such rows ({len(bad)})")
    for number in bad:
        logging.getLogger(__name__).warning("left out: %s", faults[number])
    kept[bad] = False
    left_out = {reason: n for reason, n in (left_out | {"bad": len(bad)}).items() if n}
    if not kept.any():
        raise ValueError(
            f"every row of {table.name} is left out: {_each(left_out)}. Give rows that have a "
            "score, and whose images are not in the memory"
        )
    return kept, left_out


def _each(left_out: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {_WHY[reason]}" for reason, count in left_out.items())


def _faults(table: UserTable, bad: dict[str, Mask]) -> dict[int, str]:
    """What is wrong with each row that cannot be used, by its number."""
    faults = {}
    for name, column in bad.items():
        position, wanted = table.require([name]), "class" if name == "label" else "usable number"
        for n in np.flatnonzero(column).tolist():
            cell = as_text(table.rows[n].cells[position])[:100]
            faults[n] = f": {name} is " + (f"{cell!r}, not a {wanted}" if cell else "empty")
    firsts = [str(row.cells[0]).lower().rstrip(":") for row in table.rows]
    for word in _SUMMARY_WORDS.intersection(firsts):
        if firsts.count(word) == 1:
            faults[firsts.index(word)] = f" looks like a summary ({word!r}), not an item"
    faults |= {n: f" {row.fault}" for n, row in enumerate(table.rows) if row.fault}
    return {n: f"{table.name}, {table.rows[n].place}{faults[n]}" for n in sorted(faults)}


def _groups(table: UserTable, column: str | None) -> NDArray[np.intp] | None:
    """By `column`, or else by the image: its pixels if `mapapsp score` saw them, or its path."""
    if column:
        keys = table.texts([column])
    elif (position := table.find(["image_digest", *IMAGE_COLUMNS])) is not None:
        key = cache(path_key)
        cells = (row.cells[position] for row in table.rows)
        keys = [
            key(c) if isinstance(c, str) else "" if c is None else digest(str(c)) for c in cells
        ]
    else:
        return None
    named = [key or f"\0{number}" for number, key in enumerate(keys)]
    numbers = {key: number for number, key in enumerate(sorted(set(named)))}
    return np.array([numbers[key] for key in named]) if len(numbers) < len(keys) else None
