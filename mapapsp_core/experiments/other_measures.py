"""Table B.6 and Figure C.1: the main comparison under AUGRC, and at other thresholds beta."""

import pandas as pd

from mapapsp_core.experiments.benchmarks import Loss
from mapapsp_core.experiments.comparison import OVER_PAPSP, compare, measure
from mapapsp_core.experiments.paper import beside_the_paper, printed
from mapapsp_core.experiments.results import to_frame
from mapapsp_core.experiments.trials import PAPSP, Scored, Trial, run_trial, usual_arms
from mapapsp_core.experiments.workspace import Workspace


def table_b6(work: Workspace) -> pd.DataFrame:
    """AUGRC and its paired gains, with those in AURC. The paper's AURC block repeats Table 2."""
    scored = [run_trial(work, Trial(spec, usual_arms(work.settings))) for spec in work.evaluated]
    cells = compare(measure(work, "table_b6", scored, metric="augrc"), OVER_PAPSP)
    cells += compare(measure(work, "table_b6", scored), {"gain_in_aurc": lambda arm: PAPSP})
    return beside_the_paper(work, "table_b6", cells, printed("table_b6").query("metric == 'augrc'"))


def score_captions(work: Workspace) -> list[Scored]:
    """The captioning sets, with a loss for each CIDEr threshold."""
    losses = [Loss("cider", beta) for beta in sorted(work.settings.betas)]
    arms = usual_arms(work.settings)
    return [run_trial(work, Trial(spec, arms, losses)) for spec in work.of_task("captioning")]


def figure_c1(work: Workspace, scored: list[Scored]) -> pd.DataFrame:
    """The areas under Figure C.1's curves, and their paired gains."""
    return to_frame(compare(measure(work, "figure_c1", scored), OVER_PAPSP))
