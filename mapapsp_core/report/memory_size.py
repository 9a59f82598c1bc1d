"""Views of Table C.2's result file."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.experiments.paper import PAPER_MEMORY_SIZE
from mapapsp_core.experiments.results import setting_values
from mapapsp_core.report.html import Figure, HtmlTable, Row
from mapapsp_core.report.labels import column_label, memory_label, minus
from mapapsp_core.report.series import measured, method


def slope_table(table: pd.DataFrame, profile: Profile, memories: Sequence[str]) -> HtmlTable:
    """For each memory and data set, the slope and the size from which MA-PAPSP leads PAPSP."""
    sections: dict[str, list[Row]] = defaultdict(list)
    for memory in memories:
        one = method("ma_papsp", memory)
        for (dataset, loss), column in measured(table).groupby(["dataset", "loss"], sort=False):
            for slope in one.rows(column, "aurc_per_doubling").to_dict("records"):
                gains = one.rows(column, "gain")
                sizes = setting_values(gains, "entries").astype(int).to_numpy()
                interval = minus(f"{slope['ci_low']:+.4f} to {slope['ci_high']:+.4f}")
                first = overtaking_size(sizes, gains["value"].to_numpy())
                sections[memory_label(memory).capitalize()].append([
                    column_label(profile, str(dataset), str(loss)),
                    f"{sizes[0]:,} to {sizes[-1]:,}",
                    Figure(minus(f"{slope['value']:+.4f}"), interval),
                    "not reached" if first is None else f"{first:,}",
                ])  # fmt: skip
    header = ["Data set", "Entries", "AURC per doubling", "Ahead of PAPSP from"]
    return HtmlTable("The effect of size, with 95% intervals.", header, sections)


def overtaking_size(sizes: np.ndarray, gains: np.ndarray) -> int | None:
    """The least of the rising `sizes` from which every gain is positive."""
    ahead_from_here = np.logical_and.accumulate(gains[::-1] > 0)[::-1]
    return int(sizes[ahead_from_here][0]) if ahead_from_here.any() else None


def reach(table: pd.DataFrame) -> str:
    """How far the paper's generic memory lies beyond the sizes that were measured."""
    generic = method("ma_papsp", "out_of_domain")
    slopes = generic.rows(measured(table), "aurc_per_doubling")
    if slopes.empty:
        return "The generic memory was not measured at two sizes in this build."
    sizes = setting_values(generic.rows(measured(table), "aurc"), "entries").astype(int)
    return (
        f"With the generic memory, AURC falls with size in {(slopes['ci_high'] < 0).sum()} of "
        f"{len(slopes)} comparisons and rises in {(slopes['ci_low'] > 0).sum()}, going by each "
        f"slope's own 95% interval. Our sizes span {np.log2(sizes.max() / sizes.min()):.1f} "
        f"doublings. The paper's {PAPER_MEMORY_SIZE:,} entries lie another "
        f"{np.log2(PAPER_MEMORY_SIZE / sizes.max()):.1f} doublings beyond our largest."
    )
