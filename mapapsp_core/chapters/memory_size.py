"""Table C.2: how the result depends on the size of the memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mapapsp_core.method.naming import memory_label
from mapapsp_core.selective.bootstrap import weighted_sum
from mapapsp_core.study import results
from mapapsp_core.study.benchmarks import Control, marked
from mapapsp_core.study.comparison import Case, Comparison
from mapapsp_core.study.paper import PAPER_MEMORY_SIZE
from mapapsp_core.study.sizes import at_size, stored_sizes
from mapapsp_core.study.views import Results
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


def trends(table: Results) -> Results:
    """The slopes' rows, with what each line says. It is `extended` to the paper's memory."""
    found = []
    for slope in table.where(metric="aurc_per_doubling").frame.to_dict("records"):
        case = table.where(case=slope["case"]).measured()
        own = case.where(metric="gain", **{c: slope[c] for c in ("kind", "memory", "reach")})
        sizes, percents = own.frame.sort_values("entries")[["entries", "value"]].to_numpy(float).T
        first = overtaking_size(sizes, percents)
        area = case.values("aurc", method=slope["method"]).max()
        doublings = np.log2(PAPER_MEMORY_SIZE / slope["entries"])
        about = {
            "detail": memory_label(slope["memory"]),
            "smallest": sizes[0],
            "ahead": "not reached" if first is None else f"{first:,}",
            "area": area,
            "doublings": doublings,
            "extended": max(0.0, area + doublings * slope["value"]),
            "papsp": case.values("aurc", kind="papsp").max(),
        }
        found.append(slope | about)
    return Results(results.to_frame(found))


def overtaking_size(sizes: np.ndarray, percents: np.ndarray) -> int | None:
    """The least of the rising `sizes` from which every gain is positive."""
    ahead_from_here = np.logical_and.accumulate(percents[::-1] > 0)[::-1]
    return int(sizes[ahead_from_here][0]) if ahead_from_here.any() else None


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
