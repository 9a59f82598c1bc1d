"""Fill a store. A job can be killed at any point, and several copies can run together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from filelock import BaseFileLock, Timeout
from tqdm.auto import tqdm

from mapapsp_core.extract.cache import OutputCache
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.extract.feeding import Feed
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.extract.plans import Plan
from mapapsp_core.extract.runs import ModelPlan
from mapapsp_core.files import digest
from mapapsp_core.store.folder import BULK_KINDS, Store
from mapapsp_core.store.tables import StoreError, Table, write_table

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

# Raise this when a change to decoding, resizing or tokenizing changes the vectors.
PREPROCESSING = "v1: upright RGB, the checkpoint's transform; text padded to its context length"

# Rough cost of one input, so that the time left holds across tables of different kinds.
_COST = {"image": 10, "text": 3, "int8 image": 7, "int8 text": 2}
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"

P = TypeVar("P", bound=Plan)
Batch = tuple[list[str], int]  # content keys, and the cost of those still missing
Advance = Callable[[int], Any]  # is told the cost of each batch that is finished


@dataclass(frozen=True)
class _Claim:
    """A batch that this process has locked, until it calls `finish`."""

    keys: list[str]
    cost: int
    lock: BaseFileLock
    advance: Advance

    def finish(self) -> None:
        self.lock.release()
        self.advance(self.cost)


@dataclass
class _Job(ABC, Generic[P]):
    """Computes what plans need, batch by batch, and writes their tables."""

    store: Store
    batch_size: int = field(default=32, kw_only=True)
    cluster: Cluster | None = field(default=None, kw_only=True)
    computed: int = field(default=0, init=False)
    _caches: dict[str, OutputCache] = field(default_factory=dict, init=False)

    def run(self, plans: Sequence[P]) -> None:
        """Bring every planned table up to date, in order."""
        groups = self._grouped([plan for plan in plans if not self._is_current(plan)])
        work = [self._batches_left(group) for group in groups]
        total = sum(cost for batches in work for _, cost in batches)
        with tqdm(total=total, bar_format=_BAR, smoothing=0, disable=not total) as bar:
            for group, batches in zip(groups, work, strict=True):
                bar.set_description_str(group[0].entry.name)
                fill = self._fill_on_cluster if self.cluster else self._fill
                if batches:
                    fill(group, batches, bar.update)
                for plan in group:
                    self._write(plan, wait=False)
        for plan in (plan for group in groups for plan in group):
            self._write(plan, wait=True)

    def forget_outputs(self) -> None:
        """Call this if the store's cache is deleted."""
        self._caches.clear()

    @abstractmethod
    def _grouped(self, plans: list[P]) -> list[list[P]]:
        """Plans with the same inputs may take turns on each batch."""

    @abstractmethod
    def _made_by(self, plan: P) -> dict[str, Any]:
        """Everything but its input that an output depends on."""

    @abstractmethod
    def _complete(self, group: list[P], claims: Iterable[_Claim], count: int) -> None:
        """Save what each claim lacks, and finish it. They have at most `count` keys."""

    @abstractmethod
    def _assemble(self, plan: P, outputs: dict[str, Table]) -> Table: ...

    def _cost(self, plan: P) -> int:
        return 1

    def _fill(self, group: list[P], batches: list[Batch], advance: Advance) -> None:
        """Take the free batches, then wait for other processes'."""
        others: list[Batch] = []

        def claim(batch: Batch, wait: bool) -> _Claim | None:
            lock = self._cache(group[0]).lock(batch[0])
            try:
                lock.acquire(blocking=wait)
            except Timeout:
                others.append(batch)
                return None
            held.callback(lock.release)
            return _Claim(*batch, lock, advance)

        def free() -> Iterator[_Claim]:
            for batch in batches:
                tried, others[:] = [*others, batch], []
                yield from filter(None, (claim(one, wait=False) for one in tried))

        with ExitStack() as held:
            self._complete(group, free(), sum(len(keys) for keys, _ in batches))
            for batch in others:  # one at a time, or two processes could wait for each other
                self._complete(group, filter(None, [claim(batch, wait=True)]), len(batch[0]))

    def _fill_on_cluster(self, group: list[P], batches: list[Batch], advance: Advance) -> None:
        """The workers save into this store's cache, exactly as other local processes would."""

        def fill_one(number: int) -> int:
            before = self.computed
            self._fill(group, [batches[number]], lambda _: None)
            return self.computed - before

        for number, computed in self.cluster.map(fill_one, len(batches)) if self.cluster else ():
            self.computed += computed
            advance(batches[number][1])

    def _save(self, plan: P, keys: list[str], outputs: Table) -> None:
        self._cache(plan).save(keys, outputs)
        self.computed += len(keys)

    def _provenance(self, plan: P) -> dict[str, Any]:
        table = {"name": plan.entry.name, "settings": plan.entry.settings, "data": plan.fingerprint}
        return {"encoder": self.store.encoder.identity} | self._made_by(plan) | table

    def _cache(self, plan: P) -> OutputCache:
        if (key := digest(made_by := self._made_by(plan))) not in self._caches:
            self._caches[key] = OutputCache(self.store.root / "cache", made_by)
        return self._caches[key]

    def _is_current(self, plan: P) -> bool:
        """A table that was embedded in int8 is as good as one in float32."""
        try:
            stored = self.store.read(plan.entry, with_vectors=False).provenance
        except StoreError:
            return False  # absent, stale or damaged: the cache rebuilds it
        wanted = self._provenance(plan)
        return all(stored.get(name) == wanted[name] for name in wanted if name != "mode")

    def _batches_left(self, group: list[P]) -> list[Batch]:
        """Unfinished batches and their costs. Every process cuts them at the same places."""
        keys, size, cost = list(group[0].inputs), self.batch_size, self._cost(group[0])
        missing = {key for plan in group for key in self._cache(plan).missing(keys)}
        batches = (keys[start : start + size] for start in range(0, len(keys), size))
        return [(b, left * cost) for b in batches if (left := len(missing.intersection(b)))]

    def _write(self, plan: P, wait: bool) -> None:
        cache = self._cache(plan)
        try:
            lock = cache.lock(plan.entry.name).acquire(blocking=wait)
        except Timeout:
            return
        with lock:
            if not self._is_current(plan):
                made = self._assemble(plan, {n: cache.gather(k) for n, k in plan.keys.items()})
                provenance = self._provenance(plan) | made.provenance
                write_table(self.store.path(plan.entry), Table(made.rows, made.vectors, provenance))


@dataclass
class FeatureJob(_Job[Plan]):
    """Embeds images and texts. `load(int8)` gives the encoder."""

    load: Callable[[bool], "Encoder"]
    int8_text: bool = False
    int8_all: bool = field(default=False, kw_only=True)  # images too, and every kind of text
    half: bool = field(default=False, kw_only=True)  # 16 bits, where the hardware is faster so
    weights: str | None = None  # a digest of a fine-tuned encoder's training
    _encoders: dict[bool, "Encoder"] = field(default_factory=dict, init=False)

    def writing_to(self, root: Path) -> "FeatureJob":
        """The same job for another store. The two share their loaded encoder."""
        other = replace(self, store=Store(root, self.store.encoder))
        other._encoders = self._encoders
        return other

    def unload(self) -> None:
        """Free the encoder's memory for other models."""
        self._encoders.clear()

    def _grouped(self, plans: list[Plan]) -> list[list[Plan]]:
        # The long memories go last.
        return [[plan] for plan in sorted(plans, key=lambda plan: plan.entry.kind == "captions")]

    def _mode(self, plan: Plan) -> str:
        if plan.entry.kind == "images":
            return "int8 image" if self.int8_all else "image"
        is_int8 = self.int8_all or (self.int8_text and plan.entry.kind in BULK_KINDS)
        return "int8 text" if is_int8 else "text"

    def _cost(self, plan: Plan) -> int:
        return _COST[self._mode(plan)]

    def _made_by(self, plan: Plan) -> dict[str, Any]:
        identity = self.store.encoder.identity
        made_by = {"encoder": identity, "preprocessing": PREPROCESSING, "mode": self._mode(plan)}
        return made_by | ({"weights": self.weights} if self.weights else {})

    def _complete(self, group: list[Plan], claims: Iterable[_Claim], count: int) -> None:
        plan = group[0]
        ahead, behind = tee(self._unfinished(plan, claims))
        inputs = ([plan.inputs[key] for key in claim.keys] for claim in ahead)
        for (vectors, cut), claim in zip(self._feed(plan).run(inputs, count), behind, strict=True):
            rows = pd.DataFrame({"truncated": cut})
            self._save(plan, claim.keys, Table(rows, {"vector": vectors}, {}))
            claim.finish()

    def _unfinished(self, plan: Plan, claims: Iterable[_Claim]) -> Iterator[_Claim]:
        for claim in claims:
            if keys := self._cache(plan).missing(claim.keys):
                yield replace(claim, keys=keys)
            else:
                claim.finish()

    def _feed(self, plan: Plan) -> Feed:
        if (int8 := self._mode(plan).startswith("int8")) not in self._encoders:
            self._encoders[int8] = self.load(int8)
        kind = Feed.of_images if plan.entry.kind == "images" else Feed.of_texts
        return kind(self._encoders[int8], self.half)

    def _assemble(self, plan: Plan, outputs: dict[str, Table]) -> Table:
        rows = plan.rows.join(plan.measure()) if plan.measure else plan.rows
        vectors = {name: column.vectors["vector"] for name, column in outputs.items()}
        cut = int(np.sum([column.rows["truncated"] for column in outputs.values()]))
        return Table(rows, vectors, {"truncated_texts": cut})


@dataclass
class ModelJob(_Job[ModelPlan]):
    """Runs captioners, language models, backbones and baselines."""

    zoo: Zoo

    def _grouped(self, plans: list[ModelPlan]) -> list[list[ModelPlan]]:
        """Baselines that share a model take turns, so that it reads each image once for all.

        Groups with the same models follow each other, so that those are loaded once.
        """
        groups: list[list[ModelPlan]] = []
        for plan in sorted(plans, key=lambda p: (-len(p.models), [m.name for m in p.models])):
            if group := next(filter(partial(_can_join, plan), groups), None):
                group.append(plan)
            else:
                groups.append([plan])
        return groups

    def _made_by(self, plan: ModelPlan) -> dict[str, Any]:
        return {"kind": plan.entry.kind, "settings": plan.entry.settings}

    def _complete(self, group: list[ModelPlan], claims: Iterable[_Claim], count: int) -> None:
        for claim in claims:
            for plan in group:
                if keys := self._cache(plan).missing(claim.keys):
                    self.zoo.keep_only(group[0].models)
                    self._save(plan, keys, plan.compute(self.zoo, [plan.inputs[k] for k in keys]))
            claim.finish()

    def _assemble(self, plan: ModelPlan, outputs: dict[str, Table]) -> Table:
        return Table(plan.rows.join(plan.finish(outputs["output"])), {}, {})


def _can_join(plan: ModelPlan, group: list[ModelPlan]) -> bool:
    return plan.keys == group[0].keys and all(model in group[0].models for model in plan.models)
