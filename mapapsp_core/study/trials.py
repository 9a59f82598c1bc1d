"""Run a comparison's scores on one benchmark, and bootstrap their areas."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mapapsp_core.method.naming import Part, described, settings_of
from mapapsp_core.method.scores import AnyScore, Floats, checked_scores
from mapapsp_core.method.search import CannotAnswerError, TooFewEntriesError
from mapapsp_core.report.labels import column_label, variant_label
from mapapsp_core.selective.bootstrap import Estimate, bootstrap
from mapapsp_core.selective.curves import oracle_scores
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.store.manifests import DatasetSpec
from mapapsp_core.study.benchmarks import (
    About,
    Benchmark,
    Control,
    Loss,
    load_benchmark,
    usual_losses,
)
from mapapsp_core.study.comparison import ORACLE, Case
from mapapsp_core.study.workspace import Workspace

IDS = ("id", "image_id", "group")


@dataclass(frozen=True)
class Trial:
    """One benchmark, before it is loaded."""

    work: Workspace
    spec: DatasetSpec
    predictor: str | None
    prompt: str | None
    held_out: float | None
    change: Callable[[Benchmark], Benchmark] | None
    loss: str | None = None  # in place of the usual ones

    def cases(
        self,
        given: Mapping[str, AnyScore],
        said: Mapping[str, About],
        controls: Mapping[str, Control],
        metric: str,
        betas: Sequence[float] | None,
        axes: list[str],
    ) -> Iterator[Case]:
        """One for each loss. Its label names the `axes`, and its rows get what is `said`."""
        scores = {n: self.work.settings.filling(s, self.spec.task) for n, s in given.items()}
        known = {name: described(score) | said.get(name, {}) for name, score in scores.items()}
        known |= {n: getattr(c, "columns", {}) | {"control": True} for n, c in controls.items()}
        abouts = {name: {"method": name, "kind": name} | about for name, about in known.items()}
        runs = {name: partial(_run_score, name, score) for name, score in given.items()}
        try:
            draws = self._scored({**runs, **controls}, abouts)
        except NotComputedError as error:
            draws = []
            abouts = {name: about | {"note": (str(error),)} for name, about in abouts.items()}
        first = draws[0][0] if draws else None
        ids = first.rows.filter(IDS) if first else pd.DataFrame()
        for loss in self._losses(betas):
            shared = self._shared(loss, first, axes, bool(betas))
            if first is None:
                yield Case({name: shared | about for name, about in abouts.items()})
                continue
            each = [benchmark.losses(*loss) for benchmark, _ in draws]
            shared |= {"n": len(ids), "error_rate": float(np.mean(each))}
            rows: dict[str, Any] = {name: shared | about for name, about in abouts.items()}
            rows[ORACLE] = shared | {"method": ORACLE, "kind": "oracle", "note": first.stand_ins}
            areas = self._areas([values for _, values in draws], each, ids["group"], metric)
            yield Case(rows, areas, scores, ids, each[0], draws[0][1])

    def _scored(
        self, runs: Mapping[str, Control], abouts: dict[str, About]
    ) -> list[tuple[Benchmark, dict[str, Floats]]]:
        """Each draw's benchmark and values. A score with no chance in it is only in the first."""
        whole = load_benchmark(self.work, self.spec, self.predictor, self.prompt)
        whole = self.change(whole) if self.change else whole
        whole.losses(self.loss)  # the store may lack it
        draws = []
        for draw in range(self.work.settings.draws):
            names = [n for n in runs if not draw or self.held_out or _is_drawn(abouts[n])]
            if not names:
                break
            benchmark, values = replace(whole, draw=draw), {}
            benchmark = benchmark.without_classes(self.held_out) if self.held_out else benchmark
            for name in names:
                try:
                    values[name], about = _run(name, runs[name], benchmark)
                    abouts[name] |= about | {"note": (*whole.stand_ins, *about.get("note", ()))}
                except (NotComputedError, CannotAnswerError) as error:
                    abouts[name]["note"] = (str(error),)
            draws.append((benchmark, values))
        return draws

    def _losses(self, betas: Sequence[float] | None) -> list[Loss]:
        usual = usual_losses(self.spec, self.work.settings, self.predictor)
        if self.loss:
            return [loss for loss in usual if loss.name == self.loss] or [Loss(self.loss)]
        return (
            [Loss("cider", beta) for beta in betas] if betas and usual[0].name == "cider" else usual
        )

    def _shared(
        self, loss: Loss, first: Benchmark | None, axes: list[str], with_beta: bool
    ) -> About:
        """The columns that all of a case's rows have in common."""
        profile, name = self.work.profile, self.spec.name
        about: About = {
            "dataset": name,
            "task": self.spec.task,
            "loss": loss.name,
            "memory": "none",
        }
        about["sp_vlm"] = self.work.encoder.name
        about["p_vlm"] = first.predictor if first else self.predictor or ""
        about |= {"prompt": self.prompt, "held_out": self.held_out, "beta": loss.beta}
        words = [variant_label(profile, name, axis, about[axis]) for axis in axes]
        if with_beta and loss.beta is not None:
            words.append(f"β = {loss.beta:g}")
        case = ", ".join([column_label(profile, name, loss.name), *words])
        return about | {"case": case, "title": self.spec.title, "detail": ", ".join(words)}

    def _areas(
        self, draws: list[dict[str, Floats]], losses: list[Floats], groups: ArrayLike, metric: str
    ) -> dict[str, list[Estimate]]:
        """All scores and draws share their resamples, so that any two can be paired."""
        areas, settings = defaultdict(list), self.work.settings
        for draw, (values, own) in enumerate(zip(draws, losses, strict=True)):
            oracle = {ORACLE: oracle_scores(own)} if self.held_out or not draw else {}
            if scores := values | oracle:
                how: dict[str, Any] = {"resamples": settings.resamples, "seed": settings.seed}
                for name, area in bootstrap(scores, own, groups, metric=metric, **how).items():
                    areas[name].append(area)
        return dict(areas)


def _run_score(name: str, score: AnyScore, benchmark: Benchmark) -> tuple[ArrayLike, About]:
    try:
        return benchmark.run(score)
    except TooFewEntriesError as error:
        own = settings_of(score)
        if own.get("k") or isinstance(own.get("memory"), Part) or not benchmark.work.settings.K:
            raise  # only the user's own K is an error: a sweep goes as far as it can
        raise ValueError(f"the score {name!r} on {benchmark.spec.title}, {error}") from error


def _run(name: str, run: Control, benchmark: Benchmark) -> tuple[Floats, About]:
    title = benchmark.spec.title
    try:
        found: Any = run(benchmark)
    except TooFewEntriesError as error:
        raise NotComputedError("the memory has fewer entries than K") from error
    except Exception as error:
        error.add_note(f"This happened in the score {name!r}, on {title}.")
        raise
    values, about = found if isinstance(found, tuple) else (found, {})
    return checked_scores(name, values, len(benchmark.rows), title), about


def _is_drawn(about: About) -> bool:
    return about.get("share", 1) < 1 or "shots" in about
