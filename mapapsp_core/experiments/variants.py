"""Table C.3: the four variants of Table 1, under both readings of the similarity in Eq. 5."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.comparison import OVER_PAPSP, compare, measure
from mapapsp_core.experiments.memories import memory_sources, usual_search
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import CONTRASTIVE, PAPSP, Arm, Trial, run_trial
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.scores import VARIANTS

SIDES: tuple[Modality, ...] = ("text", "image")


def table_c3(work: Workspace) -> pd.DataFrame:
    """Every variant on the same entries: those with an image, if the memory has any."""
    scored = (run_trial(work, _trial(work, spec)) for spec in work.evaluated)
    baselines = {**OVER_PAPSP, "gain_over_i2tr": _default_variant, "gain_over_text": _by_caption}
    return beside_the_paper(work, "table_c3", compare(measure(work, "table_c3", scored), baselines))


def _trial(work: Workspace, spec: DatasetSpec) -> Trial:
    arms = [PAPSP, CONTRASTIVE]
    for memory in work.settings.memory:
        usual_side = None
        with suppress(NotComputedError):  # the trial will note why
            usual_side = usual_search(memory_sources(work, spec, memory))
        paired = Arm("ma_papsp", memory, with_images=True)
        arms += [
            replace(paired, variant=variant, search=side, usual=side == usual_side)
            for side in SIDES
            for variant in VARIANTS
        ]
    return Trial(spec, arms)


def _default_variant(arm: Arm) -> Arm | None:
    return replace(arm, variant="i2tr") if arm.usual else None


def _by_caption(arm: Arm) -> Arm | None:
    return replace(arm, search="text") if arm.variant == "i2tr" else None
