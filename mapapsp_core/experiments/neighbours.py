"""Table C.1: how many neighbours to average."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_PAPSP, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import CONTRASTIVE, PAPSP, Arm, Trial, run_trial
from mapapsp_core.experiments.workspace import Workspace

PAPER_KS, PAPER_K = (1, 5, 15, 20), 15  # those that it tries, and the one that it prefers


def table_c1(work: Workspace) -> pd.DataFrame:
    """MA-PAPSP at each K, and the gain of the paper's K over a single neighbour."""
    settings = work.settings
    swept = [
        Arm("ma_papsp", memory, K=k) for memory in settings.memory for k in sorted(settings.Ks)
    ]
    scored = (run_trial(work, Trial(s, [PAPSP, CONTRASTIVE, *swept])) for s in work.evaluated)
    baselines = {**OVER_PAPSP, "gain_over_nearest": _single_neighbour}
    return beside_the_paper(work, "table_c1", compare(measure(work, "table_c1", scored), baselines))


def _single_neighbour(arm: Arm) -> Arm | None:
    return replace(arm, K=1) if arm.K == PAPER_K else None
