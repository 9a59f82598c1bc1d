"""Table 2: PAPSP against MA-PAPSP on every data set."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.benchmarks import (
    Benchmark,
    caption_betas,
    load_benchmark,
    loss_names,
)
from mapapsp_core.experiments.memories import load_memory
from mapapsp_core.experiments.paper import printed
from mapapsp_core.experiments.results import Cell, to_frame
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.method.scores import VARIANTS, Floats, direct_scores, memory_scores
from mapapsp_core.selective.bootstrap import Estimate, bootstrap, percent_gain
from mapapsp_core.selective.curves import oracle_scores, risk_coverage

TABLE = "table_2"
CONFIDENCE = 0.95


class Method(NamedTuple):
    """A score, and the memory that it uses."""

    name: str
    memory: str = "none"


PAPSP, CONTRASTIVE, ORACLE = Method("papsp"), Method("contrastive"), Method("oracle")


@dataclass(frozen=True)
class Scored:
    """Every method's scores on one data set. A method with none has the reason in `notes`."""

    spec: DatasetSpec
    benchmark: Benchmark | None
    scores: dict[Method, Floats]
    notes: dict[Method, tuple[str, ...]]


def score_all(work: Workspace) -> list[Scored]:
    """Score the test part of each of the profile's data sets."""
    scored = [_score(work, spec) for spec in work.evaluated]
    if not any(one.scores for one in scored):
        raise NotComputedError(scored[0].notes[PAPSP][0])
    return scored


def table_2(work: Workspace, scored: list[Scored]) -> pd.DataFrame:
    """AURC and paired gains with intervals, beside the paper's values."""
    columns = [(one, loss) for one in scored for loss in loss_names(one.spec)]
    comparisons = sum(bool(one.scores) for one, _ in columns)
    cells = [cell for one, loss in columns for cell in _cells(work, one, loss, comparisons)]
    return to_frame(_with_paper_values(work, cells))


def curves(work: Workspace, scored: list[Scored]) -> pd.DataFrame:
    """The points of every risk-coverage curve that the table shows."""
    frames = []
    for one in scored:
        for loss, losses in (one.benchmark.losses(work.settings) if one.benchmark else {}).items():
            column = {"task": one.spec.task, "dataset": one.spec.name, "loss": loss}
            for method, scores in (one.scores | {ORACLE: oracle_scores(losses)}).items():
                if method.name != "proxy":
                    points = pd.DataFrame(asdict(risk_coverage(scores, losses)))
                    frames.append(points.assign(**column, method=method.name, memory=method.memory))
    return pd.concat(frames, ignore_index=True)


def _score(work: Workspace, spec: DatasetSpec) -> Scored:
    settings = work.settings
    try:
        benchmark = load_benchmark(work, spec.name)
    except NotComputedError as error:
        methods = [Method(n, m) for m in settings.memory for n in ("proxy", "ma_papsp")]
        return Scored(spec, None, {}, dict.fromkeys([PAPSP, CONTRASTIVE, *methods], (str(error),)))
    direct = direct_scores(benchmark.predictions, settings.temperature)
    scores = {Method(name): values for name, values in direct.items()}
    notes = dict.fromkeys(scores, benchmark.stand_ins)
    for memory in settings.memory:
        found, note = _score_with_memory(work, benchmark, memory)
        scores |= {Method(name, memory): values for name, values in found.items()}
        notes |= {Method(name, memory): note for name in ("proxy", "ma_papsp")}
    return Scored(spec, benchmark, scores, notes)


def _score_with_memory(
    work: Workspace, benchmark: Benchmark, name: str
) -> tuple[dict[str, Floats], tuple[str, ...]]:
    settings, task = work.settings, benchmark.spec.task
    try:
        found = load_memory(work, benchmark, name)
    except NotComputedError as error:
        return {}, (str(error),)
    if VARIANTS[settings.variant][1] == "image" and not found.memory.has_images:
        return {}, (f"{settings.variant} averages images, and this memory has none: use in_domain",)
    try:
        scores = memory_scores(
            benchmark.predictions,
            found.memory,
            settings.k_for(task),
            settings.temperature,
            settings.variant,
            found.search,
        )
    except ValueError as error:
        raise ValueError(f"{benchmark.spec.title} with the memory {name}: {error}") from error
    return scores, benchmark.stand_ins + found.stand_ins


def _cells(work: Workspace, scored: Scored, loss: str, comparisons: int) -> Iterator[Cell]:
    """All cells of one column of the table: one data set under one loss."""
    settings, benchmark = work.settings, scored.benchmark
    column = Cell(
        table=TABLE, dataset=scored.spec.name, loss=loss, method="", sp_vlm=work.encoder.name
    )
    notes, estimates = scored.notes, {}
    if benchmark:
        losses = benchmark.losses(settings)[loss]
        estimates = bootstrap(
            scored.scores | {ORACLE: oracle_scores(losses)},
            losses,
            benchmark.items["group"],
            resamples=settings.resamples,
            seed=settings.seed,
        )
        notes = notes | {ORACLE: benchmark.stand_ins}
        column = replace(column, p_vlm=benchmark.predictor, n=len(losses), error_rate=losses.mean())
    for method, note in notes.items():
        setting = _describe(settings, scored.spec, loss, method)
        cell = replace(column, method=method.name, memory=method.memory, setting=setting)
        cell = replace(cell, note="; ".join(note))
        if method in estimates:
            cell = replace(cell, status="stand_in" if note else "measured")
            yield from _measured(cell, method, estimates, comparisons)
        else:
            yield cell


def _measured(
    cell: Cell, method: Method, estimates: dict[Method, Estimate], comparisons: int
) -> Iterator[Cell]:
    """A method's AURC and its gains. `_adjusted` intervals hold for all data sets at once."""
    yield _filled(cell, "aurc", estimates[method], CONFIDENCE)
    baselines = {"gain": PAPSP} if method not in (PAPSP, ORACLE) else {}
    if method.name == "ma_papsp":
        baselines["gain_over_contrastive"] = CONTRASTIVE
    for metric, baseline in baselines.items():
        gain = percent_gain(estimates[method], estimates[baseline])
        yield _filled(cell, metric, gain, CONFIDENCE)
        yield _filled(cell, f"{metric}_adjusted", gain, 1 - (1 - CONFIDENCE) / comparisons)


def _filled(cell: Cell, metric: str, estimate: Estimate, confidence: float) -> Cell:
    low, high = estimate.interval(confidence)
    return replace(cell, metric=metric, value=estimate.value, ci_low=low, ci_high=high)


def _describe(settings: Settings, spec: DatasetSpec, loss: str, method: Method) -> str:
    """The settings that a cell depends on."""
    used: dict[str, object] = {}
    if method.memory != "none":
        used |= {"variant": settings.variant, "K": settings.k_for(spec.task)}
    if method.name in ("contrastive", "ma_papsp"):
        used["temperature"] = settings.temperature
    if loss != "zero_one":
        used["beta"] = caption_betas(settings)[loss]
    return " ".join(f"{name}={value}" for name, value in used.items())


def _with_paper_values(work: Workspace, cells: list[Cell]) -> list[Cell]:
    """Put each printed value beside our cell for it, and add a `not_run` cell for the rest."""
    keys = ["dataset", "loss", "method", "sp_vlm", "memory", "metric"]
    unmatched = {tuple(row[k] for k in keys): row for row in printed(TABLE).to_dict("records")}
    matched = []
    for cell in cells:
        dataset = work.profile.dataset(cell.dataset).paper_name
        key = (dataset, cell.loss, cell.method, work.encoder.paper_name, cell.memory, cell.metric)
        row = unmatched.pop(key, None)
        matched.append(replace(cell, paper_value=row["paper_value"]) if row else cell)
    ours = {spec.paper_name: spec.name for spec in work.evaluated}
    for row in unmatched.values():
        fields = {str(k): v for k, v in row.items()} | {
            "dataset": ours.get(row["dataset"], row["dataset"])
        }
        matched.append(
            Cell(table=TABLE, **fields, note=_why_not_run(work, fields, row["dataset"] in ours))
        )
    return matched


def _why_not_run(work: Workspace, cell: dict[str, str], has_data: bool) -> str:
    if cell["method"] not in ("papsp", "ma_papsp"):
        return "this baseline is not implemented"
    if not has_data:
        return "the profile has neither this data set nor a stand-in for it"
    if (encoder := cell["sp_vlm"]) != work.encoder.paper_name:
        return (
            f"needs another encoder: `mapapsp features --data DIR --encoder {encoder}`, "
            f"then `mapapsp book -p store store -p encoder {encoder}`"
        )
    return "needs the generic memory, with the i2tr variant: `mapapsp book`"
