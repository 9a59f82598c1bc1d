"""Stream a large memory through the encoder once, and keep each evaluated image's neighbours.

The running neighbours are saved after each segment. They are enough to go on from: a vector that
was lost with the store's cache is embedded again when it is needed.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from numpy.typing import NDArray
from tqdm.auto import tqdm

from mapapsp_core.data.records import EVALUATION_ROLES
from mapapsp_core.extract.catalogue import Catalogue
from mapapsp_core.extract.job import FeatureJob, is_as_good
from mapapsp_core.files import digest
from mapapsp_core.method.search import Neighbours, best_of, nearest
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import (
    NEIGHBOURHOOD,
    Entry,
    NotComputedError,
    Store,
    large_entry,
    recorded_sizes,
)
from mapapsp_core.store.manifests import Profile
from mapapsp_core.store.tables import StoreError, Table, read_table, write_table

_BATCHES_IN_A_SEGMENT = 64

# From the neighbours and the retrieved entries at one size, each item's scores.
Scoring = Callable[[pd.DataFrame, Table], pd.DataFrame]


def query_images(profile: Profile, store: Store, memory: str) -> tuple[list[str], Vectors]:
    """The test and validation images of the stored data sets that `memory` serves, each once."""
    found: dict[str, Vectors] = {}
    for spec in profile.served_by(memory):
        with suppress(NotComputedError):
            images = store.read(Entry(spec.name, "images"))
            rows = images.rows[images.rows["role"].isin(EVALUATION_ROLES)]
            found |= zip(rows["image_id"], images.vectors["vector"][rows.index], strict=True)
    return sorted(found), np.array([found[id_] for id_ in sorted(found)], np.float32)


def as_rows(image_ids: list[str], found: Neighbours) -> pd.DataFrame:
    """The rows of a `neighbours` table."""
    ids = np.repeat(image_ids, found.rows.shape[1])
    columns = {"position": found.rows.astype(np.int32), "similarity": found.similarities}
    return pd.DataFrame({"image_id": ids} | {name: c.ravel() for name, c in columns.items()})


@dataclass
class Stream:
    """One large memory on its way through `job`'s encoder. Several processes may share it."""

    profile: Profile
    memory: str
    catalogue: Catalogue
    job: FeatureJob
    scoring: Scoring

    def run(self) -> None:
        """Go on from the saved neighbours until the memory ends."""
        if not self._queries[0]:
            return
        step, done = _BATCHES_IN_A_SEGMENT * self.job.embedder.size, self._saved()[0]
        with tqdm(desc=self.memory, total=self.catalogue.size, initial=done, leave=False) as bar:
            while (done := self._saved()[0]) < self.catalogue.size:
                stop = min((done // step + 1) * step, self.catalogue.size)
                vectors = self._embedded(np.arange(done, stop), f"{done}-{stop}")
                with FileLock(self._cache / "merging.lock"):
                    if (saved := self._saved())[0] == done:
                        self._merge(saved[1], vectors, done)
                bar.update(stop - bar.n)

    @cached_property
    def _queries(self) -> tuple[list[str], Vectors]:
        return query_images(self.profile, self.job.store, self.memory)

    @cached_property
    def _cache(self) -> Path:
        made_by = [self.job.store.encoder.identity, self.job.int8_text, self.catalogue.fingerprint]
        return self.job.store.root / "cache" / "streams" / digest([*made_by, *self._precision])

    @cached_property
    def _precision(self) -> dict[str, Any]:
        """What a search in float32 notes, and asks of the one that it goes on from."""
        return (
            {} if self.job.embedder.half else self.job.embedder.made_by(self.job.mode("captions"))
        )

    @cached_property
    def _inputs(self) -> str:
        return digest([self.catalogue.fingerprint, self._queries[0]])

    def _saved(self) -> tuple[int, Neighbours]:
        """How many entries have been searched, and the nearest of them."""
        shape = len(self._queries[0]), -1
        with suppress(StoreError):
            table = self.job.store.read(large_entry(self.profile, self.memory, "neighbours"))
            if is_as_good(table.provenance, {"data": self._inputs} | self._precision):
                rows, similarities = (table.rows[c].to_numpy() for c in ("position", "similarity"))
                found = Neighbours(
                    rows.astype(np.int64).reshape(shape), similarities.reshape(shape)
                )
                return table.provenance["entries"], found
        return 0, Neighbours(np.zeros((shape[0], 0), np.int64), np.zeros((shape[0], 0), np.float32))

    def _merge(self, best: Neighbours, vectors: Vectors, start: int) -> None:
        """Take in one segment. The neighbours are saved last, as the mark of progress."""
        stop, sizes, first = start + len(vectors), recorded_sizes(self.catalogue.size), start
        for size in sorted({stop, *(size for size in sizes if start < size < stop)}):
            keys = vectors[first - start : size - start]
            new = nearest(self._queries[1], keys, min(NEIGHBOURHOOD, len(keys)), "numpy")
            similarities = np.hstack([best.similarities, new.similarities])
            best = best_of(np.hstack([best.rows, first + new.rows]), similarities, NEIGHBOURHOOD)
            first = size
            if size in sizes:
                retrieved = self._retrieved(np.unique(best.rows))
                scores = self.scoring(as_rows(self._queries[0], best), retrieved)
                self._write("scores", Table(scores, {}, {}), size)
        if stop == self.catalogue.size:
            self._write("retrieved", retrieved, stop)
        self._write("neighbours", Table(as_rows(self._queries[0], best), {}, {}), stop)

    def _retrieved(self, positions: NDArray[np.int64]) -> Table:
        """The entries at these rising positions, in float16 to save room."""
        found: dict[int, Any] = {}
        for table in map(read_table, self._cache.glob("*/captions.parquet")):
            rows = table.rows[table.rows["position"].isin(positions)]
            own = table.vectors["vector"][rows.index].astype("f2")
            found |= zip(rows["position"], own, strict=True)
        if len(lost := np.setdiff1d(positions, [*found])):
            found |= zip(lost, self._embedded(lost, digest(positions.tolist())), strict=True)
        vectors = np.array([found[position] for position in positions], "f2")
        return Table(self.catalogue.at(positions).drop(columns="text"), {"vector": vectors}, {})

    def _embedded(self, positions: NDArray[np.int64], name: str) -> Vectors:
        """Each segment has a small cache of its own, so that nothing grows with the memory."""
        rows, mode = self.catalogue.at(positions), self.job.mode("captions")
        embedder = replace(self.job.embedder, cache=self._cache / name)
        vectors = embedder.texts(rows["text"].tolist(), mode).vectors
        self.job.embedder.computed += embedder.computed
        write_table(embedder.cache / "captions.parquet", Table(rows[["position"]], vectors, {}))
        return vectors["vector"]

    def _write(self, kind: str, table: Table, size: int) -> None:
        entry = large_entry(self.profile, self.memory, kind, size if kind == "scores" else None)
        about = self._precision | {"encoder": self.job.store.encoder.identity, "name": entry.name}
        provenance = about | {"settings": entry.settings, "data": self._inputs, "entries": size}
        write_table(self.job.store.path(entry), Table(table.rows, table.vectors, provenance))
