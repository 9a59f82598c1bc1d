"""Table 2: would another captioner, or other classes and data sets, change the answer?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from mapapsp_core.method.scores import USUAL_K, AnyScore
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.benchmarks import Benchmark, load_benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.paper import papers_encoders
from mapapsp_core.study.results import to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results
from mapapsp_core.study.workspace import Workspace


def with_other_captioners(
    result: Comparison, scores: Mapping[str, AnyScore], **how: Any
) -> Comparison:
    """`result`, and the first encoder on each further captioner: what every summary pools."""
    assert result.work
    names = [name for spec in result.work.of_task("captioning") for name in spec.predictors]
    how |= {"predictor": names, "table": result.table, "settings": result.work.settings}
    every = compare(scores, datasets="captioning", **how)
    shown = {(row["dataset"], row["p_vlm"]) for c in result.cases for row in c.rows.values()}
    firsts = ((case, next(iter(case.rows.values()))) for case in every.cases)
    more = [case for case, row in firsts if (row["dataset"], row["p_vlm"]) not in shown]
    return replace(result, cases=[*result.cases, *more])


def run_checks(scores: Mapping[str, AnyScore], settings: Settings) -> Results:
    """Save the gains with whole classes resampled, and where the generic neighbours come from."""
    classes = compare(
        scores,
        against="PAPSP",
        datasets="classification",
        encoder=papers_encoders(settings),
        change=grouped_by_class,
        table="table_2_checks",
        settings=settings,
    )
    return classes.save(neighbour_sources(Workspace(settings)))


def grouped_by_class(benchmark: Benchmark) -> Benchmark:
    """The bootstrap then draws whole classes."""
    return replace(benchmark, rows=benchmark.rows.assign(group=benchmark.rows["label"]))


def neighbour_sources(work: Workspace) -> pd.DataFrame:
    """For each classification set, the share of its generic neighbours from each source."""
    rows = []
    for spec in work.of_task("classification"):
        try:
            one = load_benchmark(work, spec)
            held = one.memory("large_out_of_domain")
        except NotComputedError:
            continue
        k = min(USUAL_K[spec.task], held.size)
        found = held.memory.neighbours(one.items.images, k, encoder=work.encoder.name)
        shares = held.entries["source"].iloc[found.rows.ravel()].value_counts(normalize=True)
        about = {"dataset": spec.name, "task": spec.task, "case": spec.title, "loss": "none"}
        about |= {"method": "neighbours", "metric": "share", "sp_vlm": work.encoder.name}
        rows += [about | {"source": source, "value": share} for source, share in shares.items()]
    return to_frame(rows)
