"""MA-PAPSP's scores at each size of a large memory: made while it streams, and read back later."""

from contextlib import suppress

import pandas as pd

from mapapsp_core.data.records import EVALUATION_ROLES
from mapapsp_core.method.scores import USUAL_K, USUAL_TEMPERATURE, Floats, MaPapsp, Proxy
from mapapsp_core.store.folder import NotComputedError, large_entry, recorded_sizes
from mapapsp_core.store.tables import Table
from mapapsp_core.study.benchmarks import About, Benchmark, load_benchmark
from mapapsp_core.study.memories import large_source, large_stand_ins, neighbourhood, source_specs
from mapapsp_core.study.workspace import Workspace


def score_items(
    work: Workspace, memory: str, found: pd.DataFrame, retrieved: Table
) -> pd.DataFrame:
    """The default predictor's answers, scored with the usual settings on these neighbours."""
    frames = []
    for spec in work.profile.served_by(memory):
        for part in EVALUATION_ROLES:
            with suppress(NotComputedError):
                one = load_benchmark(work, spec, part=part)
                near = neighbourhood(work, spec, found, retrieved)
                both = {s.kind: s(one.items.with_memory(near)) for s in (Proxy(), MaPapsp())}
                frames.append(_keys(one).assign(**{n: v.astype("f4") for n, v in both.items()}))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def at_size(memory: str, entries: int, benchmark: Benchmark) -> tuple[Floats, About]:
    """MA-PAPSP as it was when a large memory had reached one of its recorded sizes."""
    work, settings, task = benchmark.work, benchmark.work.settings, benchmark.spec.task
    usual = {"K": USUAL_K[task], "temperature": USUAL_TEMPERATURE, "variant": "i2tr"}
    if (settings.k_for(task), settings.temperature, settings.variant) != tuple(usual.values()):
        raise NotComputedError("a large memory's sizes were scored with the usual settings")
    name, sizes = stored_sizes(work, benchmark.spec.name, memory)
    if entries not in sizes:
        raise NotComputedError("this data set's memory has no scores at this size")
    stored = work.table(large_entry(work.profile, name, "scores", entries)).rows
    scores = _keys(benchmark).merge(stored, how="left")["ma_papsp"]
    if scores.isna().any():
        raise NotComputedError("a large memory's sizes were scored for other predictions")
    return scores.to_numpy(float), usual | {"note": large_stand_ins(work, name)}


def stored_sizes(work: Workspace, dataset: str, memory: str) -> tuple[str, list[int]]:
    """The large memory that `memory` means for a data set, and its sizes once it is whole."""
    spec = work.profile.dataset(dataset)
    with suppress(NotComputedError, ValueError):
        (source,) = source_specs(work, spec, memory)
        if not work.is_partial and spec in work.profile.served_by(source.name):
            return source.name, recorded_sizes(large_source(work, source, spec).size)
    return "", []


def _keys(benchmark: Benchmark) -> pd.DataFrame:
    rows = benchmark.rows
    about = {"dataset": benchmark.spec.name, "predictor": benchmark.predictor}
    return pd.DataFrame(about | {"item": rows["id" if "id" in rows else "image_id"]})
