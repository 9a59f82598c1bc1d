"""Table C.1: how many neighbours to average."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.comparison import OVER_PAPSP, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.trials import CONTRASTIVE, PAPSP, Arm, Trial, run_trial
from mapapsp_core.experiments.workspace import Workspace

PAPER_KS = (1, 5, 15, 20)


def table_c1(work: Workspace) -> pd.DataFrame:
    """MA-PAPSP at each K, and the gain of the usual K over a single neighbour."""
    scored = (run_trial(work, _trial(work.settings, spec)) for spec in work.evaluated)
    baselines = {**OVER_PAPSP, "gain_over_nearest": _single_neighbour}
    return beside_the_paper(work, "table_c1", compare(measure(work, "table_c1", scored), baselines))


def _trial(settings: Settings, spec: DatasetSpec) -> Trial:
    usual = settings.k_for(spec.task)
    ks = sorted({1, usual, *settings.Ks})
    arms = [Arm("ma_papsp", name, K=k, usual=k == usual) for name in settings.memory for k in ks]
    return Trial(spec, [PAPSP, CONTRASTIVE, *arms])


def _single_neighbour(arm: Arm) -> Arm | None:
    return replace(arm, K=1) if arm.usual else None
