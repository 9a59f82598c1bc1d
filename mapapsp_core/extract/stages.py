"""The order in which a store is filled. Each stage reads the tables of those before it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from mapapsp_core.extract.answers import plan_claims, plan_words
from mapapsp_core.extract.consensus import plan_consensus
from mapapsp_core.extract.job import FeatureJob, ModelJob
from mapapsp_core.extract.plans import ReadDataset, plan_tables
from mapapsp_core.extract.rivals import plan_rivals
from mapapsp_core.extract.runs import (
    plan_baselines,
    plan_predictors,
    plan_prototypes,
    plan_rewriting,
)

T = TypeVar("T")


def fill(
    sources: Sequence[ReadDataset], encoder: FeatureJob, models: ModelJob, baselines: bool
) -> int:
    """Make every table of `sources`, and return how many there are."""

    def planned(stage: Callable[[ReadDataset], Iterator[T]]) -> list[T]:
        return [plan for source in sources for plan in stage(source)]

    models.run(predictors := planned(plan_predictors))
    models.run(rewriting := planned(plan_rewriting))
    models.zoo.keep_only([])
    encoder.run(embedded := planned(plan_tables) + planned(plan_words))
    encoder.run(claims := planned(partial(plan_claims, like=encoder.embedder)))
    encoder.embedder.loaded.clear()  # which frees its memory for other models
    encoder.run(terms := planned(plan_consensus))
    stages = (plan_prototypes, plan_baselines, plan_rivals) if baselines else ()
    models.run(judged := [plan for stage in stages for plan in planned(stage)])
    return len([*predictors, *rewriting, *embedded, *claims, *terms, *judged])
