"""A user's table of scores and losses: the rows that can be used, and a count of the others."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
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
from mapapsp_core.selective.curves import Floats, group_numbers
from mapapsp_core.selective.guarantee import Labelled

Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_FLAGS = ("truncated", "in_memory")
_WANTED = {"label": "a class"} | dict.fromkeys(_FLAGS, "true or false: write TRUE or FALSE")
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
    groups: Numbers | None  # None if no two rows are related
    captions: Numbers | None  # of each row, if they are sentences and were read by caption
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

    @cached_property
    def labelled(self) -> Labelled:
        """The items that a guarantee counts."""
        return Labelled.of(self.first, self.losses, self.groups, self.captions)

    def distinct(self, column: str) -> list[str]:
        """The values in a column, if there is one."""
        return sorted(set(self.table.texts([column])) - {""}) if self.table.has(column) else []

    def notes(self) -> list[str]:
        """Sentences that account for every row of the file."""
        used, notes = len(self.losses), []
        if gone := sum(self.left_out.values()):
            notes.append(f"Of {used + gone:,} rows, {gone:,} are left out: {_each(self.left_out)}.")
        count = used if self.captions is None else len(np.unique(self.captions))
        if count > self.group_count:
            notes.append(
                f"Related {'rows' if self.captions is None else 'captions'} count as one item: "
                f"{count:,} make {self.group_count:,}. A guarantee is for one drawn from each."
            )
        return notes


def read_scores(
    source: Any,
    score: Sequence[str] = ("score",),
    loss: str = "loss",
    group: str | None = None,
    decimal: str | None = None,
    skip_bad_rows: bool = False,
    reverse: Sequence[str] = (),
    by_caption: bool = False,
) -> UserScores:
    """Read the named columns. A bad row is an error that names it, unless `skip_bad_rows`.

    Rows that share an image or a `group` are related. The scores in `reverse` are negated.
    With `by_caption`, sentences are used only if all of their caption's can be.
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
    is_ours = has_any(score, ["score"])
    flags = {name: read_numbers(table, [name]) for name in _FLAGS if is_ours and table.has(name)}
    bad |= {name: ~np.isin(column, (0, 1)) for name, column in flags.items()}
    faults = _faults(table, bad | {loss: ~np.isfinite(losses) | (losses < 0)})
    marked = {name: column == 1 for name, column in flags.items()}
    if is_ours and table.has("scorer"):
        marked["unscored"] = np.array([not text for text in table.texts(["score"])])
    captions = _captions(table) if by_caption else None
    if captions is not None:
        unusable = [n for n in faults if not any(mask[n] for mask in marked.values())]
        faults |= {
            n: why for n, why in _partial(table, captions, unusable).items() if n not in faults
        }
    kept, left_out = _kept(table, marked, faults, skip_bad_rows)
    captions = None if captions is None else captions[kept]
    table = replace(table, rows=list(compress(table.rows, kept)))
    turned = {f"-{n}" if n in reverse else n: -c if n in reverse else c for n, c in scores.items()}
    return UserScores(
        table,
        {name: column[kept] for name, column in turned.items()},
        losses[kept],
        _groups(table, group, captions),
        captions,
        left_out,
        is_ours and table.has("scorer") and not reverse,
    )


def _losses(table: UserTable, name: str, decimal: str | None) -> tuple[str, Floats]:
    """The column that they come from, and the losses."""
    if name == "loss" and not table.has("loss") and table.has("label"):
        return "label", label_losses(table.texts(PREDICTION_COLUMNS), table.texts(["label"]))
    return name, read_numbers(table, [name], decimal)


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
        position, wanted = table.require([name]), _WANTED.get(name, "a usable number")
        for n in np.flatnonzero(column).tolist():
            cell = as_text(table.rows[n].cells[position])[:100]
            faults[n] = f": {name} is " + (f"{cell!r}, not {wanted}" if cell else "empty")
    firsts = [str(row.cells[0]).lower().rstrip(":") for row in table.rows]
    for word in _SUMMARY_WORDS.intersection(firsts):
        if firsts.count(word) == 1:
            faults[firsts.index(word)] = f" looks like a summary ({word!r}), not an item"
    faults |= {n: f" {row.fault}" for n, row in enumerate(table.rows) if row.fault}
    return {n: f"{table.name}, {table.rows[n].place}{faults[n]}" for n in sorted(faults)}


def _captions(table: UserTable) -> Numbers | None:
    """Each sentence's caption. Tables that were joined repeat their numbers, for other images."""
    if not (table.has("caption_row") and table.has("sentence_number")):
        return None
    images = _image_keys(table, IMAGE_COLUMNS) or [""] * len(table.rows)
    keys = [*map(repr, zip(images, table.texts(["caption_row"]), strict=True))]
    return group_numbers(keys, len(keys))


def _partial(table: UserTable, captions: Numbers, bad: list[int]) -> dict[int, str]:
    """The rows of captions that are not there whole: what is missing may be a false sentence."""
    numbers, order = read_numbers(table, ["sentence_number"]), np.sort(captions)
    expected = np.arange(len(order)) - np.searchsorted(order, order) + (0 not in numbers)
    is_whole = numbers[np.lexsort((numbers, captions))] == expected  # counted from 0 or from 1
    why = dict.fromkeys(order[~is_whole], "whose sentence_number skips or repeats a sentence")
    why |= dict.fromkeys(captions[bad], "that has a bad row")
    return {
        n: f"{table.name}, {table.rows[n].place} is of a caption {why[captions[n]]}"
        for n in np.flatnonzero(np.isin(captions, [*why])).tolist()
    }


def _groups(table: UserTable, column: str | None, captions: Numbers | None) -> Numbers | None:
    """Rows are related by `column`, by their caption, or by their image's pixels or else path."""
    count, named = len(table.rows), table.texts([column]) if column else []
    ties = [
        group_numbers([key or f"\0{number}" for number, key in enumerate(keys)], count)
        for keys in (named, _image_keys(table, ["image_digest", *IMAGE_COLUMNS]))
        if keys
    ]
    ties += [] if captions is None else [captions]
    groups = reduce(_joined, ties) if ties else np.arange(count)
    return groups if groups.max() + 1 < count else None


def _joined(first: Numbers, second: Numbers) -> Numbers:
    """The groups that two groupings make together."""
    from scipy.sparse import coo_array, csgraph

    size = len(first) + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, len(first) + second)), (size, size))
    return group_numbers(csgraph.connected_components(links, directed=False)[1][first], len(first))


def _image_keys(table: UserTable, columns: Sequence[str]) -> list[str]:
    if (position := table.find(columns)) is None:
        return []
    key, cells = cache(path_key), (row.cells[position] for row in table.rows)
    return [key(as_text(c)) if isinstance(c, str | int | None) else digest(str(c)) for c in cells]
