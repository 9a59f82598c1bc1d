"""`compare`: run a dictionary of scores on a profile's benchmarks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mapapsp_core.method.scores import AnyScore, checked_scores
from mapapsp_core.report.labels import TASKS
from mapapsp_core.selective.bootstrap import METRICS, Estimate, bootstrap
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.store.manifests import DatasetSpec, choose
from mapapsp_core.study.answers import RATED
from mapapsp_core.study.benchmarks import (
    About,
    Benchmark,
    Control,
)
from mapapsp_core.study.comparison import ORACLE, Case, Comparison
from mapapsp_core.study.results import select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.trials import IDS, Trial
from mapapsp_core.study.workspace import Workspace

Names = str | Sequence[str] | None
_TAKEN = (ORACLE, "dataset", "sp_vlm", "p_vlm", "loss", *IDS)


def compare(
    scores: Mapping[str, AnyScore | Mapping[Any, AnyScore]],
    against: str | None = None,
    datasets: Names = None,
    *,
    controls: Mapping[str, Control] | None = None,
    encoder: Names = None,
    predictor: Names = None,
    prompt: Names = None,
    metric: str = "aurc",
    loss: str | None = None,
    betas: Sequence[float] | None = None,
    held_out: float | None = None,
    change: Callable[[Benchmark], Benchmark] | None = None,
    table: str = "",
    settings: Settings | None = None,
    **parameters: Any,
) -> Comparison:
    """Score the same answers in several ways, with paired intervals for the differences.

    A score whose features the store lacks gets a row that says `not_run`, and why.

    Args:
        scores: By name, any function from `Items` to one confidence for each item. A dictionary
            of them is a sweep: each task gets the one that is best on its validation part, which
            the column `chosen` names.
        against: The name of the score that gains are measured from. The default is the first.
            With `best`, each score faces the strongest of the others on its task's validation part.
        datasets: Their names, a task, `medical` or `swapped`. The default is the main ones.
        controls: By name, functions of a whole `Benchmark`, labels and all: rivals and controls
            that a user could not apply. Tables mark them.
        encoder: One or several. Each gets its own rows.
        predictor: One, several or `all`. A data set is scored with those that it has.
        prompt: Class prompts, likewise.
        metric: `aurc` or `augrc`.
        loss: One in place of the usual ones, such as `chair` for captions of COCO's images.
        betas: CIDEr thresholds to judge captions at, in place of the two usual losses.
        held_out: A share of the classes to hide from the classifier, in `draws` random choices.
        change: Applied to each benchmark first, for example to take a subset.
        table: A result file's name. It adds the oracle, and what the paper prints for that table.
        settings: A notebook's parameters.
        parameters: Any of those by name, such as `part="validation"`, `K=10` or `resamples=200`.
    """
    is_best = against == "best" and against not in scores
    _check(scores, None if is_best else against, metric, controls := controls or {})
    if "memory" in parameters:
        raise ValueError('each score names its own memory, as in scores.MaPapsp("in_domain")')
    work = Workspace((settings or Settings()).changed(**parameters))
    specs = work.evaluated if datasets is None else _chosen(work, _listed(datasets))
    encoders = {e.name: e for e in map(work.profile.encoder, _listed(encoder))}.values()
    prompts = _among(prompt, "prompt", specs, lambda spec: list(spec.prompts))
    named = {"sp_vlm": len(encoders) > 1, "p_vlm": _is_list(predictor), "prompt": _is_list(prompt)}
    cases: list[Case] = []
    ranks: dict[tuple[str, str], list[str]] = {}
    for own in map(work.with_encoder, encoders or [work.encoder]):
        predictors = _among(predictor, "predictor", specs, partial(_predictors, own))
        chosen = {}
        for task in dict.fromkeys(spec.task for spec in specs if predictors[spec.name]):
            same = [spec for spec in specs if spec.task == task and predictors[spec.name]]
            who = [name for spec in same for name in predictors[spec.name] if name] or None
            how = {"metric": metric, "loss": loss, "predictor": who, "held_out": held_out}
            chosen[task] = _best_of_sweeps(scores, own, same, how)
            if is_best:
                ranks[own.encoder.name, task] = _ranked(chosen[task][0], own, same, how)
        for spec in specs:
            if spec.name in _listed(datasets) and not predictors[spec.name] and not table:
                raise ValueError(f"{spec.title} has no predictor {predictor!r}")
            for whose, words in product(predictors[spec.name], prompts[spec.name]):
                trial = Trial(own, spec, whose, words, held_out, change, loss)
                cases += trial.cases(
                    *chosen[spec.task], controls, metric, betas, [a for a in named if named[a]]
                )
    result = Comparison(cases, lambda case, name: [], metric, table=table, work=work)
    if not table:  # a chapter shows its gaps
        result.check_that_it_ran()
    if is_best:
        return replace(result, rivals=partial(_strongest_other, ranks))
    return result.against(against or next(iter(scores)))


def compare_columns(
    scores: Mapping[str, ArrayLike],
    losses: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    against: str | None = None,
    title: str = "Your data",
    metric: str = "aurc",
    resamples: int = 1000,
    seed: int = 0,
    areas: Mapping[str, Estimate] | None = None,
) -> Comparison:
    """`compare` for (n,) scores and losses that you already have, and perhaps their `areas`."""
    _check(scores, against, metric, {})
    losses = np.asarray(losses, float)
    values = {
        name: checked_scores(name, column, len(losses), title) for name, column in scores.items()
    }
    about: About = {"dataset": "own", "loss": "own", "task": "", "case": title, "title": title}
    about["memory"] = "none"
    about |= {"n": len(losses), "error_rate": losses.mean()}
    rows: dict[str, Any] = {name: about | {"method": name, "kind": name} for name in values}
    rows[ORACLE] = about | {"method": ORACLE, "kind": "oracle"}
    areas = areas or bootstrap(
        values, losses, groups, metric=metric, resamples=resamples, seed=seed
    )
    ids = pd.DataFrame({"group": np.arange(len(losses)) if groups is None else groups})
    case = Case(rows, {name: [area] for name, area in areas.items()}, {}, ids, losses, values)
    return Comparison([case], lambda case, name: [], metric).against(against or next(iter(scores)))


def _best_of_sweeps(
    scores: Mapping[str, Any], work: Workspace, specs: list[DatasetSpec], how: dict[str, Any]
) -> tuple[dict[str, AnyScore], dict[str, About]]:
    """Each sweep gives way to its best score."""
    chosen, abouts = dict(scores), {}
    for name, sweep in scores.items():
        if isinstance(sweep, Mapping):
            tried = {str(setting): score for setting, score in sweep.items()}
            best, *_ = _ranked(tried, work, specs, how)
            chosen[name], abouts[name] = tried[best], {"chosen": best}
    return chosen, abouts


def _ranked(
    tried: dict[str, AnyScore], work: Workspace, specs: list[DatasetSpec], how: dict[str, Any]
) -> list[str]:
    """Those that run on all the validation data, from the lowest mean log area there."""
    frame = select(_on_validation(tried, work, specs, how).frame, metric=how["metric"])
    areas = frame.pivot_table("value", "case", "method", sort=False).dropna(axis=1)
    return list(np.log(areas.clip(lower=1e-12)).mean().sort_values(kind="stable").index)


def _strongest_other(ranks: dict[tuple[str, str], list[str]], case: Case, name: str) -> list[str]:
    row = case.rows[ORACLE]
    return [other for other in ranks[row["sp_vlm"], row["task"]] if other != name][:1]


def _on_validation(
    tried: dict[str, AnyScore], work: Workspace, specs: list[DatasetSpec], how: dict[str, Any]
) -> Comparison:
    """On the same predictors' answers if they have that part, and else on the task's usual ones."""
    settings, task = work.settings.changed(part="validation", resamples=100), specs[0].task
    encoder = None if work.encoder == work.profile.encoder(settings.encoder) else work.encoder.name
    usual, names = how | {"predictor": None}, [spec.name for spec in specs]
    for datasets, asked in (names, how), (names, usual), (task, usual):
        with suppress(NotComputedError):
            return compare(tried, None, datasets, encoder=encoder, settings=settings, **asked)
    raise NotComputedError(f"the best is chosen on validation data, and none ran for {task}")


def _check(
    scores: Mapping[str, Any], against: str | None, metric: str, controls: Mapping[str, Any]
) -> None:
    if not isinstance(scores, Mapping) or not scores:
        raise ValueError('give the scores by name, as in {"PAPSP": scores.Papsp(), "Mine": mine}')
    if shared := scores.keys() & controls.keys():
        raise ValueError(f"{shared.pop()!r} names both a score and a control")
    for name, score in {**scores, **controls}.items():
        if not isinstance(name, str) or not name or name in _TAKEN:
            raise ValueError(f"{name!r} cannot name a score: use a text other than {_TAKEN}")
        if isinstance(score, type):
            raise ValueError(f"the score {name!r} is a class: call it, as in {score.__name__}()")
    choose({**scores, **controls}, against, "score of this comparison")
    choose(METRICS, metric, "metric")


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or []))


def _is_list(names: Names) -> bool:
    return names == "all" or not isinstance(names, str | None)


def _chosen(work: Workspace, names: list[str]) -> list[DatasetSpec]:
    groups: dict[str, list[DatasetSpec]] = {"medical": work.of_purpose("medical")}
    groups["swapped"] = [
        work.profile.dataset(name)
        for name, swapped in work.profile.swapped.items()
        if swapped.of in work.profile.datasets
    ]
    groups |= {task: work.of_task(task) for task in TASKS}
    each = (groups[name] if name in groups else [work.profile.dataset(name)] for name in names)
    return list({spec.name: spec for specs in each for spec in specs}.values())


def _predictors(work: Workspace, spec: DatasetSpec) -> list[str]:
    """Outside captioning, the encoder is a predictor too."""
    if spec.task == "captioning":
        return [*spec.predictors, *spec.pools, RATED]
    return [work.encoder.name, *spec.predictors]


def _among(
    names: Names, what: str, specs: list[DatasetSpec], offered: Callable[[DatasetSpec], list[str]]
) -> dict[str, Sequence[str | None]]:
    """For each data set, those of `names` that it offers, or None for its default."""
    if names is None:
        return {spec.name: [None] for spec in specs}
    if names == "all":
        every = {spec.name: [name for name in offered(spec) if name != RATED] for spec in specs}
        has_some = {s.name: s.predictors or s.pools or what == "prompt" for s in specs}
        return {name: own if has_some[name] else [] for name, own in every.items()}
    known = {name: name for spec in specs for name in offered(spec)}
    wanted = [choose(known, name, what) for name in _listed(names)] if specs else []
    return {spec.name: [name for name in offered(spec) if name in wanted] for spec in specs}
