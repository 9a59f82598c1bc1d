"""One image of a classification set, followed through every step of the method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.benchmarks import class_prompts, load_benchmark
from mapapsp_core.experiments.memories import load_memory
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry, NotComputedError
from mapapsp_core.method.scores import Floats, direct_scores, memory_scores
from mapapsp_core.method.vectors import Vectors


@dataclass(frozen=True)
class Example:
    """The arrays that the method starts from, and the library's scores to check against."""

    dataset: str
    image_id: str
    image: Vectors  # (d,)
    prompts: Vectors  # (c, d)
    class_names: np.ndarray  # (c,)
    true_class: int
    memory_images: Vectors  # (m, d)
    memory_classes: np.ndarray  # (m,)
    memory_ids: np.ndarray  # (m,)
    scores: "pd.Series[float]"  # by method
    share_below: "pd.Series[float]"  # by method: the share of validation images that score lower


def most_confident_error(work: Workspace) -> Example:
    """The validation image that the classifier gets wrong with the highest PAPSP score."""
    settings, spec = work.settings, _first_classification_set(work)
    dataset = spec.name
    benchmark = load_benchmark(work, dataset, role="validation")
    found = load_memory(work, benchmark, "in_domain")
    predictions, k = benchmark.predictions, settings.k_for(spec.task)
    by_method: dict[str, Floats] = direct_scores(predictions, settings.temperature)
    by_method |= memory_scores(predictions, found.memory, k, settings.temperature, search="image")
    scores = pd.DataFrame(by_method)
    row = int(np.lexsort((scores["papsp"], benchmark.items["zero_one"]))[-1])
    return Example(
        dataset=dataset,
        image_id=benchmark.items["image_id"][row],
        image=predictions.images[row],
        prompts=predictions.candidates,
        class_names=class_prompts(work, spec).rows["name"].to_numpy(),
        true_class=int(benchmark.items["label"][row]),
        memory_images=found.images[found.entries["image"].to_numpy()],
        memory_classes=found.entries["label"].to_numpy(),
        memory_ids=found.entries["image_id"].to_numpy(),
        scores=scores.iloc[row],
        share_below=(scores < scores.iloc[row]).mean(),
    )


def _first_classification_set(work: Workspace) -> DatasetSpec:
    for spec in work.evaluated:
        if spec.task == "classification" and work.store.path(Entry(spec.name, "images")).exists():
            return spec
    raise NotComputedError("the worked example needs the features of a classification data set")
