"""Fill a store. The job can be killed at any point, and several copies can run together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from mapapsp_core.data.images import open_image
from mapapsp_core.features.cache import VectorCache, digest
from mapapsp_core.features.plans import BULK_KINDS, Plan
from mapapsp_core.features.store import Store
from mapapsp_core.features.tables import StoreError, Table, write_table

if TYPE_CHECKING:
    from mapapsp_core.models.encoders import Encoder

# Raise this when a change to decoding, resizing or tokenizing changes the vectors.
PREPROCESSING = "v1: upright RGB, the checkpoint's transform; text padded to its context length"

# Rough cost of one input, so that the time left holds across tables of different kinds.
_COST = {"image": 10, "text": 3, "int8 text": 2}
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"

Batch = tuple[list[str], int]  # content keys, and the cost of those still missing


@dataclass
class FeatureJob:
    """Embeds what the plans need and writes their tables. `load(int8_text)` gives the encoder."""

    store: Store
    load: Callable[[bool], "Encoder"]
    int8_text: bool = False
    batch_size: int = 32
    embedded: int = field(default=0, init=False)
    _encoders: dict[bool, "Encoder"] = field(default_factory=dict, init=False)
    _caches: dict[str, VectorCache] = field(default_factory=dict, init=False)

    def run(self, plans: Sequence[Plan]) -> None:
        """Bring every planned table up to date, in order."""
        todo = [plan for plan in plans if not self._is_current(plan)]
        work = [self._batches_left(plan) for plan in todo]
        total = sum(cost for batches in work for _, cost in batches)
        with tqdm(total=total, bar_format=_BAR, smoothing=0, disable=not total) as bar:
            for plan, batches in zip(todo, work, strict=True):
                bar.set_description_str(plan.entry.name)
                for cost in self._fill(plan, batches):
                    bar.update(cost)
                self._write(plan, wait=False)
        for plan in todo:
            self._write(plan, wait=True)

    def _fill(self, plan: Plan, batches: list[Batch]) -> Iterator[int]:
        """Take the free batches, then wait for other processes'. Yields costs as batches finish."""
        fill = partial(self._cache(plan).fill, embed=partial(self._embed, plan))
        open_batches: list[Batch] = []
        for batch in batches:
            open_batches.append(batch)
            for keys, cost in list(open_batches):
                if fill(keys, wait=False):
                    open_batches.remove((keys, cost))
                    yield cost
        for keys, cost in open_batches:
            fill(keys, wait=True)
            yield cost

    def _mode(self, plan: Plan) -> str:
        if plan.entry.kind == "images":
            return "image"
        return "int8 text" if self.int8_text and plan.entry.kind in BULK_KINDS else "text"

    def _made_by(self, plan: Plan) -> dict[str, Any]:
        identity = self.store.encoder.identity
        return {"encoder": identity, "preprocessing": PREPROCESSING, "mode": self._mode(plan)}

    def _provenance(self, plan: Plan) -> dict[str, Any]:
        table = {"name": plan.entry.name, "settings": plan.entry.settings, "data": plan.fingerprint}
        return self._made_by(plan) | table

    def _cache(self, plan: Plan) -> VectorCache:
        if (mode := self._mode(plan)) not in self._caches:
            self._caches[mode] = VectorCache(self.store.root / "cache", self._made_by(plan))
        return self._caches[mode]

    def _is_current(self, plan: Plan) -> bool:
        try:
            return self._provenance(plan).items() <= self.store.read(plan.entry).provenance.items()
        except StoreError:
            return False  # absent, stale or damaged: the cache rebuilds it

    def _batches_left(self, plan: Plan) -> list[Batch]:
        """Unfinished batches and their costs. Every process cuts them at the same places."""
        keys, size = list(plan.inputs), self.batch_size
        missing, cost = set(self._cache(plan).missing(keys)), _COST[self._mode(plan)]
        batches = (keys[start : start + size] for start in range(0, len(keys), size))
        return [(b, left * cost) for b in batches if (left := len(missing.intersection(b)))]

    def _embed(self, plan: Plan, keys: list[str]) -> Table:
        if (int8 := self._mode(plan) == "int8 text") not in self._encoders:
            self._encoders[int8] = self.load(int8)
        encoder, inputs = self._encoders[int8], [plan.inputs[key] for key in keys]
        if plan.entry.kind == "images":
            vectors = encoder.embed_images([open_image(Path(path)) for path in inputs])
            truncated = [False] * len(keys)
        else:
            texts = [str(text) for text in inputs]
            vectors, truncated = encoder.embed_texts(texts), encoder.truncated(texts)
        self.embedded += len(keys)
        return Table(pd.DataFrame({"truncated": truncated}), {"vector": vectors}, {})

    def _write(self, plan: Plan, wait: bool) -> None:
        cache = self._cache(plan)
        try:
            lock = FileLock(cache.folder / "locks" / digest(plan.entry.name)).acquire(blocking=wait)
        except Timeout:
            return
        with lock:
            if self._is_current(plan):
                return
            columns = {name: cache.gather(keys) for name, keys in plan.keys.items()}
            rows = plan.rows.join(plan.measure()) if plan.measure else plan.rows
            vectors = {name: column.vectors["vector"] for name, column in columns.items()}
            cut = int(np.sum([column.rows["truncated"] for column in columns.values()]))
            provenance = self._provenance(plan) | {"truncated_texts": cut}
            write_table(self.store.path(plan.entry), Table(rows, vectors, provenance))
