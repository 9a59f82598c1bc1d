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


def trends(result: Comparison) -> pd.DataFrame:
    """For each memory, the least-squares slope of AURC on the doublings of its size.

    `aurc_extended` follows that slope from the whole memory to the paper's size.
    """
    return results.to_frame(row for case in result.cases for row in _trends(case))


def _sizes(case: Case, memory: str) -> "pd.Series[int]":
    """By score, the rising sizes of a memory: of the large one, if that was measured."""
    rows = [case.rows[name] for name in case.draws]
    swept = [row for row in rows if (row["kind"], row["memory"]) == ("ma_papsp", memory)]
    large = [row for row in swept if row["reach"] == "large"]
    sizes = {row["method"]: row["entries"] for row in large or swept if "entries" in row}
    return pd.Series(sizes, dtype=int).sort_values(kind="stable")


def _trends(case: Case) -> Iterator[results.Row]:
    for memory in dict.fromkeys(row["memory"] for row in case.rows.values()):
        if (sizes := _sizes(case, memory)).nunique() > 1:
            doublings = np.log2(sizes.to_numpy())
            doublings -= doublings.mean()
            slope = weighted_sum(
                [*map(case.area, sizes.index)], doublings / (doublings @ doublings)
            )
            whole, beyond = sizes.index[-1], np.log2(PAPER_MEMORY_SIZE / sizes.iloc[-1])
            yield results.estimated(case.rows[whole], "aurc_per_doubling", slope)
            extended = max(0.0, case.area(whole).value + beyond * slope.value)
            yield {**case.rows[whole], "metric": "aurc_extended", "value": extended}
