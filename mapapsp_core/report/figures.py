"""Any comparison's rows as a figure, drawn by seaborn with our own intervals."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullLocator

from mapapsp_core.report import style
from mapapsp_core.report.labels import TASKS, area_name, case_lines, method_label, rivals
from mapapsp_core.report.pooling import gains, measured, pooled_by

_RATIO_TICKS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, 64)
_FINE_RATIO_TICKS = (0.5, 0.6, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2)
_BAND = 0.8  # of a row, that its scores share
_MOST_TALL_ROWS = 16  # that fit a screen with labels of two lines
_ESTIMATE = ["ci_low", "value", "ci_high"]
_POOLED_ENDS = {"ci_low": "high", "value": "gain", "ci_high": "low"}  # more gain is less area
# Given an estimate and the two ends of its interval, seaborn then draws exactly those.
_AS_GIVEN: dict[str, Any] = {"estimator": "median", "errorbar": ("pi", 100)}


def gains_figure(frame: pd.DataFrame, width: float = style.WIDTH) -> Figure | None:
    """Each score's area as a multiple of its rival's, with its interval and the paper's value."""
    if (rows := gains(frame)).empty:
        return None
    if rows.duplicated(["case", "method"]).any():
        rows = rows.assign(method=rows["method"] + " over " + rows["against"])
    lines = _two_lines(rows)
    if len(lines) > _MOST_TALL_ROWS:
        lines = {case: case for case in lines}
    cases, count = list(lines), rows["method"].nunique()
    height, legend = (0.15 + 0.08 * count) * len(cases), 0.2 * count
    figure, (axes,) = style.panels(1, height, 1, 1.3 + legend, width)
    axes.axvline(1, color=style.BLACK, linewidth=1)
    points(axes, rows.assign(**{c: _ratio(rows[c]) for c in _ESTIMATE}), "case")
    paper = rows.query("kind == 'ma_papsp'").dropna(subset="paper").drop_duplicates("case")
    if len(paper):
        hollow: dict[str, Any] = {"color": style.BLACK, "markerfacecolor": "white", "zorder": 3}
        names, name = list(style.looks(rows)), paper["method"].iloc[0]
        dodges = (paper["method"].map(names.index) - (count - 1) / 2) * _BAND / count
        places = paper["case"].map(cases.index) + dodges  # on the line of the same score
        label = f"The paper's {name}" if paper["method"].nunique() == 1 else "The paper's MA-PAPSP"
        axes.plot(_ratio(paper["paper"]), places, "D", ms=5, label=label, **hollow)
    _ratio_axis(axes, _ratio_label(frame), most=round(width))
    style.name_rows(axes, list(lines.values()))
    style.add_legend(figure, [axes])
    return figure


def curves_figure(curves: pd.DataFrame, width: float = style.WIDTH) -> Figure | None:
    """A panel for each case, with each score's risk against its coverage."""
    if curves.empty:
        return None
    looks = style.looks(curves)
    figure, panels = _by_case(curves, 2.5, "Coverage", "Risk", width)
    for axes, own in panels:
        _lines(axes, own, looks, x="coverage", y="risk", estimator=None, sort=False)
        # A handful of items sets the risk near zero coverage, so it does not set the scale.
        top = max(own.loc[own["coverage"] >= 0.05, "risk"].max() * 1.15, 0.01)
        axes.set(xlim=(0, 1), ylim=(-top / 40, top))
    style.add_legend(figure, figure.axes)
    return figure


def values_figure(rows: pd.DataFrame, label: str, line: str | float) -> Figure | None:
    """A panel for each case, with each score's value and interval, and a dotted `line`.

    That is a number, or the column that holds it.
    """
    rows = measured(rows).query("kind != 'oracle'")
    if rows.empty:
        return None
    looks = style.looks(rows)
    across = 4 if rows["case"].nunique() == 4 else 3  # so that no panel is left alone
    figure, panels = _by_case(rows, 0.5 + 0.24 * len(looks), label, "", across=across)
    for axes, own in panels:
        axes.axvline(own[line].max() if isinstance(line, str) else line, color=style.GREY, ls=":")
        points(axes, own, "method", looks, order=list(looks), legend=False)
        is_first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        style.name_rows(axes, [name if is_first else "" for name in looks])
    return figure


def summary_figure(frame: pd.DataFrame, by: str) -> Figure | None:
    """A panel for each value of `by`, with each score's pooled area over its rival's."""
    found = pooled_by(gains(frame), [by, "method"])
    found = found.assign(**{end: _ratio(found[name]) for end, name in _POOLED_ENDS.items()})
    titles = [TASKS.get(value, value) for value in found[by]]
    found = found.assign(case=titles, title=titles, loss="", detail="", status="")
    found = found.merge(frame[["method", "kind", "memory"]].drop_duplicates("method"))
    if figure := values_figure(found, _ratio_label(frame), 1):
        for axes in figure.axes:
            axes.update_datalim([(found["ci_low"].min(), 0), (found["ci_high"].max(), 0)])
            _ratio_axis(axes, "", most=3)
    return figure


def sweep_figure(frame: pd.DataFrame, setting: str, label: str) -> Figure | None:
    """AURC against one setting, with 95% intervals. A score that is not swept is a level line."""
    rows = measured(frame).query("metric == 'aurc' and kind != 'oracle'")
    rows = rows.assign(x=rows.get(setting, np.nan))
    family = ["kind", "memory", "reach"]
    is_swept = rows.groupby(["case", *family])["x"].transform("nunique") > 1
    line = pd.Series([*map(method_label, *(rows[name] for name in family))], rows.index)
    rows = rows.assign(method=line.where(is_swept, rows["method"]), is_swept=is_swept)
    if is_swept.any():  # a panel of level lines alone would say nothing about the setting
        rows = rows[is_swept.groupby(rows["case"]).transform("any")]
    if rows.empty:
        return None
    looks = style.looks(rows)
    figure, panels = _by_case(rows, 1.9, label, "AURC")
    for axes, own in panels:
        for level in own[~own["is_swept"]].to_dict("records"):
            colour, dashes, _ = looks[level["method"]]
            axes.axhline(level["value"], color=colour, dashes=dashes, lw=1.2, label=level["method"])
        if len(swept := _three_rows_each(own[own["is_swept"]])):
            markers = {name: look.marker for name, look in looks.items()}
            _lines(axes, swept, looks, x="x", y="estimate", markers=markers, ms=4, **_AS_GIVEN)
        _log_axis(axes)
    style.add_legend(figure, figure.axes)
    return figure


def points(
    axes: Axes, rows: pd.DataFrame, y: str, looks: dict[str, style.Look] | None = None, **more: Any
) -> None:
    """Each row's value and interval, in its score's colour, on the line that its `y` names."""
    looks = looks or style.looks(rows)
    sns.pointplot(
        _three_rows_each(rows),
        x="estimate",
        y=y,
        hue="method",
        hue_order=list(looks),
        palette=[look.colour for look in looks.values()],
        markers=[look.marker for look in looks.values()],
        dodge=_BAND - _BAND / len(looks) if y != "method" else False,
        linestyle="none",
        markersize=4,
        err_kws={"linewidth": 1.5},
        ax=axes,
        **_AS_GIVEN,
        **more,
    )
    axes.set(xlabel="", ylabel="")


def _lines(axes: Axes, rows: pd.DataFrame, looks: dict[str, style.Look], **more: Any) -> None:
    palette = {name: look.colour for name, look in looks.items()}
    dashes = {name: look.dashes for name, look in looks.items()}
    sns.lineplot(
        rows, hue="method", style="method", palette=palette, dashes=dashes, ax=axes, **more
    )
    axes.set(xlabel="", ylabel="")


def _by_case(
    rows: pd.DataFrame, height: float, x: str, y: str, width: float = style.WIDTH, across: int = 2
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A titled panel for each case, with its rows. Many stand three across, to fit a screen."""
    titles = _two_lines(rows)
    columns = min(len(titles), across if len(titles) <= 6 else 3)
    figure, grid = style.panels(len(titles), height, columns, 0.9, width)
    figure.supxlabel(x, fontsize=11.4)
    figure.supylabel(y, fontsize=11.4)
    for axes, title in zip(grid, titles.values(), strict=True):
        axes.set_title(title, weight="bold", fontsize=10)
    cases = (own for _, own in rows.groupby("case", sort=False))
    return figure, list(zip(grid, cases, strict=True))


def _two_lines(rows: pd.DataFrame) -> dict[str, str]:
    """Each case's label, with its detail below."""
    firsts = rows.drop_duplicates("case").to_dict("records")
    return {row["case"]: "\n".join(case_lines(row)) for row in firsts}


def _three_rows_each(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([rows.assign(estimate=rows[end]) for end in _ESTIMATE], ignore_index=True)


def _ratio(gain: "pd.Series[float]") -> "pd.Series[float]":
    return (1 - gain / 100).clip(lower=_RATIO_TICKS[0] / 2)


def _ratio_label(frame: pd.DataFrame) -> str:
    return f"{area_name(frame)} as a multiple of that of\n{rivals(frame)} (left of 1 is better)"


def _ratio_axis(axes: Axes, label: str, most: int = 6) -> None:
    """A log axis, on which half and double lie equally far from no change."""
    axes.set_xscale("log")
    axes.autoscale(axis="x")
    low, high = axes.get_xlim()
    ticks: tuple[float, ...] = _RATIO_TICKS if high / low > 1 + most / 2 else _FINE_RATIO_TICKS
    step = sum(low <= tick <= high for tick in ticks) // (most + 1) + 1
    ticks = ticks[ticks.index(1) % step :: step]
    axes.set_xticks(ticks, [f"1/{1 / tick:g}" if tick <= 0.5 else f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), xlabel=label)


def _log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    short = EngFormatter(sep="")  # as in 10k
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}" if x < 1 else short(x)))
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 100 * low else (1,), numticks=4))
