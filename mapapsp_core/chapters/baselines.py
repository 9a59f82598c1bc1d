"""Tables B.1 to B.3: other ways to select, on the same items as ours."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import AnyScore, Contrastive, Floats, Margin, Papsp
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import baseline_label, method_label
from mapapsp_core.store.folder import NotComputedError, baseline_entry
from mapapsp_core.store.manifests import choose
from mapapsp_core.study.benchmarks import About, Benchmark, Control, load_benchmark, marked
from mapapsp_core.study.views import Results, record
from mapapsp_core.study.workspace import Workspace

_TABLES = {
    "table_b1": ("lyp", "recoverr"),
    "table_b2": ("geneval", "aesthetics", "vqascore", "seetrue"),
    "table_b3": ("lvlm_judge",),
}
_FOLDS, _COMPONENTS = 5, 16
_NO_PEERS = "a selector trained on a frozen predictor's held-out errors replaces LYP's peers"


def stored_baseline(name: str, benchmark: Benchmark) -> tuple[Floats, About]:
    """One of the profile's baselines, whose scores `mapapsp features` has stored."""
    if np.isnan(scores := _stored(benchmark, name)).any():
        raise NotComputedError("the baseline's stored scores are for other predictions")
    stand_in = benchmark.work.profile.baselines[name].stand_in
    return scores, {"note": (stand_in,) if stand_in else ()}


def trained_selector(benchmark: Benchmark) -> tuple[Floats, About]:
    """The log-odds of being right, from a logistic regression that never saw the item's group.

    As in LYP, it reads the image's and the answer's features and the answer's probability. It
    learns from the other folds of the evaluated part, and from the validation part.
    """
    same = benchmark.work, benchmark.spec, benchmark.predictor
    parts = [load_benchmark(*same)]
    if benchmark.work.settings.part == "test":
        with suppress(NotComputedError):
            parts.append(load_benchmark(*same, part="validation"))
    features = np.concatenate([*map(_features, parts)])
    right = 1 - np.concatenate([part.losses() for part in parts])
    groups = pd.concat([part.rows["group"] for part in parts]).to_numpy()
    asked, scores = _features(benchmark), np.zeros(len(benchmark.rows))
    folds = GroupKFold(min(_FOLDS, len(set(groups))))
    for train, held_out in folds.split(features, None, groups):
        rows = benchmark.rows["group"].isin(groups[held_out]).to_numpy()
        if rows.any() and len(set(right[train])) > 1:
            scores[rows] = _fit(features[train], right[train]).decision_function(asked[rows])
    return scores, {"note": (_NO_PEERS,)}


def rivals(work: Workspace) -> dict[str, Control]:
    """The paper's rivals that were asked for: the profile's stored ones, and a trained selector."""
    found = {}
    for name in _asked_for(work):
        if spec := work.profile.baselines.get(name):
            title = baseline_label(work.profile, name)
            found[title] = marked(stored_baseline, name, kind=spec.method, **spec.setting)
        elif name == "lyp":
            found[method_label(name)] = marked(trained_selector, kind=name)
    return found


def plain_rivals(work: Workspace) -> dict[str, AnyScore]:
    """The margin and a score that knows nothing, if they were asked for."""

    def random(items: Items) -> Floats:
        return np.random.default_rng(work.settings.seed).random(len(items))

    random.kind = "random"  # type: ignore[attr-defined]
    known: dict[str, AnyScore] = {"margin": Margin(), "random": random}
    return {name.capitalize(): known[name] for name in _asked_for(work) if name in known}


def judged_items(benchmark: Benchmark) -> Benchmark:
    """The answers that the stored baselines have scored, or all if they have scored none."""
    work = benchmark.work
    if predictor := work.profile.judged_predictors.get(benchmark.spec.name):
        benchmark = load_benchmark(work, benchmark.spec, predictor)
    for name in (name for name in _asked_for(work) if name in work.profile.baselines):
        with suppress(NotComputedError):
            if (is_judged := ~np.isnan(_stored(benchmark, name))).any():
                return benchmark.subset(is_judged)
    return benchmark


def beside(table: str, result: Results, work: Workspace) -> HtmlTable:
    """Save and show one of the paper's tables, with its baselines and our scores."""
    own = result.where(kind=[*_TABLES[table], "papsp", "ma_papsp", "oracle"])
    return record(table, work.settings, own).beside_paper()


def _asked_for(work: Workspace) -> list[str]:
    known = {name: name for name in (*work.profile.baselines, "lyp", "margin", "random")}
    return [choose(known, name, "baseline") for name in work.settings.baselines or known]


def _stored(benchmark: Benchmark, baseline: str) -> Floats:
    """NaN for an item that was not judged, or for which the encoder then chose another answer."""
    work, name = benchmark.work, benchmark.spec.name
    if name not in work.profile.judged:
        raise NotComputedError("add the data set to the profile's `judged`, and run `features`")
    rows = work.table(baseline_entry(work.profile, name, baseline)).rows
    keys = list(rows.columns.drop("score"))
    return np.asarray(benchmark.rows[keys].merge(rows, how="left")["score"], np.float64)


def _features(benchmark: Benchmark) -> Floats:
    items, contrastive = benchmark.items, Contrastive(benchmark.work.settings.temperature)
    return np.column_stack([Papsp()(items), contrastive(items), items.images, items.texts])


def _fit(features: Floats, right: Floats) -> Any:
    # A few hundred errors cannot fit 1,536 weights, so the vectors are cut to a few directions.
    few = PCA(min(_COMPONENTS, len(features) - 1), svd_solver="randomized", random_state=0)
    columns = make_column_transformer(("passthrough", [0, 1]), (few, slice(2, None)))
    return make_pipeline(columns, StandardScaler(), LogisticRegression()).fit(features, right)
