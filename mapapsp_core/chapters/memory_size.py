"""Table C.2: how the result depends on the size of the memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mapapsp_core.method.naming import memory_label
from mapapsp_core.report.findings import values
from mapapsp_core.report.html import Cell, Cells, HtmlTable
from mapapsp_core.report.labels import minus
from mapapsp_core.report.pooling import gains, measured
from mapapsp_core.selective.bootstrap import weighted_sum
from mapapsp_core.study import results
from mapapsp_core.study.benchmarks import Control, marked
from mapapsp_core.study.comparison import Case, Comparison
from mapapsp_core.study.paper import PAPER_MEMORY_SIZE
from mapapsp_core.study.sizes import at_size, stored_sizes
from mapapsp_core.study.workspace import Workspace

_PAPER_SMALLEST_SHARE = 0.2


def large_sizes(work: Workspace) -> dict[str, Control]:
    """MA-PAPSP at every size at which the store's large memories were scored."""
    found = {}
    for memory in work.settings.small_memories:
        sizes = {n for spec in work.evaluated for n in stored_sizes(work, spec.name, memory)[1]}
        for size in sorted(sizes):
            columns = {"kind": "ma_papsp", "memory": memory, "entries": size, "reach": "large"}
            name = f"MA-PAPSP, {memory_label(memory)}, {size:,} entries"
            found[name] = marked(at_size, memory, size, **columns)
    return found


def over_a_fifth(result: Comparison) -> Comparison:
    """Each whole memory against a fifth of it, as in the paper."""

    def fifth(case: Case, name: str) -> list[str]:
        sizes = _sizes(case, case.rows[name]["memory"])
        if sizes.empty or name != sizes.index[-1]:
            return []
        is_a_fifth = np.isclose(sizes, _PAPER_SMALLEST_SHARE * sizes[name], rtol=0, atol=1)
        return list(sizes.index[is_a_fifth][:1])

    return replace(result, rivals=fifth, called="gain_over_fifth")


def slopes(result: Comparison) -> pd.DataFrame:
    """For each memory, the least-squares slope of AURC on the doublings of its size."""
    return results.to_frame(row for case in result.cases for row in _slopes(case))


def slope_table(table: pd.DataFrame) -> HtmlTable:
    """For each memory and data set, the slope and the size from which MA-PAPSP leads PAPSP."""
    sections: dict[str, list[Cells]] = {}
    for slope in results.select(table, metric="aurc_per_doubling").to_dict("records"):
        same = {name: slope[name] for name in ("case", "kind", "memory")}
        own = results.select(gains(table), metric="gain", **same).sort_values("entries")
        is_large = own["reach"] == "large"
        own = own[is_large] if is_large.any() else own  # as for the slope
        sizes = own["entries"].to_numpy(int)
        first = overtaking_size(sizes, own["value"].to_numpy())
        interval = minus(f"{slope['ci_low']:+.4f} to {slope['ci_high']:+.4f}")
        row: Cells = [
            slope["case"],
            f"{sizes[0]:,} to {sizes[-1]:,}",
            Cell(minus(f"{slope['value']:+.4f}"), interval),
            "not reached" if first is None else f"{first:,}",
        ]
        sections.setdefault(memory_label(slope["memory"]).capitalize(), []).append(row)
    header = ["Data set", "Entries", "AURC per doubling", "Ahead of PAPSP from"]
    return HtmlTable("The effect of size, with 95% intervals.", header, sections)


def overtaking_size(sizes: np.ndarray, percents: np.ndarray) -> int | None:
    """The least of the rising `sizes` from which every gain is positive."""
    ahead_from_here = np.logical_and.accumulate(percents[::-1] > 0)[::-1]
    return int(sizes[ahead_from_here][0]) if ahead_from_here.any() else None


def reach(table: pd.DataFrame) -> str:
    """How far the paper's generic memory lies beyond the sizes that were measured."""
    generic = results.select(measured(table), kind="ma_papsp", memory="out_of_domain")
    if (found := results.select(generic, metric="aurc_per_doubling")).empty:
        return "The generic memory was not measured at two sizes in this build."
    largest = generic["entries"].max()
    return (
        f"Our generic memory holds {largest:,.0f} captions, and the paper's {PAPER_MEMORY_SIZE:,} "
        f"lie {np.log2(PAPER_MEMORY_SIZE / largest):.1f} doublings beyond that. Over the "
        f"{np.log2(largest / generic['entries'].min()):.1f} doublings that we measure, AURC "
        f"clearly falls with size in {(found['ci_high'] < 0).sum()} of {len(found)} comparisons, "
        f"and rises in {(found['ci_low'] > 0).sum()}."
    )


def extended(table: pd.DataFrame) -> pd.DataFrame:
    """For each case of the generic memory: its AURC, that at the paper's size, and PAPSP's."""
    found = []
    own = results.select(table, metric="aurc_per_doubling", memory="out_of_domain")
    for slope in own.to_dict("records"):
        case, doublings = slope["case"], np.log2(PAPER_MEMORY_SIZE / slope["entries"])
        now = values(table, "aurc", case=case, method=slope["method"]).max()
        papsp = values(table, "aurc", case=case, kind="papsp").max()
        found.append([slope["task"], case, now, max(0.0, now + doublings * slope["value"]), papsp])
    return pd.DataFrame(found, columns=["task", "Data set", "Measured", "Extended", "PAPSP"])


def _sizes(case: Case, memory: str) -> "pd.Series[int]":
    """By score, the rising sizes of a memory: of the large one, if that was measured."""
    rows = [case.rows[name] for name in case.draws]
    swept = [row for row in rows if (row["kind"], row["memory"]) == ("ma_papsp", memory)]
    large = [row for row in swept if row["reach"] == "large"]
    sizes = {row["method"]: row["entries"] for row in large or swept if "entries" in row}
    return pd.Series(sizes, dtype=int).sort_values(kind="stable")


def _slopes(case: Case) -> Iterator[results.Row]:
    for memory in dict.fromkeys(row["memory"] for row in case.rows.values()):
        if (sizes := _sizes(case, memory)).nunique() > 1:
            doublings = np.log2(sizes.to_numpy())
            doublings -= doublings.mean()
            slope = weighted_sum(
                [*map(case.area, sizes.index)], doublings / (doublings @ doublings)
            )
            yield results.estimated(case.rows[sizes.index[-1]], "aurc_per_doubling", slope)
