"""Table B.5: the time that each method takes, from the stage times of `mapapsp latency`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from mapapsp_core.report import style, tables
from mapapsp_core.report.labels import Markdown, baseline_label, negatives_label
from mapapsp_core.selective.bootstrap import Estimate, percent_gain, resample_counts
from mapapsp_core.store.manifests import choose
from mapapsp_core.store.timings import load_timings
from mapapsp_core.study.comparison import gain_rows
from mapapsp_core.study.results import Row, estimated, select, to_frame
from mapapsp_core.study.workspace import Workspace

_STAGES = {
    "image": "Read the image",
    "text": "Embed the answer",
    "proxy": "Search",
    "negatives": "Write negatives",
    "negatives_text": "Embed negatives",
    "judge": "Judge",
}
_COLOURS = [style.GREY, style.YELLOW, style.ORANGE, style.BLACK, style.SKY, style.BLUE]


def with_negatives(work: Workspace) -> dict[str, Row]:
    """MA-PAPSP on a caption, with each kind of negatives that was timed."""
    methods: dict[str, Row] = {}
    for kind in _timed(work, "negatives"):
        stages = ["image", "text", "proxy", f"negatives:{kind}", f"negatives_text:{kind}"]
        method = {"kind": "ma_papsp", "negatives": Path(kind).stem, "stages": stages}
        methods[f"MA-PAPSP, {negatives_label(work.profile, kind)}"] = method
    return methods


def baselines(work: Workspace) -> dict[str, Row]:
    """Each of the profile's baselines that was timed."""
    methods: dict[str, Row] = {}
    for name, spec in work.profile.baselines.items():
        if stages := [f"{s}:{name}" for s in ("look", "judge") if name in _timed(work, s)]:
            method = {"kind": spec.method, "stages": stages, **spec.setting}
            methods[baseline_label(work.profile, name)] = method
    return methods


def _timed(work: Workspace, stage: str) -> list[str]:
    timings = load_timings(work.store)
    names = timings.milliseconds if timings else {}
    return [name.removeprefix(f"{stage}:") for name in names if name.startswith(f"{stage}:")]


def add_up(methods: Mapping[str, Row], work: Workspace) -> pd.DataFrame:
    """Each method's mean time for one item, that of its `stages`, and its gain over the first."""
    if not (timings := load_timings(work.store)):
        return to_frame([])
    times = pd.DataFrame(timings.milliseconds)
    how = work.settings.resamples, work.settings.seed
    counts = np.concatenate(list(resample_counts(len(times), None, *how)))

    def mean(stages: list[str]) -> Estimate:
        total = np.sum([choose(timings.milliseconds, name, "stage") for name in stages], axis=0)
        return Estimate(total.mean(), counts @ total / len(times))

    shared = {"dataset": "all", "case": "Timings", "task": "timings", "loss": "none"}
    shared |= {"sp_vlm": work.encoder.name}
    shared["note"] = f"timed on {timings.hardware}, with a memory of {timings.entries:,} captions"
    family = Counter(method.get("kind") for method in methods.values())
    rows: list[Row] = []
    for name, method in methods.items():
        row = {**shared, "n": len(times), "method": name, **method}
        stages = row.pop("stages")
        if "proxy" in stages:
            row |= {"memory": "out_of_domain", "entries": timings.entries}
        rows.append(estimated(row | {"stage": "total"}, "milliseconds", mean(stages)))
        for stage in stages:
            called = stage.partition(":")[0].replace("look", "image")
            rows.append(estimated(row | {"stage": called}, "milliseconds", mean([stage])))
        if name != (first := next(iter(methods))):
            gain = percent_gain(mean(stages), mean(methods[first]["stages"]))
            rows += gain_rows(row | {"against": first}, "gain", gain, family[method.get("kind")])
    return to_frame(rows)


def totals_table(table: pd.DataFrame) -> Markdown:
    """Each method's time, and its ratio to the first's beside the ratio that the paper prints."""
    same_method = table.reindex(columns=["kind", "negatives"]).fillna("").sum(axis=1)
    printed = table["paper_value"].groupby(same_method).transform("max")  # of its larger encoder
    if (rows := select(table.assign(printed=printed), stage="total")).empty:
        return tables.NOTHING
    first = rows.iloc[0]
    rows = rows.assign(
        ratio=rows["value"] / first["value"], paper=rows["printed"] / first["printed"]
    )
    cells = {
        "ms an item": "{value:,.0f}",
        "95% interval": "{ci_low:,.0f} to {ci_high:,.0f}",
        "Times the first": "{ratio:.2f}",
        "In the paper": "{paper:.2f}",
    }
    return tables.pivot(rows, "Method", "{method}", cells)


def stages_figure(times: pd.DataFrame) -> Figure | None:
    """A bar for each method, divided into its stages."""
    if times.empty:
        return None
    rows = times.assign(stage=times["stage"].map(_STAGES), seconds=times["value"] / 1000)
    figure, (axes,) = style.panels(1, 0.3 * rows["method"].nunique(), columns=1, extra=1.3)
    order = [*reversed(_STAGES.values())]  # seaborn stacks the last one first
    look = {"multiple": "stack", "hue_order": order, "palette": _COLOURS, "shrink": 0.8}
    sns.histplot(rows, y="method", weights="seconds", hue="stage", alpha=1, ax=axes, **look)
    sns.move_legend(axes, "upper right", title=None, reverse=True, fontsize=9)
    axes.set(xlabel="Seconds for one item", ylabel="")
    return figure
