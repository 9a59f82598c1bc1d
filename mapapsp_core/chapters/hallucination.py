"""The grounded score's rivals on false captions."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mapapsp_core.method.fused import Fused
from mapapsp_core.method.grounded import Grounded, least_of_each
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import AnyScore, Floats, Papsp, cosines
from mapapsp_core.method.words import listed
from mapapsp_core.store.folder import (
    NotComputedError,
    claims_entry,
    detections_entry,
    likelihood_entry,
)
from mapapsp_core.study.benchmarks import About, Benchmark, benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.sentences import sentence_rows
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_LEAST_CONFIDENCE = 1e-3
_SEEN = "vinvl", "show_and_tell"  # their validation captions helped to choose the recipe


def least_sentence(items: Items) -> Floats:
    """The cosine of the sentence that fits its image least."""
    each = items.by_sentence()
    return least_of_each(cosines(items.images[each.item], each.vectors[:, None])[:, 0], each.item)


def fewest_words(items: Items) -> Floats:
    """A shorter caption is trusted more. It never looks at the image."""
    sentences = items.by_sentence()
    return np.asarray(-np.bincount(sentences.item, sentences.words), np.float64)


def cosine_less_things(weight: float, items: Items) -> Floats:
    """PAPSP, less `weight` for each thing that the caption names."""
    return np.asarray(Papsp()(items) - weight * np.array([*map(len, items.nouns)]))


def with_memory(weight: float, items: Items) -> Floats:
    """Our score, plus a multiple of what the default memory adds to the cosine in `fused`."""
    return Grounded()(items) + weight * (Fused("default")(items) - Papsp()(items))


def own_odds(benchmark: Benchmark) -> tuple[Floats, About]:
    """The captioner's own log-probability of its caption."""
    entry = likelihood_entry(benchmark.work.profile, benchmark.spec.name, benchmark.predictor)
    return benchmark.stored(entry, "total"), {"kind": "own_odds"}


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


def captioners(settings: Settings) -> tuple[list[str], list[str]]:
    """Those of COCO whose claims the store has: the unseen ones, and the seen."""
    work = Workspace(settings)
    names = work.profile.dataset("coco").predictors
    every = [n for n in names if work.store.path(claims_entry(work.profile, "coco", n)).exists()]
    return [name for name in every if name not in _SEEN], [name for name in every if name in _SEEN]


def require_data(settings: Settings) -> None:
    """The chapter is for the sample's data sets."""
    if not {"coco", "coco_truth", "flickr8k"} <= Workspace(settings).profile.datasets.keys():
        raise NotComputedError("the profile lacks `coco_truth`, which holds the long captions")
    benchmark("coco_truth", settings=settings).claims()
