"""Views of how often a calibrated threshold keeps its promise."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Plot

from mapapsp_core.data.manifests import Profile
from mapapsp_core.experiments.results import parse_setting, select, setting_values
from mapapsp_core.report import style
from mapapsp_core.report.html import Figure, HtmlTable, Row
from mapapsp_core.report.labels import column_label

_RULES = {"observed": "Read off the curve", "guaranteed": "With the guarantee"}
_COLOURS = style.ORANGE, style.SKY
_BOXES: dict[str, Any] = {
    "orientation": "horizontal",
    "whis": (5, 95),
    "widths": 0.32,
    "showfliers": False,
    "patch_artist": True,
    "medianprops": {"color": style.BLACK},
}
_SHIFTS = {
    "none": "",
    "unknown_classes": "with unknown classes",
    "other_source": "calibrated elsewhere",
}


def summary(table: pd.DataFrame, delta: float, shifted: bool) -> str:
    """How often each rule breaks its promise, and in how many cases that is clearly above delta."""
    lines = []
    for rule, name in _RULES.items():
        if len(rows := select(_part(table, shifted), metric="broken", rule=rule)):
            lines.append(
                f"- **{name}**, the risk is exceeded in {rows['value'].min():.0%} to "
                f"{rows['value'].max():.0%} of the draws. The whole 95% interval is above "
                f"δ = {delta:g} in {(rows['ci_low'] > delta).sum()} of {len(rows)} cases."
            )
    return "\n".join(lines) or "This profile has no such case."


def promise_table(table: pd.DataFrame, profile: Profile, shifted: bool) -> HtmlTable:
    """For each data set, how often each rule's threshold is too lenient, and what it accepts."""
    rows: list[Row] = []
    for (dataset, loss), own in _part(table, shifted).groupby(["dataset", "loss"], sort=False):
        setting = parse_setting(own["setting"].iloc[0])
        cells: list[Any] = [
            select(own, metric=metric, rule=rule).iloc[0]
            for rule in _RULES
            for metric in ("broken", "coverage")
        ]
        rows.append([
            Figure(column_label(profile, str(dataset), str(loss)), _SHIFTS[setting["shift"]]),
            f"{cells[0].error_rate:.3f}",
            f"{float(setting['risk']):.3f}",
            *(Figure(f"{c.value:.0%}", f"{c.ci_low:z.0%} to {c.ci_high:.0%}") for c in cells),
        ])  # fmt: skip
    header: list[str | Figure] = ["Data set", "Error rate", "Promised risk"]
    header += [
        Figure(title, name.lower()) for name in _RULES.values() for title in ("Broken", "Coverage")
    ]
    return HtmlTable("Over all draws of the labels, with 95% intervals.", header, {"": rows})


def risk_figure(outcomes: pd.DataFrame, profile: Profile, shifted: bool) -> Plot | None:
    """The spread of each rule's true risk, as a multiple of the promised one."""
    rows = outcomes[(outcomes["shift"] != "none") == shifted].dropna(subset="risk")
    if rows.empty:
        return None
    ratios, datasets = rows["risk"] / rows["promised"], rows["dataset"].unique()
    figure, (axes,) = style.panels(1, 0.45 * len(datasets), columns=1, extra=1.2)
    for (rule, name), colour, offset in zip(_RULES.items(), _COLOURS, (-0.2, 0.2), strict=True):
        axes.boxplot(
            [ratios[(rows["dataset"] == one) & (rows["rule"] == rule)] for one in datasets],
            positions=np.arange(len(datasets)) + offset,
            boxprops={"facecolor": colour, "edgecolor": style.BLACK},
            label=name,
            **_BOXES,
        )
    style.name_rows(axes, [column_label(profile, dataset) for dataset in datasets])
    axes.axvline(1, color=style.BLACK, linewidth=1.2)
    axes.set_xlabel("True risk as a multiple of the promise (right of 1 breaks it)")
    style.add_legend(figure, [axes])
    return figure


def _part(table: pd.DataFrame, shifted: bool) -> pd.DataFrame:
    return table[(setting_values(table, "shift") != "none") == shifted]
