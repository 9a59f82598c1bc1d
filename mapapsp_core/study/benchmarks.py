"""A benchmark: one predictor's answers on one data set, their losses, and its memories."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mapapsp_core.data.overlap import check_no_overlap
from mapapsp_core.files import digest
from mapapsp_core.method.items import Items, Sentences
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.naming import (
    LARGE,
    MemoryChoice,
    Part,
    described,
    is_large,
    memory_name,
    settings_of,
)
from mapapsp_core.method.naming import About as About
from mapapsp_core.method.scores import AnyScore, Floats, cosines
from mapapsp_core.method.search import TooFewEntriesError
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.selective.losses import caption_loss, choice_loss
from mapapsp_core.store.folder import (
    Entry,
    NotComputedError,
    consensus_entry,
)
from mapapsp_core.store.manifests import DatasetSpec, choose
from mapapsp_core.study import memories
from mapapsp_core.study.answers import (
    RATED,
    answer_words,
    caption_candidates,
    load_answers,
    pooled_candidates,
)
from mapapsp_core.study.memories import BenchmarkMemory
from mapapsp_core.study.sentences import claim_rows, read_sentences, sentence_rows
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_ARRAYS = ("images", "candidates", "chosen")


class Loss(NamedTuple):
    """`zero_one`, `chair`, `expert`, `people`, or a caption metric with its threshold in Eq. 3."""

    name: str
    beta: float | None = None


@dataclass(frozen=True, repr=False)
class Benchmark:
    """One predictor's answers on one part of a data set.

    Attributes:
        rows: For each answer, its `image_id`, its `group`, and what its losses come from.
    """

    work: Workspace
    spec: DatasetSpec
    predictor: str
    rows: pd.DataFrame
    vectors: Items
    stand_ins: tuple[str, ...]  # how the data or the models differ from the paper's
    prompt: str | None = None  # of its classes; None is the default
    unknown_classes: tuple[int, ...] = ()  # kept from the classifier and from its memory
    draw: int = 0  # which random choice of classes and of memory entries
    shared_with: tuple[str, ...] = ()  # its labelled memories hold only what these encoders have
    _checked: dict[int, pd.DataFrame] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Benchmark({self.spec.title}: {len(self.rows):,} answers of {self.predictor})"

    @cached_property
    def items(self) -> Items:
        """What a score sees."""
        ids = self.rows["id" if "id" in self.rows and self.predictor != RATED else "image_id"]
        return replace(
            self.vectors,
            **{name: _read_only(getattr(self.vectors, name)) for name in _ARRAYS},
            ids=[*map(digest, ids)] if self.spec.prompts else [*ids],
            sentences=answer_words(self.work, self.spec, self.predictor, self.prompt, self.rows),
            _source=_Stored(self),
        )

    def losses(self, name: str | None = None, beta: float | None = None) -> Floats:
        """1 for each error and 0 for the others: what a score must not see.

        Args:
            name: For captions, `cider` (the default), `meteor` or, for COCO's images, `chair`.
            beta: A caption below this is an error, if not the usual threshold.
        """
        usual = usual_losses(self.spec, self.work.settings, self.predictor)
        loss = choose({loss.name: loss for loss in (*usual, Loss("chair"))}, name, "loss")
        if loss.name == "chair":
            each = sentence_rows(self.work, self.spec, self.predictor, "chair", self.rows)
            return np.asarray((each["absent"] != "").groupby(each["item"]).any(), np.float64)
        values: Floats = self.rows[loss.name].to_numpy()
        if loss.beta is None:
            return values
        return caption_loss(values, loss.beta if beta is None else beta)

    def subset(self, keep: ArrayLike) -> "Benchmark":
        """The answers that a mask, or a list of positions, picks."""
        rows, own = np.arange(len(self.rows))[np.asarray(keep)], self.vectors
        candidates = own.candidates if own.candidates.ndim == 2 else own.candidates[rows]
        own = replace(own, images=own.images[rows], candidates=candidates, chosen=own.chosen[rows])
        return replace(self, rows=self.rows.iloc[rows].reset_index(drop=True), vectors=own)

    def without_classes(self, share: float) -> "Benchmark":
        """The same images, classified without a random share of the classes. Theirs are errors."""
        prompts = self.vectors.candidates
        if not 1 <= (count := round(share * len(prompts))) <= len(prompts) - 2:
            raise NotComputedError(
                f"held_out = {share:g} holds out {count} of {self.spec.title}'s {len(prompts)} "
                "classes: at least one must go, and two must stay"
            )
        unknown, known = np.split(self._generator().permutation(len(prompts)), [count])
        similarities = cosines(self.vectors.images, prompts)
        similarities[:, unknown] = -np.inf
        chosen = similarities[:, known].argmax(axis=1)
        return replace(
            self,
            rows=self.rows.assign(
                chosen=known[chosen], zero_one=choice_loss(similarities, self.rows["label"])
            ),
            vectors=replace(self.vectors, candidates=prompts[known], chosen=chosen),
            unknown_classes=tuple(unknown.tolist()),
        )

    def memory(self, choice: MemoryChoice) -> BenchmarkMemory:
        """A memory by name or folder. One of the profile's holds none of the answers' images."""
        if isinstance(choice, Part):
            return self._part(choice)
        if isinstance(choice, Memory) or memories.is_folder(choice):
            return memories.own_source(self.work, choice)
        specs = memories.source_specs(self.work, self.spec, str(choice))
        sources = [self._source(spec, is_large(choice)) for spec in specs]
        for source in sources:
            self._check_overlap(source.entries)
        return memories.joined(self.work, sources)

    def run(self, score: AnyScore) -> tuple[ArrayLike, About]:
        """A score's values, and what its result rows should say of it and of its memories."""
        source, score = _Stored(self), self.work.settings.filling(score, self.spec.task)
        try:
            values = score(replace(self.items, _source=source))
        except TooFewEntriesError as error:
            names = " and ".join(map(memory_name, source.asked))
            raise TooFewEntriesError(f"with the memory {names}: {error}") from error
        used = _used(source.asked, score, self.spec.task) if source.asked else {}
        return values, described(score) | used

    def stored(self, entry: Entry, column: str) -> Floats:
        """Each answer's value in one of the store's tables."""
        table = self.work.table(entry).rows
        keys = table.columns.intersection(["id", "image_id", "chosen"])
        values = self.rows[keys].merge(table, how="left").reindex(columns=[column])[column]
        if values.isna().any():
            raise NotComputedError(f"{entry.name} lacks {column} for some of these answers")
        return np.asarray(values, np.float64)

    def claims(self) -> pd.DataFrame:
        """Its captions' claims, with CHAIR's verdict on each thing: what a score must not see."""
        return claim_rows(self.work, self.spec, self.predictor, self.rows)

    @cached_property
    def _sentences(self) -> Sentences:
        return read_sentences(self.work, self.spec, self.predictor, self.rows, self.vectors.texts)

    def _check_overlap(self, entries: pd.DataFrame) -> None:
        """Every score asks again, so entries that have passed are not checked twice."""
        if self._checked.get(id(entries)) is not entries:
            check_no_overlap(_fingerprints(entries), _fingerprints(self.rows))
            self._checked[id(entries)] = entries

    def _source(self, spec: DatasetSpec, large: bool) -> BenchmarkMemory:
        """Where the profile has no larger memory, as for labelled images, both names mean one."""
        pictured = self.work.profile.pictured(self.spec)
        if large and pictured in self.work.profile.served_by(spec.name):
            return memories.large_source(self.work, spec, pictured)
        if large and spec.name in self.work.profile.large_memories:
            raise NotComputedError(
                f"the large memory was not searched for the images of {pictured.title}. "
                f"The complete memory has the same name without `{LARGE}`"
            )
        source = memories.small_source(self.work, spec, self.prompt if spec == self.spec else None)
        if self.spec.purpose == "truth":
            source = memories.without_images(self.work, source, self.spec)
        if spec.prompts and self.shared_with:
            source = memories.shared_source(self.work, spec, source, self.shared_with)
        if spec == self.spec and self.unknown_classes:
            known = ~source.entries["label"].isin(self.unknown_classes)
            return source.subset(np.flatnonzero(known))
        return source

    def _part(self, part: Part) -> BenchmarkMemory:
        source = self.memory(part.name.removeprefix(LARGE))
        if part.with_images and source.memory.has_images:
            source = self.work.kept(("with images", source.memory), source.with_images)
        if part.shots is not None:
            source = source.subset(
                _few_of_each(source.entries["label"], part.shots, self._generator())
            )
        if part.share is None or part.share == 1:
            return source
        drawn = self._generator().permutation(source.size)[: round(part.share * source.size)]
        return source.subset(np.sort(drawn))

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng([self.work.settings.seed, self.draw])


# A rival or a control that needs labels or stored tables. It gives a confidence for each answer,
# and may add what its result rows should say.
Control = Callable[[Benchmark], ArrayLike | tuple[ArrayLike, About]]


class _Stored:
    """The `Source` of a benchmark's items. It notes each memory that is `asked` for."""

    def __init__(self, whole: Benchmark) -> None:
        self._whole = whole
        self.asked: dict[MemoryChoice, BenchmarkMemory] = {}

    def memory(self, choice: MemoryChoice) -> Memory:
        if choice not in self.asked:
            self.asked[choice] = self._whole.memory(choice)
        return self.asked[choice].memory

    def candidates(self, kind: str, count: int | None) -> Vectors:
        one = self._whole
        whose = one.work, one.spec, one.predictor
        if one.predictor in one.spec.pools:
            return pooled_candidates(*whose, one.rows["id"], one.vectors.candidates, kind, count)
        return caption_candidates(*whose, one.rows["image_id"], kind, count)

    def sentences(self) -> Sentences:
        return self._whole._sentences

    def claims(self) -> pd.DataFrame:
        return self._whole.claims().drop(columns=["id", "is_there"], errors="ignore")

    def consensus_term(self, choice: MemoryChoice) -> Floats:
        work, spec = self._whole.work, self._whole.spec
        if spec.task != "captioning":
            raise NotComputedError("the consensus score is only for captions")
        if work.is_partial:
            raise NotComputedError("the store has no consensus terms for a partial encoder")
        if not isinstance(choice, str) or is_large(choice):
            raise NotComputedError("the store has consensus terms only for its complete memories")
        column = "+".join(source.name for source in memories.source_specs(work, spec, choice))
        return self._whole.stored(consensus_entry(spec.name, self._whole.predictor), column)


def marked(control: Callable[..., Any], *arguments: Any, **columns: Any) -> Control:
    """`control(*arguments, benchmark)`, whose rows have these columns even where it cannot run."""
    bound = partial(control, *arguments)
    bound.columns = columns  # type: ignore[attr-defined]
    return bound


def benchmark(
    name: str,
    *,
    predictor: str | None = None,
    prompt: str | None = None,
    settings: Settings | None = None,
    **parameters: Any,
) -> Benchmark:
    """One data set of the profile, with its answers, losses and memories.

    Args:
        name: Such as `coco`, `pets` or `sugarcrepe`.
        predictor: One that the data set's manifest lists. The default is its first captioner,
            or else the encoder itself.
        prompt: One of the manifest's class prompts.
        settings: A notebook's parameters.
        parameters: Any of those by name, such as `part="validation"`, `encoder` or `store`.
    """
    work = Workspace((settings or Settings()).changed(**parameters))
    return load_benchmark(work, work.profile.dataset(name), predictor, prompt)


def load_benchmark(
    work: Workspace,
    spec: DatasetSpec,
    predictor: str | None = None,
    prompt: str | None = None,
    part: str | None = None,
) -> Benchmark:
    """`benchmark`, in a workspace that is already open."""
    if spec.task == "memory":
        raise ValueError(f"{spec.name} is only a memory, and has no answers to score")
    stand_ins = [spec.stand_in]
    if not work.encoder.paper_name:
        stand_ins.append(f"{work.encoder.title} replaces the paper's SP-VLMs")
    if predictor == work.encoder.name:
        predictor = None
    if spec.task == "captioning" and predictor is None:
        predictor = next(iter(spec.pools), None) or _first_stored_captioner(work, spec)
    if predictor not in (None, RATED, *spec.pools):
        stand_ins.append(choose(spec.predictors, predictor, f"predictor of {spec.name}").stand_in)
    rows, vectors = load_answers(work, spec, part or work.settings.part, predictor, prompt)
    notes = () if predictor == RATED else tuple(filter(None, stand_ins))
    return Benchmark(work, spec, predictor or work.encoder.name, rows, vectors, notes, prompt)


def usual_losses(spec: DatasetSpec, settings: Settings, predictor: str | None = None) -> list[Loss]:
    """The losses that a data set, or one predictor's answers on it, are evaluated with."""
    if predictor == RATED:
        return [Loss("expert")]
    if pool := spec.pools.get(predictor or next(iter(spec.pools), "")):
        return [Loss(pool.loss)]
    of_captions = [Loss("cider", settings.beta), Loss("meteor", settings.beta_meteor)]
    if spec.task == "captioning":
        return of_captions
    return [Loss("zero_one"), *(of_captions if spec.purpose == "medical" else [])]


def _first_stored_captioner(work: Workspace, spec: DatasetSpec) -> str:
    """A store may be older than the manifest's first captioner."""
    if not spec.predictors:
        raise NotComputedError(f"the manifest of {spec.title} lists no captioner")
    for name in spec.predictors:
        if work.store.path(Entry(spec.name, "predictions", name)).exists():
            return name
    return next(iter(spec.predictors))


def _used(asked: dict[MemoryChoice, BenchmarkMemory], score: AnyScore, task: str) -> About:
    usual = [*asked.values()][-1].memory.usual_search(task)
    settings = settings_of(score)
    return {
        "memory": "+".join(dict.fromkeys(map(memory_name, asked))),
        "reach": "large" if any(map(is_large, asked)) else "small",
        "entries": max(one.size for one in asked.values()),
        **({"search": settings["search"] or usual} if "search" in settings else {}),
        "usual_search": usual,
        "note": tuple(dict.fromkeys(note for one in asked.values() for note in one.stand_ins)),
    }


def _few_of_each(labels: pd.Series, shots: ArrayLike, random: np.random.Generator) -> np.ndarray:
    """The rising positions of so many entries of each class."""
    if not (labels >= 0).all():
        raise NotComputedError("only a memory of labelled images has shots")
    counts = random.permutation(np.resize(shots, labels.max() + 1))
    shuffled = labels.iloc[random.permutation(len(labels))]
    return np.sort(shuffled.index[shuffled.groupby(shuffled).cumcount() < counts[shuffled]])


def _read_only(array: np.ndarray) -> Any:
    """One score must not change what the next one sees."""
    view = array.view()
    view.flags.writeable = False
    return view


def _fingerprints(rows: pd.DataFrame) -> dict[str, str | None]:
    digests = rows["digest"].to_numpy(object, na_value=None)
    return dict(zip(rows["image_id"].to_numpy(object), digests, strict=True))
