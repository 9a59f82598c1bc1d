"""Table B.7: rejecting images of classes that the classifier does not know."""

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_CONTRASTIVE, OVER_PAPSP, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.trials import Trial, run_trial, usual_arms
from mapapsp_core.experiments.workspace import Workspace


def table_b7(work: Workspace) -> pd.DataFrame:
    """AURC with some classes held out, averaged over random choices of them."""
    arms, share = usual_arms(work.settings), work.settings.held_out
    trials = [Trial(spec, arms, held_out=share) for spec in work.of_task("classification")]
    columns = measure(work, "table_b7", (run_trial(work, trial) for trial in trials))
    return beside_the_paper(work, "table_b7", compare(columns, {**OVER_PAPSP, **OVER_CONTRASTIVE}))
