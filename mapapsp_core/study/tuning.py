"""`tune`: fit a score's constants on validation data."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mapapsp_core.method.consensus import Consensus, WordedMemory
from mapapsp_core.method.constants import Tunable
from mapapsp_core.method.naming import MemoryChoice, settings_of
from mapapsp_core.report.pooling import gains, pooled, select
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.settings import Settings

Compared = Callable[[dict[str, Any]], pd.DataFrame]  # from scores to their gains over the first


class Tuning(NamedTuple):
    """A fitted `score`, and the `sweep` around it: the `gain` of each other value of a constant."""

    score: Tunable
    task: str
    sweep: pd.DataFrame


def tune(score: Tunable, task: str, settings: Settings | None = None, **parameters: Any) -> Tuning:
    """Move a score's constants, one at a time, for as long as that clearly lowers its AURC.

    A gain is pooled over the task's validation data, and over the score's own memory and those in
    its `also_tuned_with`. Its interval, `low` to `high`, holds at once for all the values tried.

    Args:
        score: Such as `scores.Fused()`. The search starts from its constants.
        task: `captioning`, `classification` or `matching`.
        settings: A notebook's parameters.
        parameters: Any of those by name, such as `encoder` and `store`. `strengths` are the
            multiples of each constant to try. The consensus score needs `data`.
    """
    if parameters.get("part", "validation") != "validation":
        raise ValueError("constants are fitted on the validation part, and never on the test part")
    if not isinstance(score, Tunable) or not score.constants_for(task):
        raise ValueError(f"{score!r} has no constants for the task {task!r}")
    if "memory" not in settings_of(score):
        raise ValueError(f"`{score.kind}` is fitted by `chapters.tuning.{score.kind}_fit`")
    settings = (settings or Settings()).changed(**parameters | {"part": "validation", "draws": 1})
    memories = settings_of(score)["memory"], *score.also_tuned_with.get(task, ())

    def compared(tried: dict[str, Any]) -> pd.DataFrame:
        return pd.concat(_gains(tried, memory, task, settings) for memory in memories)

    return climb(score, task, score.constants_for(task).keys(), compared, settings)


def climb(
    score: Tunable, task: str, names: Collection[str], compared: Compared, settings: Settings
) -> Tuning:
    """Move the constants `names` while the gains that `compared` gives are clearly above zero."""
    while True:
        steps = [step for step in _steps(score, task, settings) if step["constant"] in names]
        sweep = _sweep(score, steps, compared, settings)
        if not (clear := sweep[sweep["low"] > 0].nlargest(1, "gain").to_dict("records")):
            return Tuning(score, task, sweep)
        score = _with(score, clear[0]["constant"], clear[0]["tried"])


def _sweep(
    score: Tunable, each: list[dict[str, Any]], compared: Compared, settings: Settings
) -> pd.DataFrame:
    steps = {f"{s['constant']} = {s['tried']}": s for s in each}
    if not steps:
        raise ValueError(f"strengths = {settings.strengths} changes no constant")
    tried = {"As it is": score} | {
        n: _with(score, s["constant"], s["tried"]) for n, s in steps.items()
    }
    if (rows := compared(tried)).empty:
        raise NotComputedError(f"nothing could be tried on the validation data for {score.kind}")
    found = [s | dict(pooled(select(rows, method=n), len(steps))) for n, s in steps.items()]
    return pd.DataFrame(found).drop(columns=["detectable", "paper"]).assign(kind=score.kind)


def _steps(score: Tunable, task: str, settings: Settings) -> Iterator[dict[str, Any]]:
    for name, value in score.constants_for(task).items():
        for multiple in settings.strengths:
            other = float(f"{multiple * value:.3g}")
            if (other := max(1, round(other)) if isinstance(value, int) else other) != value:
                yield {"constant": name, "kept": value, "multiple": multiple, "tried": other}


def _with(score: Tunable, name: str, value: float) -> Tunable:
    return replace(score, constants={**(score.constants or {}), name: value})


def _gains(
    tried: dict[str, Any], memory: MemoryChoice, task: str, settings: Settings
) -> pd.DataFrame:
    """Over the first score, for every predictor that has validation data."""
    scores = {name: replace(score, memory=memory) for name, score in tried.items()}
    needs_words = any(isinstance(score, Consensus) for score in scores.values())
    change = partial(_with_words, memory) if needs_words else None
    predictor = "all" if task == "captioning" else None
    found = compare(scores, None, task, predictor=predictor, change=change, settings=settings)
    return gains(found.frame)


def _with_words(memory: MemoryChoice, benchmark: Benchmark) -> Benchmark:
    """The store has no one's words, so the memory's are read from `data`."""
    from mapapsp_core.data.loading import load_dataset

    work, source = benchmark.work, benchmark.memory(memory)
    if source.memory.folder:
        return benchmark
    if (folder := work.settings.data) is None:
        raise NotComputedError("tuning the consensus score needs the captions' words: give `data`")
    names = source.entries["source"].unique()
    read = (
        work.kept(("data", folder, n), partial(load_dataset, work.profile, n, folder))
        for n in names
    )
    captions = [caption for data in read for caption in data.memory_captions()]
    if [caption.image_id for caption in captions] != [*source.entries["image_id"]]:
        raise ValueError(f"the captions in {folder} are not those that the store was made from")
    vectors = source.memory.texts_at(np.arange(len(captions)))
    worded = WordedMemory(vectors, [caption.text for caption in captions], work.encoder.name)
    return replace(benchmark, vectors=benchmark.vectors.with_memory(worded))
