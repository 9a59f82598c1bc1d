"""Table 3: which memory to use."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_PAPSP, Baselines, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import CONTRASTIVE, PAPSP, Arm, Trial, run_trial
from mapapsp_core.experiments.workspace import Workspace

_BASELINES: Baselines = {
    **OVER_PAPSP,
    "gain_over_mismatched": lambda arm: replace(arm, memory="mismatched"),
    "gain_over_generic": lambda arm: replace(arm, memory="out_of_domain"),
    "gain_over_in_domain": lambda arm: replace(arm, memory="in_domain"),
}


def table_3(work: Workspace) -> pd.DataFrame:
    """MA-PAPSP with each retrieval set, against PAPSP and against the other sets."""
    arms = [PAPSP, CONTRASTIVE, *(Arm("ma_papsp", name) for name in work.settings.retrieval_sets)]
    scored = (run_trial(work, Trial(spec, arms)) for spec in work.evaluated)
    return beside_the_paper(work, "table_3", compare(measure(work, "table_3", scored), _BASELINES))
