"""Fill a store. A job can be killed at any point, and several copies can run together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd
from filelock import Timeout
from tqdm.auto import tqdm

from mapapsp_core.extract.cache import Advance, Keys, OutputCache, fill, lacking
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.extract.plans import Plan
from mapapsp_core.extract.runs import ModelPlan
from mapapsp_core.files import digest
from mapapsp_core.store.folder import BULK_KINDS, Store
from mapapsp_core.store.tables import StoreError, Table, write_table

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

# Rough cost of one input, so that the time left holds across tables of different kinds.
_COST = {"image": 10, "text": 3, "int8 image": 7, "int8 text": 2, None: 1}
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"

P = TypeVar("P", bound=Plan)


def is_as_good(stored: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """Whether a table has the `wanted` provenance, at any precision unless that says `float32`."""
    return all(stored.get(n) == wanted[n] for n in wanted if n != "mode" or "float32" in wanted)


class _Job(ABC, Generic[P]):
    """Computes what plans need, and writes their tables."""

    store: Store

    def run(self, plans: Sequence[P]) -> None:
        """Bring every planned table up to date, in order."""
        groups = self._grouped([plan for plan in plans if not self._is_current(plan)])
        ends = [0, *accumulate(map(self._cost_left, groups))]
        with tqdm(total=ends[-1], bar_format=_BAR, smoothing=0, disable=not ends[-1]) as bar:
            for group, end in zip(groups, ends[1:], strict=True):
                bar.set_description_str(group[0].entry.name)
                self._fill(group, bar.update)
                bar.update(end - bar.n)  # an earlier table may have had some of its inputs
                for plan in group:
                    with suppress(Timeout):  # another process is writing it
                        self._write(plan, wait=False)
        for plan in chain(*groups):
            self._write(plan, wait=True)

    @abstractmethod
    def _grouped(self, plans: list[P]) -> list[list[P]]:
        """Plans with the same inputs may take turns on each batch."""

    @abstractmethod
    def _cache(self, plan: P) -> OutputCache:
        """It is `made_by` everything but its input that an output depends on."""

    @abstractmethod
    def _fill(self, group: list[P], advance: Advance) -> None:
        """Save the outputs that the group lacks, and tell `advance` their cost."""

    @abstractmethod
    def _assemble(self, plan: P, outputs: dict[str, Table]) -> Table: ...

    def _cost_left(self, group: list[P]) -> int:
        caches = [*map(self._cache, group)]
        return _COST[caches[0].made_by.get("mode")] * len(lacking(caches, [*group[0].inputs]))

    def _provenance(self, plan: P) -> dict[str, Any]:
        table = {"name": plan.entry.name, "settings": plan.entry.settings, "data": plan.fingerprint}
        return {"encoder": self.store.encoder.identity} | self._cache(plan).made_by | table

    def _is_current(self, plan: P) -> bool:
        try:
            stored = self.store.read(plan.entry, with_vectors=False).provenance
        except StoreError:
            return False  # absent, stale or damaged: the cache rebuilds it
        return is_as_good(stored, self._provenance(plan))

    def _write(self, plan: P, wait: bool) -> None:
        cache = self._cache(plan)
        with cache.lock(plan.entry.name).acquire(blocking=wait):
            if not self._is_current(plan):
                made = self._assemble(plan, {n: cache.gather(k) for n, k in plan.keys.items()})
                provenance = self._provenance(plan) | made.provenance
                write_table(self.store.path(plan.entry), Table(made.rows, made.vectors, provenance))


class FeatureJob(_Job[Plan]):
    """Embeds images and texts. `load` and `how` are for its `Embedder`.

    `int8_text` is for long lists of texts, and `int8_all` for images and every kind of text.
    """

    def __init__(
        self,
        store: Store,
        load: Callable[[bool], "Encoder"] | None = None,
        *,
        int8_text: bool = False,
        int8_all: bool = False,
        **how: Any,
    ) -> None:
        self.store, self.int8_text, self.int8_all = store, int8_text, int8_all
        self.embedder = Embedder(store.encoder, store.root / "cache", load=load, **how)

    def mode(self, kind: str) -> str:
        """How the inputs of a kind of table are embedded."""
        is_int8 = self.int8_all or (self.int8_text and kind in BULK_KINDS)
        return "int8 " * is_int8 + ("image" if kind == "images" else "text")

    def _grouped(self, plans: list[Plan]) -> list[list[Plan]]:
        # The long memories go last.
        return [[plan] for plan in sorted(plans, key=lambda plan: plan.entry.kind == "captions")]

    def _cache(self, plan: Plan) -> OutputCache:
        return self.embedder.outputs(self.mode(plan.entry.kind))

    def _fill(self, group: list[Plan], advance: Advance) -> None:
        mode = self.mode(group[0].entry.kind)
        self.embedder.fill(mode, group[0].inputs, lambda count: advance(count * _COST[mode]))

    def _assemble(self, plan: Plan, outputs: dict[str, Table]) -> Table:
        rows = plan.rows.join(plan.measure()) if plan.measure else plan.rows
        vectors = {name: column.vectors["vector"] for name, column in outputs.items()}
        texts = () if plan.entry.kind == "images" else outputs.values()
        cut = sum(int(column.rows["truncated"].sum()) for column in texts)
        return Table(rows, vectors, {"truncated_texts": cut})


@dataclass
class ModelJob(_Job[ModelPlan]):
    """Runs captioners, language models, backbones and baselines."""

    store: Store
    zoo: Zoo
    batch_size: int = 32
    cluster: Cluster | None = None
    _caches: dict[str, OutputCache] = field(default_factory=dict, init=False)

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

    def _cache(self, plan: ModelPlan) -> OutputCache:
        made_by = {"kind": plan.entry.kind, "settings": plan.entry.settings}
        if (key := digest(made_by)) not in self._caches:
            self._caches[key] = OutputCache(self.store.root / "cache", made_by)
        return self._caches[key]

    def _fill(self, group: list[ModelPlan], advance: Advance) -> None:
        caches = [*map(self._cache, group)]

        def work(batches: Iterable[Keys], count: int) -> Iterator[int]:
            for batch in batches:
                self.zoo.keep_only(group[0].models)
                for plan, cache in zip(group, caches, strict=True):
                    if keys := cache.missing(batch):
                        made: Any = plan.compute(self.zoo, [plan.inputs[key] for key in keys])
                        parts = (pd.DataFrame(), {"v": made}) if plan.finish else (made, {})
                        cache.save(keys, Table(*parts, {}))
                yield len(batch)

        fill(caches, [*group[0].inputs], work, self.batch_size, self.cluster, advance)

    def _assemble(self, plan: ModelPlan, outputs: dict[str, Table]) -> Table:
        made = outputs["output"]
        columns = plan.finish(made.vectors["v"]) if plan.finish else made.rows.drop(columns="key")
        return Table(plan.rows.join(columns), {}, {})


def _can_join(plan: ModelPlan, group: list[ModelPlan]) -> bool:
    return plan.keys == group[0].keys and all(model in group[0].models for model in plan.models)
