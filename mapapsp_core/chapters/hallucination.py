"""The grounded score's rivals on false captions, and a summary of how they all do."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mapapsp_core.method.grounded import least_of_each
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import AnyScore, Floats, cosines
from mapapsp_core.method.words import listed
from mapapsp_core.report import figures, style
from mapapsp_core.report.findings import pooled_cell
from mapapsp_core.report.labels import escape_markdown
from mapapsp_core.report.pooling import gains, measured, pooled_by
from mapapsp_core.report.tables import markdown
from mapapsp_core.selective.curves import risk_coverage
from mapapsp_core.store.folder import NotComputedError, detections_entry, likelihood_entry
from mapapsp_core.study.benchmarks import About, Benchmark, benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import to_frame
from mapapsp_core.study.sentences import sentence_rows
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

OURS = "Grounded"
_LEAST_CONFIDENCE = 1e-3
_COVERAGES = (80, 90)


def least_sentence(items: Items) -> Floats:
    """The cosine of the sentence that fits its image least."""
    each = items.by_sentence()
    return least_of_each(cosines(items.images[each.item], each.vectors[:, None])[:, 0], each.item)


def fewest_words(items: Items) -> Floats:
    """A shorter caption is trusted more. It never looks at the image."""
    sentences = items.by_sentence()
    return np.asarray(-np.bincount(sentences.item, sentences.words), np.float64)


def fewest_things(items: Items) -> Floats:
    """A caption that names fewer things is trusted more. It never looks at the image."""
    return -np.array([*map(len, items.nouns)], np.float64)


def position(benchmark: Benchmark) -> Floats:
    """An earlier sentence is trusted more."""
    if "position" not in benchmark.rows:
        raise NotComputedError("only a sentence has a position")
    return -np.asarray(benchmark.rows["position"], np.float64)


def own_odds(benchmark: Benchmark, per_token: bool = False) -> tuple[Floats, About]:
    """The captioner's own log-probability of its caption: in all, or `per_token`."""
    entry = likelihood_entry(benchmark.work.profile, benchmark.spec.name, benchmark.predictor)
    tokens = benchmark.stored(entry, "tokens") if per_token else 1
    return benchmark.stored(entry, "total") / tokens, {"kind": "own_odds"}


def with_own_odds(whole: Benchmark) -> Benchmark:
    """The captions whose log-probability the store has."""
    table = whole.work.table(likelihood_entry(whole.work.profile, whole.spec.name, whole.predictor))
    return whole.subset(whole.rows["image_id"].isin(table.rows["image_id"]))


def detector(benchmark: Benchmark) -> Floats:
    """A ceiling that knows CHAIR's list: a detector's log confidence in each named object."""
    work, spec, rows = benchmark.work, benchmark.spec, benchmark.rows
    found = work.table(detections_entry(work.profile, spec)).rows.set_index("image_id")
    if not rows["image_id"].isin(found.index).all():
        raise NotComputedError("the detector was run only on the test part")
    each = sentence_rows(work, spec, benchmark.predictor, "chair", rows)
    named = each.assign(name=listed(each["named"])).explode("name").dropna()
    named = named.drop_duplicates(["item", "name"])
    places = found.index.get_indexer(rows["image_id"].iloc[named["item"]])
    confidences = found.to_numpy()[places, [*map(found.columns.get_loc, named["name"])]]
    logs = np.log(confidences + _LEAST_CONFIDENCE)
    return np.asarray(np.bincount(named["item"], logs, len(rows)), np.float64)


def on_each_set(scores: Mapping[str, AnyScore], settings: Settings) -> Comparison:
    """The comparison on long captions, for each captioner's set apart."""
    cases = []
    for name in benchmark("coco_truth", settings=settings).rows["captioner"].unique():

        def own(whole: Benchmark, name: str = name) -> Benchmark:
            return whole.subset(whole.rows["captioner"] == name)

        result = compare(scores, datasets="coco_truth", change=own, settings=settings)
        (case,), titles = result.cases, {"case": name, "title": name, "detail": ""}
        cases.append(replace(case, rows={n: row | titles for n, row in case.rows.items()}))  # type: ignore[operator]
    return replace(result, cases=cases)


def require_data(settings: Settings) -> None:
    """The chapter is for the sample's data sets."""
    if not {"coco", "coco_truth", "flickr8k"} <= Workspace(settings).profile.datasets.keys():
        raise NotComputedError("the profile lacks `coco_truth`, which holds the long captions")
    benchmark("coco_truth", settings=settings)


def rows_of(results: Mapping[str, Comparison]) -> pd.DataFrame:
    """Each comparison's rows under its `group`, with risks, and our gain over the rivals."""
    frames = []
    for group, result in results.items():
        over_best = result.against({OURS: _best_rival(result)}, called="gain_over_best")
        views = [result.frame, over_best.frame, _risks(result)]
        if "Fused" in result.cases[0].rows:
            views.append(result.against({OURS: "Fused"}, called="gain_over_fused").frame)
        frames += [view.assign(group=group) for view in views]
    return pd.concat(frames, ignore_index=True)


def _best_rival(result: Comparison) -> str:
    """By its gain on these very items, which favours it. A ceiling or a form of ours is none."""
    rows = result.frame.query("method != 'DETR' and not method.str.startswith(@OURS)")
    found = pooled_by(gains(rows), ["method"]).query("gain > 0").sort_values("gain")
    return str(found["method"].iloc[-1]) if len(found) else next(iter(result.cases[0].rows))


def _risks(result: Comparison) -> pd.DataFrame:
    return to_frame(
        {
            **case.rows[name],
            "metric": f"risk_at_{share}",
            "value": curve.risk_at_coverage(share / 100),
        }
        for case in result.cases
        for name, values in case.values.items()
        for curve in [risk_coverage(values, case.losses)]
        for share in _COVERAGES
    )


def pooled_gains(table: pd.DataFrame, metric: str = "gain") -> pd.DataFrame:
    """By `group` and `method`. A group's captioners count alike, and are taken to move together."""
    rows = gains(table[table["metric"] == metric])
    return pooled_by(rows, ["group", "method", "against"]).set_index(["group", "method"])


def best_rivals_table(table: pd.DataFrame, groups: list[str]) -> str:
    """Markdown: our gain over each group's best rival, and over the fused score."""
    best, fused = (pooled_gains(table, f"gain_over_{name}") for name in ("best", "fused"))
    rows = [
        [
            group,
            escape_markdown(own.against),
            pooled_cell(own),
            pooled_cell(fused.loc[group].iloc[0]),
        ]
        for group in groups
        for own in best.loc[group].itertuples()
    ]
    return markdown(rows, ["Grounded's gain", "Best rival", "Over it", "Over fused"])


def gains_table(table: pd.DataFrame, groups: list[str]) -> str:
    """Markdown: each score's gain in each group."""
    found = pooled_gains(table[table["group"].isin(groups)])
    cells = pd.Series([*map(pooled_cell, found.itertuples())], found.index).unstack(0)
    rows = cells.reindex(found.index.unique("method"), columns=groups).fillna("")
    rows = rows.rename(index=escape_markdown)
    return markdown([[*map(str, row)] for row in rows.itertuples()], ["Gain over PAPSP", *groups])


def risks_table(table: pd.DataFrame, groups: list[str], names: list[str]) -> str:
    """Markdown: the share of false answers among all, and among the most confident."""
    rows = []
    for group in groups:
        own = measured(table[table["group"] == group])
        risks = own.pivot_table("value", "method", "metric")
        for name in names:
            at = (f"{risks.loc[name, f'risk_at_{share}']:.1%}" for share in _COVERAGES[::-1])
            rows.append([group, name, f"{own.groupby('case')['error_rate'].max().mean():.1%}", *at])
    return markdown(
        rows, ["Share that is false", "Score", "Of all", "Of the best 90%", "Of the best 80%"]
    )


def gains_figure(table: pd.DataFrame, groups: list[str]) -> Figure:
    """A panel for each group, with each score's gain over PAPSP and its 95% interval."""
    found = pooled_gains(table).reset_index()
    found = found[found["group"].isin(groups)].rename(columns={"gain": "value"})
    kinds = table.drop_duplicates("method")[["method", "kind", "memory"]]
    found = found.assign(ci_low=found["low"], ci_high=found["high"]).merge(kinds)
    names = list(found["method"].unique())
    figure, grid = style.panels(len(groups), 0.7 + 0.21 * len(names), 2, 0.2)
    for number, (axes, group) in enumerate(zip(grid, groups, strict=True)):
        axes.axvline(0, color=style.BLACK, linewidth=1)
        own = found[found["group"] == group]
        figures.points(axes, own, "method", style.looks(found), order=names, legend=False)
        style.name_rows(axes, ["" if number % 2 else name for name in names])
        axes.set(xlabel="Gain over PAPSP (%)", xlim=(-80, 80))
        axes.set_title(group, weight="bold")
    return figure
