"""Table 2: PAPSP against MA-PAPSP on every data set."""

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_CONTRASTIVE, OVER_PAPSP, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import PAPSP, Scored, Trial, run_trial, usual_arms
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import NotComputedError


def score_all(work: Workspace) -> list[Scored]:
    """All four scores on each of the profile's data sets."""
    arms = usual_arms(work.settings, ("proxy", "ma_papsp"))
    scored = [run_trial(work, Trial(spec, arms)) for spec in work.evaluated]
    if not any(one.draws for one in scored):
        raise NotComputedError(scored[0].notes[PAPSP][0])
    return scored


def table_2(work: Workspace, scored: list[Scored]) -> pd.DataFrame:
    """AURC and paired gains with intervals, beside the paper's values."""
    cells = compare(measure(work, "table_2", scored), {**OVER_PAPSP, **OVER_CONTRASTIVE})
    return beside_the_paper(work, "table_2", cells)
