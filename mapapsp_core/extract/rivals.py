"""Plan the rivals for false captions that need a model: a captioner's own odds, and a detector."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from mapapsp_core.data.images import open_image
from mapapsp_core.extract.baselines import Answer
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.extract.plans import ReadDataset
from mapapsp_core.extract.runs import ModelPlan, keyed
from mapapsp_core.store.folder import detections_entry, likelihood_entry
from mapapsp_core.store.manifests import ModelSpec
from mapapsp_core.store.tables import Table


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
    return ModelPlan(
        detections_entry(source.profile, source.spec),
        pd.DataFrame({"image_id": [picture.id for picture in pictures]}),
        *keyed(source, pictures),
        models=[model],
        compute=partial(_detect, model),
    )


def _detect(model: ModelSpec, zoo: Zoo, paths: list[Path]) -> Table:
    """A column for each object, with the confidence of its best detection."""
    detector = zoo.get(model)
    found = (pd.DataFrame(detector.detect(open_image(path))) for path in paths)
    best = pd.DataFrame([own.groupby("name")["confidence"].max() for own in found])
    every = best.reindex(columns=sorted(set(detector.names.values()))).fillna(0)
    return Table(every.round(3).astype(np.float32).reset_index(drop=True), {}, {})


def _plan_likelihood(source: ReadDataset, name: str, model: ModelSpec) -> ModelPlan:
    count = source.spec.predictors[name].likelihood
    paths = {picture.id: picture.path for picture in source.data.pictures}
    captions = dict(islice(source.captions_of(name).items(), count))
    return ModelPlan(
        likelihood_entry(source.profile, source.spec.name, name),
        pd.DataFrame({"image_id": list(captions)}),
        *keyed(source, [Answer(paths[image], text) for image, text in captions.items()]),
        models=[model],
        compute=partial(_likelihood, model),
    )


def _likelihood(model: ModelSpec, zoo: Zoo, answers: list[Answer]) -> Table:
    vlm = zoo.get(model)
    each = vlm.log_probabilities([(vlm.look(open_image(a.image)), a.text) for a in answers])
    return Table(pd.DataFrame({"total": map(sum, each), "tokens": map(len, each)}), {}, {})
