"""Score a data set in several ways. Each experiment is a list of such trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.benchmarks import Benchmark, Loss, hold_out_classes, load_benchmark
from mapapsp_core.experiments.memories import RetrievalSet, load_memory
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.scores import VARIANTS, Floats, direct_scores, memory_scores


@dataclass(frozen=True)
class Arm:
    """One way to score predictions. A setting left at None is the notebook's."""

    method: str
    memory: str = "none"
    K: int | None = None
    temperature: float | None = None
    variant: str | None = None
    search: Modality | None = None
    share: float | None = None  # of the memory's entries, drawn at random
    with_images: bool = False  # keep only the entries that have an image
    usual: bool = field(default=False, compare=False)  # a sweep's setting that the book uses


PAPSP, CONTRASTIVE, ORACLE = Arm("papsp"), Arm("contrastive"), Arm("oracle")


@dataclass(frozen=True)
class Trial:
    """A data set, the arms to score it with, and any change to its usual set-up."""

    spec: DatasetSpec
    arms: Sequence[Arm]
    losses: Sequence[Loss] = ()
    prompt: str | None = None
    held_out: float | None = None  # the share of classes that the classifier does not know


@dataclass(frozen=True)
class Draw:
    """The scores under one random choice of held-out classes or memory entries."""

    benchmark: Benchmark
    scores: dict[Arm, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Scored:
    """A trial's scores. An arm that involves no chance is only in the first draw."""

    trial: Trial
    draws: list[Draw] = field(default_factory=list)
    notes: dict[Arm, tuple[str, ...]] = field(default_factory=dict)  # stand-ins, or why not run
    settings: dict[Arm, dict[str, object]] = field(default_factory=dict)  # that each depends on


def usual_arms(settings: Settings, methods: Sequence[str] = ("ma_papsp",)) -> list[Arm]:
    """The two scores that need no memory, and `methods` with each of the notebook's memories."""
    return [PAPSP, CONTRASTIVE, *(Arm(m, memory) for memory in settings.memory for m in methods)]


def run_trial(work: Workspace, trial: Trial) -> Scored:
    """Score every arm. One whose features the store lacks gets a note in place of scores."""
    scored = Scored(trial, settings={arm: _used(work.settings, trial, arm) for arm in trial.arms})
    try:
        whole = load_benchmark(work, trial.spec.name, work.settings.part, trial.prompt)
    except NotComputedError as error:
        scored.notes.update(dict.fromkeys(trial.arms, (str(error),)))
        return scored
    scorer = _Scorer(work, whole)
    for number in range(work.settings.draws):
        arms = [arm for arm in trial.arms if not number or trial.held_out or (arm.share or 1) < 1]
        if trial.held_out:
            rng = _generator(work.settings, number)
            scorer = _Scorer(work, hold_out_classes(whole, trial.held_out, rng))
        if arms:
            scored.draws.append(Draw(scorer.benchmark))
        for arm in arms:
            scorer.add(arm, number, scored)
    return scored


def _generator(settings: Settings, draw: int) -> np.random.Generator:
    return np.random.default_rng([settings.seed, draw])


def _used(settings: Settings, trial: Trial, arm: Arm) -> dict[str, object]:
    used: dict[str, object] = {"prompt": trial.prompt, "held_out": trial.held_out}
    if arm.memory != "none":
        used |= {
            "variant": arm.variant or settings.variant,
            "K": arm.K or settings.k_for(trial.spec.task),
            "search": arm.search,
            "share": arm.share,
        }
    if arm.method in ("contrastive", "ma_papsp"):
        used["temperature"] = arm.temperature or settings.temperature
    return {name: value for name, value in used.items() if value is not None}


@dataclass(frozen=True)
class _Scorer:
    """Scores one benchmark, and keeps each memory for the next arm that uses it."""

    work: Workspace
    benchmark: Benchmark
    memories: dict[tuple[str, bool], RetrievalSet] = field(default_factory=dict)

    def add(self, arm: Arm, draw: int, scored: Scored) -> None:
        temperature = arm.temperature or self.work.settings.temperature
        scored.notes[arm] = self.benchmark.stand_ins
        if arm.memory == "none":
            scores = direct_scores(self.benchmark.predictions, temperature)
        else:
            try:
                found = self._memory(arm, draw)
                scores = self._with_memory(arm, found, temperature)
            except NotComputedError as error:
                scored.notes[arm] = (str(error),)
                return
            scored.notes[arm] += found.stand_ins
            scored.settings[arm]["entries"] = len(found.entries)
        scored.draws[-1].scores[arm] = scores[arm.method]

    def _memory(self, arm: Arm, draw: int) -> RetrievalSet:
        if (key := (arm.memory, arm.with_images)) not in self.memories:
            whole = load_memory(self.work, self.benchmark, arm.memory)
            paired = whole.with_images()
            self.memories[key] = paired if arm.with_images and len(paired.entries) else whole
        if arm.share is None:
            return self.memories[key]
        return self.memories[key].sample(arm.share, _generator(self.work.settings, draw))

    def _with_memory(self, arm: Arm, found: RetrievalSet, temperature: float) -> dict[str, Floats]:
        settings, spec = self.work.settings, self.benchmark.spec
        variant, search = arm.variant or settings.variant, arm.search or found.search
        k, needs_images = (
            arm.K or settings.k_for(spec.task),
            "image" in (search, VARIANTS[variant][1]),
        )
        usable = len((found.with_images() if needs_images else found).entries)
        if needs_images and not usable:
            raise NotComputedError("this setting needs images, and the memory has none")
        if k > usable and (arm.K or arm.share):  # a sweep goes as far as the memory allows
            raise NotComputedError("the memory has fewer entries than K")
        try:
            predictions = self.benchmark.predictions
            return memory_scores(predictions, found.memory, k, temperature, variant, search)
        except ValueError as error:
            raise ValueError(f"{spec.title} with the memory {arm.memory}: {error}") from error
