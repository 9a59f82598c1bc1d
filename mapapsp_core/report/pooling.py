"""Pool a task's gains into one, from the rows of a result file."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

_Z = NormalDist().inv_cdf
_POWER = 0.8
_POOLED = ["value", "ci_low", "ci_high", "paper"]
_LEAST_RATIO = 1e-3  # an area of zero has no logarithm
_FULL_WEIGHT = 500  # test items


def measured(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a value."""
    return table[table["status"] != "not_run"]


def select(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows that have these values. A list allows any of its own."""
    for name, own in wanted.items():
        allowed = own if isinstance(own, list) else [own]
        table = table[table.reindex(columns=[name])[name].isin(allowed)]
    return table


def gains(table: pd.DataFrame) -> pd.DataFrame:
    """The gains with their plain 95% intervals. `paper` is the gain between the paper's values."""
    rows = measured(table)
    areas = rows[rows["metric"].isin(["aurc", "augrc"])].drop_duplicates(["case", "method"])
    printed = areas.set_index(["case", "method"])["paper_value"]
    rows = rows[rows["metric"].str.startswith("gain") & ~rows["metric"].str.endswith("_adjusted")]
    ours, theirs = (
        printed.reindex(pd.MultiIndex.from_frame(rows[["case", name]])).to_numpy()
        for name in ("method", "against")
    )
    return rows.assign(
        paper=rows["paper_value"].where(rows["paper_value"].notna(), 100 * (1 - ours / theirs))
    )


def pooled(rows: pd.DataFrame, comparisons: int = 1, reverse: bool = False) -> "pd.Series[float]":
    """The gain in the geometric mean of the areas, in which a data set counts once.

    One with under 500 items counts for that share of one. Data sets are taken as independent, and
    one data set's rows as moving together. `detectable` is the smallest gain whose interval would
    exclude zero four times in five. The interval holds at once for so many `comparisons`.
    `reverse` gives the rival's gain.
    """
    percents = np.column_stack([rows[name].to_numpy(float) for name in _POOLED])
    each = (-1 if reverse else 1) * np.log((1 - percents / 100).clip(_LEAST_RATIO))
    logs = pd.DataFrame(each, columns=_POOLED).groupby(rows["dataset"].to_numpy()).mean()
    weights = _weights(rows)
    value, *ends, paper = logs.to_numpy().T
    worse, better = np.hypot.reduce(weights * np.abs(ends - value), axis=1)
    if reverse:
        worse, better = better, worse
    share = weights[printed := ~np.isnan(paper)].sum()
    centre, stretch = weights @ value, _Z(0.025 / comparisons) / _Z(0.025)
    found = {
        "gain": centre,
        "low": centre + stretch * worse,
        "high": centre - stretch * better,
        "detectable": -(worse + better) / 2 * (stretch + _Z(_POWER) / _Z(0.975)),
        "paper": weights[printed] @ paper[printed] / share if share else np.nan,
    }
    return pd.Series(
        {name: -100 * np.expm1(log) for name, log in found.items()} | {"datasets": len(logs)}
    )


def pooled_by(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """`pooled` for each value of `keys`, such as the method and the task."""
    groups = rows.groupby(list(keys), sort=False)
    found = [{**dict(zip(keys, key, strict=True)), **pooled(own)} for key, own in groups]
    return pd.DataFrame(
        found, columns=[*keys, "gain", "low", "high", "detectable", "paper", "datasets"]
    )


def pooled_mean(rows: pd.DataFrame, column: str) -> float:
    """A column's mean, in which the data sets count as they do in `pooled`."""
    means = rows[column].groupby(rows["dataset"].to_numpy()).agg(lambda own: own.mean(skipna=False))
    return float(_weights(rows) @ means)


def _weights(rows: pd.DataFrame) -> np.ndarray:
    """Each data set's share of a pooled gain, in the order of their names."""
    sizes = rows["n"].astype(float).groupby(rows["dataset"].to_numpy()).max()
    counted = sizes.fillna(_FULL_WEIGHT).clip(upper=_FULL_WEIGHT).to_numpy()
    return np.asarray(counted / counted.sum())
