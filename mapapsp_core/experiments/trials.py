"""Score a data set in several ways. Each experiment is a list of such trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments import selectors
from mapapsp_core.experiments.benchmarks import (
    Benchmark,
    Loss,
    hold_out_classes,
    load_benchmark,
    load_rated,
)
from mapapsp_core.experiments.memories import RetrievalSet, load_memory
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.tuning import tuned_workspace
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.method.fused import FusedScore
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.scores import VARIANTS, Floats, Predictions, direct_scores, memory_scores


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
    negatives: str | None = None  # a rule or a language model; None is the predictor's first
    tuned: bool = False  # the same predictions, scored by an encoder tuned on the domain
    baseline: str | None = None  # which of the profile's baselines
    strength: float = 1  # of the memory's term in the fused score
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
    predictor: str | None = None
    rated: bool = False  # the captions that people rated, in place of a predictor's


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
    """Score every arm. One whose features the store lacks gets a note in place of scores.

    If any arm is a stored baseline, all arms are scored on the items that it judged.
    """
    resolved = {arm: _resolved(arm, trial, work.settings) for arm in trial.arms}
    scored = Scored(trial, settings={a: _setting(work, trial, r) for a, r in resolved.items()})
    try:
        whole = _load(work, trial)
    except NotComputedError as error:
        scored.notes.update(dict.fromkeys(trial.arms, (str(error),)))
        return scored
    whole = selectors.judged_part(work, whole, [a.baseline for a in trial.arms if a.baseline])
    scorer = _Scorer(work, trial, whole)
    for draw in range(work.settings.draws):
        arms = [arm for arm in trial.arms if not draw or trial.held_out or (arm.share or 1) < 1]
        if trial.held_out:
            rng = _generator(work.settings, draw)
            scorer = _Scorer(work, trial, hold_out_classes(whole, trial.held_out, rng))
        if arms:
            scored.draws.append(Draw(scorer.benchmark))
        for arm in arms:
            try:
                outcome = scorer.score(resolved[arm], draw)
            except NotComputedError as error:
                scored.notes[arm] = (str(error),)
                continue
            scored.draws[-1].scores[arm] = outcome.scores
            scored.notes[arm] = whole.stand_ins + outcome.stand_ins
            scored.settings[arm]["entries"] = outcome.entries
    return scored


def _load(work: Workspace, trial: Trial, negatives: str | None = None) -> Benchmark:
    name, part = trial.spec.name, work.settings.part
    if trial.rated:
        return load_rated(work, name)
    return load_benchmark(work, name, part, trial.prompt, trial.predictor, negatives)


def _generator(settings: Settings, draw: int) -> np.random.Generator:
    return np.random.default_rng([settings.seed, draw])


@dataclass(frozen=True)
class _Resolved:
    """An arm, with the notebook's value for each setting that it left open."""

    arm: Arm
    K: int
    temperature: float
    variant: str


def _resolved(arm: Arm, trial: Trial, settings: Settings) -> _Resolved:
    k, variant = arm.K or settings.k_for(trial.spec.task), arm.variant or settings.variant
    return _Resolved(arm, k, arm.temperature or settings.temperature, variant)


def _setting(work: Workspace, trial: Trial, used: _Resolved) -> dict[str, object]:
    """The settings that an arm's scores depend on, for its cells."""
    arm = used.arm
    setting: dict[str, object] = {"prompt": trial.prompt, "held_out": trial.held_out}
    if arm.method == "fused":
        setting["strength"] = float(arm.strength)
    elif arm.memory != "none":
        setting |= {"variant": used.variant, "K": used.K, "search": arm.search, "share": arm.share}
    if arm.method in ("contrastive", "ma_papsp"):
        setting["temperature"] = used.temperature
        setting["negatives"] = arm.negatives and Path(arm.negatives).stem
    if arm.baseline:
        setting |= work.profile.baselines[arm.baseline].setting
    return setting


@dataclass(frozen=True)
class _Outcome:
    scores: Floats
    stand_ins: tuple[str, ...] = ()
    entries: int | None = None  # in the memory


@dataclass(frozen=True)
class _Scorer:
    """Scores one benchmark, and keeps each memory for the next arm that uses it."""

    work: Workspace
    trial: Trial
    benchmark: Benchmark
    memories: dict[tuple[str, bool], RetrievalSet] = field(default_factory=dict)

    def score(self, used: _Resolved, draw: int) -> _Outcome:
        arm = used.arm
        if arm.tuned:
            return self._with_tuned_encoder(used, draw)
        if arm.baseline or arm.method in selectors.SELECTORS:
            return _Outcome(*selectors.score(self.work, self.benchmark, arm.method, arm.baseline))
        predictions = self.benchmark.predictions
        if arm.negatives:
            predictions = _load(self.work, self.trial, arm.negatives).predictions
        if arm.memory == "none":
            return _Outcome(direct_scores(predictions, used.temperature)[arm.method])
        found = self._memory(arm, draw)
        if arm.method == "fused":
            scores = FusedScore(found.memory, self.trial.spec.task, arm.strength)(predictions)
        else:
            scores = self._with_memory(used, predictions, found)[arm.method]
        return _Outcome(scores, found.stand_ins, len(found.entries))

    def _with_tuned_encoder(self, used: _Resolved, draw: int) -> _Outcome:
        work, stand_ins = tuned_workspace(self.work, self.benchmark)
        vectors = replace(
            _load(work, self.trial).predictions, chosen=self.benchmark.predictions.chosen
        )
        scorer = _Scorer(work, self.trial, replace(self.benchmark, predictions=vectors))
        outcome = scorer.score(replace(used, arm=replace(used.arm, tuned=False)), draw)
        return replace(outcome, stand_ins=stand_ins + outcome.stand_ins)

    def _memory(self, arm: Arm, draw: int) -> RetrievalSet:
        if (key := (arm.memory, arm.with_images)) not in self.memories:
            whole = load_memory(self.work, self.benchmark, arm.memory)
            paired = whole.with_images() if arm.with_images else whole
            self.memories[key] = paired if len(paired.entries) else whole
        if arm.share is None:
            return self.memories[key]
        return self.memories[key].sample(arm.share, _generator(self.work.settings, draw))

    def _with_memory(
        self, used: _Resolved, predictions: Predictions, found: RetrievalSet
    ) -> dict[str, Floats]:
        arm, search = used.arm, used.arm.search or found.search
        needs_images = "image" in (search, VARIANTS[used.variant][1])
        usable = len((found.with_images() if needs_images else found).entries)
        if needs_images and not usable:
            raise NotComputedError("this setting needs images, and the memory has none")
        if usable < used.K and (arm.K or arm.share):  # a sweep goes as far as the memory allows
            raise NotComputedError("the memory has fewer entries than K")
        try:
            settings = used.K, used.temperature, used.variant
            return memory_scores(predictions, found.memory, *settings, search)
        except ValueError as error:
            title = self.benchmark.spec.title
            raise ValueError(f"{title} with the memory {arm.memory}: {error}") from error
