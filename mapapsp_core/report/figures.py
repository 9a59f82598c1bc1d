"""The book's figures. Each is narrow enough to read on a phone."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from mapapsp_core.data.manifests import Profile
from mapapsp_core.report import labels
from mapapsp_core.report.labels import column_label, method_label
from mapapsp_core.report.tables import memories, own_cells

_WIDTH = 6.8  # inches
_RATIO_TICKS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, 64)
_MEMORY_DASHES = ((4, 1.5), (6, 1.5, 1.5, 1.5), (2, 2))


def use_style() -> None:
    """One look for every figure. Names from manifests are never read as formulas."""
    rc = {"figure.dpi": 150, "text.parse_math": False, "grid.color": "#e8e8e8"}
    sns.set_theme(style="whitegrid", font_scale=0.95, rc=rc)


def risk_coverage_figure(curves: pd.DataFrame, profile: Profile, task: str) -> Figure | None:
    """A panel for each data set and loss of one task, with a line for each method."""
    use_style()
    curves = curves[curves["task"] == task]
    if curves.empty:
        return None
    names = [method_label(*pair) for pair in zip(curves["method"], curves["memory"], strict=True)]
    curves, styles = curves.assign(name=names), _line_styles(list(curves["memory"].unique()))
    panels = list(curves.groupby(["dataset", "loss"], sort=False))
    rows = -(-len(panels) // 2)
    figure, grid = plt.subplots(rows, 2, figsize=(_WIDTH, 2.6 * rows + 0.7), layout="constrained")
    legend: dict[str, Any] = {}
    for axes, ((dataset, loss), panel) in zip(grid.flat, panels, strict=False):
        for name, line in panel.groupby("name", sort=False):
            sns.lineplot(line, x="coverage", y="risk", estimator=None, ax=axes, **styles[str(name)])
            legend[str(name)] = axes.lines[-1]
        # A handful of items sets the risk near zero coverage, so it does not set the scale.
        top = max(panel.loc[panel["coverage"] >= 0.05, "risk"].max() * 1.15, 0.01)
        axes.set(xlim=(0, 1), ylim=(-top / 40, top), xlabel="Coverage", ylabel="Risk")
        axes.set_title(column_label(profile, str(dataset), str(loss)), weight="bold")
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=2, frameon=False)
    plt.close(figure)
    return figure


def gains_figure(table: pd.DataFrame, profile: Profile) -> Figure:
    """MA-PAPSP's AURC as a multiple of PAPSP's: ours with intervals, and the paper's."""
    use_style()
    gains = own_cells(table).query("method == 'ma_papsp' and metric == 'gain'")
    run = table.loc[table["status"] != "not_run", ["dataset", "loss"]].drop_duplicates()
    gains = gains.merge(run.assign(row=np.arange(len(run))))
    figure, axes = plt.subplots(figsize=(_WIDTH, 0.4 * len(run) + 1.7), layout="constrained")
    axes.axvline(1, color=labels.BLACK, linewidth=1)
    if len(paper := gains.dropna(subset="paper_value")):
        look: dict[str, Any] = {"color": labels.BLACK, "markerfacecolor": "white", "zorder": 3}
        axes.plot(_ratio(paper["paper_value"]), paper["row"], "D", ms=5, label="The paper", **look)
    offsets = np.linspace(-0.22, 0.22, len(memories(table)))
    looks = zip(cycle(labels.MEMORY_COLOURS), cycle("os^v"))
    for memory, offset, (colour, marker) in zip(memories(table), offsets, looks, strict=False):
        if len(ours := gains[gains["memory"] == memory].dropna(subset="value")):
            y, label = ours["row"] + offset, f"Ours, {labels.memory_label(memory)}"
            axes.hlines(y, _ratio(ours["ci_low"]), _ratio(ours["ci_high"]), color=colour)
            axes.plot(_ratio(ours["value"]), y, marker, color=colour, ms=5, label=label)
    _ratio_axis(axes)
    names = [column_label(profile, *column) for column in run.itertuples(index=False)]
    axes.set_yticks(range(len(run)), names)
    axes.set_yticks(np.arange(len(run) + 1) - 0.5, minor=True)
    axes.set_ylim(len(run) - 0.5, -0.5)
    axes.grid(visible=False, axis="y")
    axes.grid(visible=True, axis="y", which="minor")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(
            loc="outside upper center", ncols=3, frameon=False, columnspacing=1, handletextpad=0.1
        )
    plt.close(figure)
    return figure


def _ratio(gain: "pd.Series[float]") -> "pd.Series[float]":
    return 1 - gain / 100


def _ratio_axis(axes: Axes) -> None:
    """A log axis, on which half and double lie equally far from no change."""
    axes.set_xscale("log")
    limits = axes.get_xlim()
    texts = [f"1/{1 / tick:g}" if tick < 1 else f"{tick:g}" for tick in _RATIO_TICKS]
    axes.set_xticks(_RATIO_TICKS, texts)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(
        xlim=limits, xlabel="AURC of MA-PAPSP ÷ AURC of PAPSP\n← MA-PAPSP better   |   worse →"
    )


def _line_styles(used: list[str]) -> dict[str, dict[str, Any]]:
    styles: dict[str, dict[str, Any]] = {
        method_label("papsp"): {"color": labels.BLACK},
        method_label("contrastive"): {"color": labels.GREEN},
        method_label("oracle"): {"color": labels.GREY, "linestyle": ":"},
    }
    looks = zip(cycle(labels.MEMORY_COLOURS), cycle(_MEMORY_DASHES))
    for memory, (colour, dashes) in zip((m for m in used if m != "none"), looks, strict=False):
        styles[method_label("ma_papsp", memory)] = {"color": colour, "dashes": dashes}
    return styles
