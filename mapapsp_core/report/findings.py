"""A writer's sentences, with numbers from the results and the conditions that they rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from mapapsp_core.report.labels import TASKS, encoder_title, escape_markdown, percent, span
from mapapsp_core.report.pooling import gains, measured, pooled, pooled_by
from mapapsp_core.report.tables import markdown, rivals

NOTHING = "Nothing could be compared with these settings."
GENERIC: dict[str, Any] = {"kind": "ma_papsp", "memory": "out_of_domain"}
IN_DOMAIN: dict[str, Any] = {"kind": "ma_papsp", "memory": "in_domain"}
FALSE_FINDING = "false_finding"  # a key of an output's metadata, which the default build refuses
_WITHDRAWN = "*The book's summary does not fit these results, so read them from the tables.*"


@dataclass(frozen=True)
class Gain:
    """A pooled gain and its 95% interval, in percent. One that was not run meets no condition."""

    gain: float = nan
    low: float = nan
    high: float = nan
    paper: float = nan  # the same gain, from the values that the paper prints

    @property
    def better(self) -> bool:
        """Whether the interval lies above zero."""
        return self.low > 0

    @property
    def worse(self) -> bool:
        """Whether the interval lies below zero."""
        return self.high < 0

    @property
    def unclear(self) -> bool:
        """Whether the interval includes zero."""
        return self.low <= 0 <= self.high

    @property
    def size(self) -> str:
        """As in "12%", for a sentence that gives the direction in words."""
        return percent(abs(self.gain)).removeprefix("+")

    def __str__(self) -> str:
        return f"{percent(self.gain)} ({span(self.low, self.high)})"


@dataclass(frozen=True, repr=False)
class Finding:
    """Markdown that shows only `when` each condition is true, and else gives way to `otherwise`."""

    text: str
    when: Sequence[object]
    otherwise: str = ""

    @property
    def holds(self) -> bool:
        """Whether the results bear it out."""
        return all(self.when)

    def __repr__(self) -> str:
        return self.text if self.holds else f"{_WITHDRAWN}\n\n{self.otherwise}".strip()

    def _repr_markdown_(self) -> tuple[str, dict[str, str]]:
        false = [str(number) for number, met in enumerate(self.when, 1) if not met]
        why = f"condition {', '.join(false)} of {len(self.when)} fails for:\n\n{self.text}"
        return repr(self), {FALSE_FINDING: why} if false else {}


def gain(table: pd.DataFrame, metric: str = "gain", **wanted: object) -> Gain:
    """The pooled gain of the rows with these values. The encoder is the first, unless named."""
    if table.empty:
        return Gain()
    rows = _having(gains(table), {"metric": metric, "sp_vlm": table["sp_vlm"].iloc[0], **wanted})
    return Gain(*pooled(rows)[["gain", "low", "high", "paper"]]) if len(rows) else Gain()


def each(table: pd.DataFrame, by: list[str], metric: str = "gain", **wanted: object) -> list[Gain]:
    """`gain` at each value of the columns `by`. If there is none, one that was not run."""
    rows = _having(gains(table), {"metric": metric, **wanted})
    found = pooled_by(rows.dropna(subset=by), by) if {*by} <= {*rows} else pd.DataFrame()
    return [Gain(r["gain"], r["low"], r["high"]) for r in found.to_dict("records")] or [Gain()]


def values(
    table: pd.DataFrame, metric: str, column: str = "value", **wanted: object
) -> "pd.Series[float]":
    """A column of the measured rows that have these values. With no row, its `max()` is NaN."""
    rows = _having(measured(table), {"metric": metric, **wanted})
    return rows.reindex(columns=[column])[column].astype(float)


def per_task(table: pd.DataFrame, metric: str = "gain", **wanted: object) -> list[Gain]:
    """`gain` in captioning, classification and matching."""
    return [gain(table, metric, task=task, **wanted) for task in TASKS]


def by_task(frame: pd.DataFrame) -> str:
    """A Markdown table of each score's pooled gain in each task."""
    if (rows := gains(frame)).empty:
        return NOTHING
    if (rows.groupby("method")["sp_vlm"].nunique() > 1).any():
        rows = rows.assign(method=rows["method"] + ", with " + rows["sp_vlm"].map(encoder_title))
    found = pooled_by(rows, ["method", "against", "task"])
    found["compared"] = found["task"].map(rows.groupby("task")["dataset"].nunique())
    tasks, one_rival = list(found["task"].unique()), found["against"].nunique() == 1
    table = []
    for (name, rival), own in found.groupby(["method", "against"], sort=False):
        cells = {row.task: pooled_cell(row) + _share(row) for row in own.itertuples()}
        label = escape_markdown(str(name))
        if not one_rival:
            label += f"<br><small>over {escape_markdown(str(rival))}</small>"
        table.append([label, *(cells.get(task, "") for task in tasks)])
    corner = f"Gain over {escape_markdown(rivals(frame))}" if one_rival else "Gain"
    key = "with its 95% interval; ▲ better, ▼ worse"
    return markdown(
        table, [f"{corner}<br><small>{key}</small>", *(TASKS.get(t, "All") for t in tasks)]
    )


def pooled_cell(row: Any) -> str:
    """A pooled gain, in bold if it is clear, with its interval below."""
    text = percent(row.gain)
    mark = f"**{text}** ▲" if row.low > 0 else f"**{text}** ▼" if row.high < 0 else text
    return f"{mark}<br><small>{span(row.low, row.high)}</small>"


def changes_of_side(*frames: pd.DataFrame) -> tuple[int, int]:
    """Of MA-PAPSP's cases, one for each data set, loss and memory, how many have both signs."""
    rows = pd.concat(map(gains, frames)).query("kind == 'ma_papsp'")
    shares = (rows["value"] > 0).groupby([rows[c] for c in ("dataset", "loss", "method")]).mean()
    return int(shares.between(0, 1, inclusive="neither").sum()), len(shares)


def _having(rows: pd.DataFrame, wanted: dict[str, object]) -> pd.DataFrame:
    return rows[(rows.reindex(columns=[*wanted]) == pd.Series(wanted, dtype=object)).all(axis=1)]


def _share(row: Any) -> str:
    if row.datasets == row.compared:
        return ""
    return f"<br><small>on {row.datasets:.0f} of {row.compared} data sets</small>"
