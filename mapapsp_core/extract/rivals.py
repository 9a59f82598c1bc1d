"""Plan the rivals for false captions that need a model: a captioner's own odds, and a detector."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mapapsp_core.data.images import open_image
from mapapsp_core.extract.baselines import Answer
from mapapsp_core.extract.plans import ReadDataset
from mapapsp_core.extract.runs import ModelPlan, model_plan
from mapapsp_core.store.folder import detections_entry, likelihood_entry
from mapapsp_core.store.manifests import ModelSpec


def plan_rivals(source: ReadDataset) -> Iterator[ModelPlan]:
    """Those that the data set's manifest asks for."""
    if source.spec.detector:
        yield _plan_detections(source)
    for name, predictor in source.spec.predictors.items():
        if predictor.likelihood:
            yield _plan_likelihood(source, name, source.profile.model(str(predictor.model)))


def _plan_detections(source: ReadDataset) -> ModelPlan:
    model, pools = source.profile.model(str(source.spec.detector)), source.spec.pools
    judged = (source.data.pools.get(name, []) for name in pools if pools[name].loss == "chair")
    pooled = {one.image_id for pool in judged for one in pool}
    pictures = [p for p in source.pictures("test") if p.id in pooled or not pools]
    entry = detections_entry(source.profile, source.spec)
    return model_plan(source, entry, [p.id for p in pictures], pictures, model, _detect)


def _detect(detector: Any, paths: list[Path]) -> pd.DataFrame:
    """A column for each object, with the confidence of its best detection."""
    found = (pd.DataFrame(detector.detect(open_image(path))) for path in paths)
    best = pd.DataFrame([own.groupby("name")["confidence"].max() for own in found])
    every = best.reindex(columns=sorted(set(detector.names.values()))).fillna(0)
    return every.round(3).astype(np.float32).reset_index(drop=True)


def _plan_likelihood(source: ReadDataset, name: str, model: ModelSpec) -> ModelPlan:
    count = source.spec.predictors[name].likelihood
    paths = {picture.id: picture.path for picture in source.data.pictures}
    captions = dict(islice(source.captions_of(name).items(), count))
    entry = likelihood_entry(source.profile, source.spec.name, name)
    answers = [Answer(paths[image], text) for image, text in captions.items()]
    return model_plan(source, entry, [*captions], answers, model, _likelihood)


def _likelihood(vlm: Any, answers: list[Answer]) -> pd.DataFrame:
    each = vlm.log_probabilities([(vlm.look(open_image(a.image)), a.text) for a in answers])
    return pd.DataFrame({"total": map(sum, each), "tokens": map(len, each)})
