"""How often a calibrated threshold keeps its promise on real predictions, with and without shift.

A data set's items serve as the population, so that each threshold's true risk is known.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from scipy.stats import binomtest

from mapapsp_core.method.scores import AnyScore
from mapapsp_core.report import style
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.store.manifests import DatasetSpec
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.comparison import Case
from mapapsp_core.study.results import Row, to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

# From labelled items' scores and losses, the risk and delta, to a threshold or None.
Rules = Mapping[str, Callable[[np.ndarray, np.ndarray, float, float], float | None]]


def repeat_calibration(
    scores: Mapping[str, AnyScore], rules: Rules, work: Workspace
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The result file's rows, and each draw's outcome, on every data set with a memory."""
    settings = work.settings
    rows: list[Row] = []
    outcomes = []
    for spec in work.evaluated:
        for shift, source, target in _scenarios(scores, work, spec):
            risk = settings.risk or round(max(source.losses.mean() / 2, 0.001), 3)
            asked = {"risk": risk, "delta": settings.delta, "labels": settings.labels}
            for name in (name for name in target.values if name in source.values):
                row = {**target.rows[name], "table": "guarantee", "shift": shift, **asked}
                if len(scores) > 1:
                    row["case"] += f", {name}"
                found = pd.DataFrame(draws(source, target, name, rules, risk, settings))
                shown = row["case"] + ("" if shift == "none" else ", with unknown classes")
                outcomes.append(found.assign(case=shown, shift=shift))
                for rule, own in found.groupby("rule", sort=False):
                    rows += summed_up(row | {"rule": rule}, own.drop(columns="rule"))
    if not rows:
        raise NotComputedError("no data set of the store has an in-domain memory")
    return to_frame(rows), pd.concat(outcomes, ignore_index=True)


def draws(
    source: Case, target: Case, name: str, rules: Rules, risk: float, settings: Settings
) -> Iterator[Row]:
    """For labels from `source`, each rule's coverage on `target`, and its risk over `risk`."""
    rng = np.random.default_rng(settings.seed)
    for _ in range(settings.repeats):
        drawn = rng.integers(len(source.losses), size=settings.labels)
        for rule, find in rules.items():
            threshold = find(source.values[name][drawn], source.losses[drawn], risk, settings.delta)
            accepted = target.values[name] >= (np.inf if threshold is None else threshold)
            true_risk = target.losses[accepted].mean() if accepted.any() else np.nan
            yield {"rule": rule, "ratio": true_risk / risk, "coverage": accepted.mean()}


def _scenarios(
    scores: Mapping[str, AnyScore], work: Workspace, spec: DatasetSpec
) -> Iterator[tuple[str, Case, Case]]:
    """Each shift, with where a threshold is chosen and where it is used."""

    def scored(dataset: str, change: Callable[[Benchmark], Benchmark] | None = None) -> Case:
        settings = work.settings.changed(resamples=100)  # the areas' intervals are not used
        return compare(scores, datasets=dataset, change=change, settings=settings).cases[0]

    def with_unknown_classes(one: Benchmark) -> Benchmark:
        return one.without_classes(work.settings.held_out)

    def known_classes_only(one: Benchmark) -> Benchmark:
        fewer = with_unknown_classes(one)
        return fewer.subset(~fewer.rows["label"].isin(fewer.unknown_classes))

    with suppress(NotComputedError):
        whole = scored(spec.name)
        yield "none", whole, whole
        if spec.task == "classification":
            source = scored(spec.name, known_classes_only)
            yield "unknown_classes", source, scored(spec.name, with_unknown_classes)


def summed_up(row: Row, outcomes: pd.DataFrame) -> Iterator[Row]:
    """The share of draws whose `ratio` is above 1, and the mean of each other column."""
    broken = binomtest(int((outcomes["ratio"] > 1).sum()), len(outcomes))
    low, high = broken.proportion_ci()
    yield {**row, "metric": "broken", "value": broken.statistic, "ci_low": low, "ci_high": high}
    for metric, own in outcomes.drop(columns="ratio").items():
        mean, arm = own.mean(), 1.96 * own.std(ddof=0) / np.sqrt(len(own))
        yield {**row, "metric": metric, "value": mean, "ci_low": mean - arm, "ci_high": mean + arm}


def risk_figure(outcomes: pd.DataFrame) -> Figure | None:
    """The spread of each rule's true risk, as a multiple of the promised one."""
    if (rows := outcomes.dropna(subset="ratio")).empty:
        return None
    cases = list(rows["case"].unique())
    figure, (axes,) = style.panels(1, 0.45 * len(cases), columns=1, extra=1.2)
    sns.pointplot(
        rows,
        x="ratio",
        y="case",
        hue="rule",
        palette="colorblind",
        estimator="median",
        errorbar=("pi", 90),
        dodge=0.35 if rows["rule"].nunique() > 1 else False,
        linestyle="none",
        markersize=4,
        ax=axes,
    )
    axes.axvline(1, color=style.BLACK, linewidth=1.2)
    axes.set(xlabel="True risk as a multiple of the promise\n(right of 1 breaks it)", ylabel="")
    style.name_rows(axes, cases)
    style.add_legend(figure, [axes])
    return figure
