"""Table C.2: how the result depends on the size of the memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mapapsp_core.experiments.comparison import OVER_PAPSP, Column, compare, filled, measure
from mapapsp_core.experiments.paper import beside_the_paper
from mapapsp_core.experiments.results import Cell, parse_setting
from mapapsp_core.experiments.trials import CONTRASTIVE, PAPSP, Arm, Trial, run_trial
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.selective.bootstrap import weighted_sum

PAPER_SMALLEST_SHARE = 0.2


def table_c2(work: Workspace) -> pd.DataFrame:
    """MA-PAPSP on random shares of each memory, and its change in AURC for each doubling."""
    memories, shares = work.settings.memory, sorted(work.settings.shares)
    swept = [Arm("ma_papsp", memory, share=share) for memory in memories for share in shares]
    scored = (run_trial(work, Trial(s, [PAPSP, CONTRASTIVE, *swept])) for s in work.evaluated)
    columns = measure(work, "table_c2", scored)
    cells = compare(columns, {**OVER_PAPSP, "gain_over_fifth": _papers_smallest})
    cells += [cell for column in columns for name in memories for cell in _slope(column, name)]
    return beside_the_paper(work, "table_c2", cells)


def _papers_smallest(arm: Arm) -> Arm | None:
    return replace(arm, share=PAPER_SMALLEST_SHARE) if arm.share == 1 else None


def _slope(column: Column, memory: str) -> Iterator[Cell]:
    """The least-squares slope of AURC on log2 of the entries, if two sizes were measured."""
    arms = [arm for arm in column.draws if arm.memory == memory]
    sizes = [int(parse_setting(column.cells[arm].setting)["entries"]) for arm in arms]
    if len(set(sizes)) > 1:
        doublings = np.log2(sizes) - np.log2(sizes).mean()
        slope = weighted_sum(
            [column.estimate(a) for a in arms], doublings / (doublings @ doublings)
        )
        yield filled(column.cells[arms[-1]], "aurc_per_doubling", slope)
