"""Table 6: the proxy and the contrastive step, each on and off."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_CONTRASTIVE, OVER_PAPSP, compare, measure
from mapapsp_core.experiments.main_results import score_all
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import Arm
from mapapsp_core.experiments.workspace import Workspace


def table_6(work: Workspace) -> pd.DataFrame:
    """The four scores, with what each step gains alone and on top of the other."""
    baselines = {**OVER_PAPSP, **OVER_CONTRASTIVE, "gain_over_proxy": _without_contrastive}
    cells = compare(measure(work, "table_6", score_all(work)), baselines)
    return beside_the_paper(work, "table_6", cells)


def _without_contrastive(arm: Arm) -> Arm:
    return replace(arm, method="proxy")
