"""Any comparison's rows as a figure, drawn by seaborn with our own intervals."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from mapapsp_core.report import style
from mapapsp_core.report.labels import TASKS, case_lines, method_label
from mapapsp_core.report.pooling import gains, measured, pooled_by
from mapapsp_core.report.tables import area_name, rivals

_RATIO_TICKS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, 64)
_FINE_RATIO_TICKS = (0.5, 0.6, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2)
_BAND = 0.8  # of a row, that its scores share
_ESTIMATE = ["ci_low", "value", "ci_high"]
_POOLED_ENDS = {
    "ci_low": "high",
    "value": "gain",
    "ci_high": "low",
}  # a larger gain, a smaller area
# Given an estimate and the two ends of its interval, seaborn then draws exactly those.
_AS_GIVEN: dict[str, Any] = {"estimator": "median", "errorbar": ("pi", 100)}


def gains_figure(frame: pd.DataFrame) -> Figure | None:
    """Each score's area as a multiple of its rival's, with its interval and the paper's value."""
    if (rows := gains(frame)).empty:
        return None
    if rows.duplicated(["case", "method"]).any():
        rows = rows.assign(method=rows["method"] + " over " + rows["against"])
    lines = _two_lines(rows)
    cases, count = list(lines), rows["method"].nunique()
    figure, (axes,) = style.panels(1, (0.2 + 0.1 * count) * len(cases), 1, 1.4 + 0.13 * count)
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
    _ratio_axis(axes, _ratio_label(frame))
    style.name_rows(axes, list(lines.values()))
    style.add_legend(figure, [axes])
    return figure


def tasks_figure(frame: pd.DataFrame) -> Figure | None:
    """A panel for each task, with a bar for each score's pooled area as a share of its rival's."""
    if (rows := gains(frame)).empty:
        return None
    found = pooled_by(rows, ["task", "method"])
    found = found.assign(**{end: 100 - found[name] for end, name in _POOLED_ENDS.items()})
    looks, panels = style.looks(rows), list(found.groupby("task", sort=False))
    colours = {name: look.colour for name, look in looks.items()}
    figure, grid = style.panels(len(panels), 0.42 * len(looks), len(panels), 1.15)
    for axes, (task, own) in zip(grid, panels, strict=True):
        how = {"hue": "method", "palette": colours, "order": [*looks], "err_kws": {"lw": 1.2}}
        sns.barplot(_three_rows_each(own), x="estimate", y="method", ax=axes, **how, **_AS_GIVEN)
        axes.axvline(100, color=style.BLACK, linewidth=1.2)
        axes.set(xlim=(0, max(110, 1.05 * found["ci_high"].max())), xlabel="", ylabel="")
        axes.set_xticks([0, 100], ["0", "100%"])
        names = [name.replace(", ", ",\n", 1) if axes is grid[0] else "" for name in looks]
        axes.set_yticks(range(len(looks)), names, fontsize=11.4)
        axes.set_title(TASKS.get(str(task), "All"), weight="bold")
    figure.supxlabel(f"AURC, if that of {rivals(frame)} is 100%. Shorter is better.", fontsize=11.4)
    return figure


def curves_figure(curves: pd.DataFrame) -> Figure | None:
    """A panel for each case, with each score's risk against its coverage."""
    if curves.empty:
        return None
    looks, panels = style.looks(curves), list(curves.groupby("case", sort=False))
    figure, grid = style.panels(len(panels), 2.5, min(len(panels), 2), 0.3 + 0.13 * len(looks))
    for axes, (case, own) in zip(grid, panels, strict=True):
        _lines(axes, own, looks, x="coverage", y="risk", estimator=None, sort=False)
        # A handful of items sets the risk near zero coverage, so it does not set the scale.
        top = max(own.loc[own["coverage"] >= 0.05, "risk"].max() * 1.15, 0.01)
        axes.set(xlim=(0, 1), ylim=(-top / 40, top), xlabel="Coverage", ylabel="Risk")
        axes.set_title(_two_lines(own)[str(case)], weight="bold")
    style.add_legend(figure, grid)
    return figure


def values_figure(rows: pd.DataFrame, label: str, line: str | float) -> Figure | None:
    """A panel for each case, with each score's value and interval, and a dotted `line`.

    That is a number, or the column that holds it.
    """
    rows = measured(rows).query("kind != 'oracle'")
    if not (panels := list(rows.groupby("case", sort=False))):
        return None
    names = list(rows["method"].unique())
    figure, grid = style.panels(len(panels), 0.7 + 0.21 * len(names), min(len(panels), 2), 0.2)
    for number, (axes, (case, own)) in enumerate(zip(grid, panels, strict=True)):
        axes.axvline(own[line].max() if isinstance(line, str) else line, color=style.GREY, ls=":")
        points(axes, own, "method", style.looks(rows), order=names, legend=False)
        style.name_rows(axes, ["" if number % 2 else name for name in names])
        axes.set_xlabel(label)
        axes.set_title(_two_lines(own)[str(case)], weight="bold")
    return figure


def summary_figure(frame: pd.DataFrame, by: str) -> Figure | None:
    """A panel for each value of `by`, with each score's pooled area over its rival's."""
    found = pooled_by(gains(frame), [by, "method"])
    found = found.assign(**{end: _ratio(found[name]) for end, name in _POOLED_ENDS.items()})
    titles = [TASKS.get(value, value) for value in found[by]]
    found = found.assign(case=titles, title=titles, loss="", detail="", status="")
    found = found.merge(frame[["method", "kind", "memory"]].drop_duplicates("method"))
    if figure := values_figure(found, "", 1):
        for axes in figure.axes:
            axes.update_datalim([(found["ci_low"].min(), 0), (found["ci_high"].max(), 0)])
            _ratio_axis(axes, "")
        figure.supxlabel(_ratio_label(frame), fontsize=11.4)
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
    if not (panels := list(rows.groupby("case", sort=False))):
        return None
    looks = style.looks(rows)
    figure, grid = style.panels(len(panels), 1.9, min(len(panels), 2), 0.4 + 0.13 * len(looks))
    for axes, (case, own) in zip(grid, panels, strict=True):
        for level in own[~own["is_swept"]].to_dict("records"):
            colour, dashes, _ = looks[level["method"]]
            axes.axhline(level["value"], color=colour, dashes=dashes, lw=1.2, label=level["method"])
        if len(swept := _three_rows_each(own[own["is_swept"]])):
            markers = {name: look.marker for name, look in looks.items()}
            _lines(axes, swept, looks, x="x", y="estimate", markers=markers, ms=4, **_AS_GIVEN)
        _log_axis(axes, label)
        axes.set_title(_two_lines(own)[str(case)], weight="bold")
    style.add_legend(figure, grid)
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
    axes.set_ylabel("")


def _lines(axes: Axes, rows: pd.DataFrame, looks: dict[str, style.Look], **more: Any) -> None:
    palette = {name: look.colour for name, look in looks.items()}
    dashes = {name: look.dashes for name, look in looks.items()}
    sns.lineplot(
        rows, hue="method", style="method", palette=palette, dashes=dashes, ax=axes, **more
    )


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


def _ratio_axis(axes: Axes, label: str) -> None:
    """A log axis, on which half and double lie equally far from no change."""
    axes.set_xscale("log")
    axes.autoscale(axis="x")
    low, high = axes.get_xlim()
    ticks = _RATIO_TICKS if high / low > 4 else _FINE_RATIO_TICKS
    axes.set_xticks(ticks, [f"1/{1 / tick:g}" if tick <= 0.5 else f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), xlabel=label)


def _log_axis(axes: Axes, label: str) -> None:
    axes.set(xscale="log", xlabel=label, ylabel="AURC")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = axes.get_xlim()
    if high < min(300 * low, 10_000):  # few decades, and short labels
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    elif high > 10_000 * low:
        axes.xaxis.set_major_locator(LogLocator(base=100))
