"""The paper's baselines that look at an image, behind one interface.

A method takes claims and its models, and gives each claim a score: higher is more confident.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from mapapsp_core.extract.baselines import image_only, objects, questions, recoverr
from mapapsp_core.extract.baselines.tools import Answer, Tools
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.store.manifests import ModelSpec, choose

__all__ = ["METHODS", "Answer", "score_claims"]

METHODS: dict[str, Callable[..., Sequence[float]]] = {
    "vqascore": questions.vqascore,
    "seetrue": questions.vq2,
    "lvlm_judge": questions.rating,
    "recoverr": recoverr.recoverr,
    "geneval": objects.geneval,
    "aesthetics": image_only.aesthetics,
}


def score_claims(
    method: str,
    claims: Sequence[Answer],
    zoo: Zoo,
    models: Mapping[str, ModelSpec],
    options: Mapping[str, Any],
) -> list[float]:
    """The score that a method of `METHODS` gives each claim."""
    judge = partial(choose(METHODS, method, "baseline"), tools=Tools(zoo, models), **options)
    for spec in models.values():
        zoo.get(spec)  # a smaller batch cannot help a model that does not fit
    return [float(score) for score in zoo.each(judge, claims)]
