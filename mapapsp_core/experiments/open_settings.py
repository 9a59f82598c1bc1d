"""Two settings that the paper does not give: the temperature and the class prompt."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.experiments.comparison import OVER_PAPSP, compare, measure
from mapapsp_core.experiments.results import to_frame
from mapapsp_core.experiments.trials import PAPSP, Arm, Trial, run_trial, usual_arms
from mapapsp_core.experiments.workspace import Workspace


def temperature_sweep(work: Workspace) -> pd.DataFrame:
    """The two contrastive scores at each temperature, against PAPSP and the usual temperature."""
    usual = work.settings.temperature
    values = sorted({usual, *work.settings.temperatures})
    contrasted = [arm for arm in usual_arms(work.settings) if arm != PAPSP]
    arms = [PAPSP, *(replace(arm, temperature=value) for arm in contrasted for value in values)]

    def at_usual(arm: Arm) -> Arm:
        return replace(arm, temperature=usual)

    # With one alternative, the temperature cannot change the order of the scores.
    specs = [spec for spec in work.evaluated if spec.task != "matching"]
    columns = measure(work, "temperatures", (run_trial(work, Trial(s, arms)) for s in specs))
    return to_frame(compare(columns, {**OVER_PAPSP, "gain_over_usual": at_usual}))


def prompts(work: Workspace) -> pd.DataFrame:
    """Each classification set under each of its prompts, which change the predictions too."""
    scored = (
        run_trial(work, Trial(spec, usual_arms(work.settings), prompt=prompt))
        for spec in work.of_task("classification")
        for prompt in spec.prompts
    )
    return to_frame(compare(measure(work, "prompts", scored), OVER_PAPSP))
