"""TrustVLM's stored term, from a miniature data set and a stand-in backbone."""

from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from mapapsp_core import benchmark
from mapapsp_core.chapters.fused import trustvlm, trustvlm_with_dinov2
from mapapsp_core.extract.job import ModelJob
from mapapsp_core.extract.runs import plan_prototypes
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.method.scores import Contrastive
from mapapsp_core.store.manifests import load_profile
from tests import miniature


def test_trustvlm_adds_the_cosine_with_the_answers_mean_image(mini):
    file, encoder = mini.parent / "pets.yaml", miniature.HashEncoder()
    predictors = {"dino": {"title": "DINO", "model": "dinov2_small"}}
    miniature.write(file, yaml.safe_load(file.read_text()) | {"predictors": predictors})
    store = miniature.fill_store(mini, encoder)
    source = survey_data(load_profile(mini), mini.parent / "data").source("pets", store)
    backbone = SimpleNamespace(embed=lambda images, averaged: encoder.embed_images(images))
    zoo = SimpleNamespace(get=lambda _: backbone, keep_only=lambda _: None)
    ModelJob(store, zoo).run(list(plan_prototypes(source)))

    pets = benchmark("pets", profile=str(mini))
    memory, items = pets.memory("in_domain"), pets.items
    shots, labels = memory.memory.pairs()[1], memory.entries["label"]
    means = np.stack([shots[labels == label].mean(axis=0) for label in items.chosen])
    near = np.vecdot(items.images, means) / np.linalg.norm(means, axis=1)
    softmax = 1 / (1 + np.exp(-Contrastive()(items)))
    for score, weight in (trustvlm_with_dinov2, 0.1), (trustvlm, 3):
        assert score(pets)[0] == pytest.approx(softmax + weight * near, abs=1e-3)
