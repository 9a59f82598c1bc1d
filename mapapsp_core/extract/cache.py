"""A model's outputs, keyed by content and saved batch by batch so that no work is done twice."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout

from mapapsp_core.devices import on_every_core
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.files import digest
from mapapsp_core.method.vectors import spans
from mapapsp_core.store.tables import StoreError, Table, read_table, write_table

Keys = list[str]
# Takes batches, with at most so many keys in all. It saves each, and yields its size.
Work = Callable[[Iterable[Keys], int], Iterator[int]]
Advance = Callable[[int], Any]  # is told each time how many more keys have been dealt with


class OutputCache:
    """The outputs of one model, for one kind of input and precision. Processes may share it."""

    def __init__(self, root: Path, made_by: dict[str, Any], bits: int = 16) -> None:
        self.made_by, self.bits = made_by, bits
        self.folder = root / digest(made_by)
        self._file_of: dict[str, str] = {}
        self._seen: set[str] = set()

    def missing(self, keys: Sequence[str]) -> list[str]:
        """The keys that no process has saved yet. A damaged batch counts as not saved."""
        for name in set(glob("*.parquet", root_dir=self.folder)) - self._seen:
            if ".part" not in name:
                with suppress(StoreError):
                    saved = read_table(self.folder / name, with_vectors=False)
                    self._file_of |= dict.fromkeys(saved.rows["key"].tolist(), name)
            self._seen.add(name)
        return [key for key in keys if key not in self._file_of]

    def lock(self, work: Any) -> FileLock:
        """The lock on a batch of keys, or on a table's name."""
        return FileLock(self.folder / "locks" / digest(work))

    def save(self, keys: Sequence[str], outputs: Table) -> None:
        """Keep one batch's outputs."""
        batch = Table(outputs.rows.assign(key=keys), outputs.vectors, self.made_by)
        write_table(self.folder / (name := f"{digest(keys)}.parquet"), batch, self.bits)
        self._file_of |= dict.fromkeys(keys, name)
        self._seen.add(name)

    def gather(self, keys: Sequence[str]) -> Table:
        """The saved rows and vectors for `keys`, in that order."""
        self.missing(keys)
        files = dict.fromkeys(self._file_of[key] for key in keys)
        batches = list(on_every_core(read_table, [self.folder / name for name in files]))
        rows = pd.concat([batch.rows for batch in batches], ignore_index=True)
        position = {key: index for index, key in enumerate(rows["key"].tolist())}
        order: Any = [position[key] for key in keys]
        if order == list(range(len(rows))):  # as for a new table, which is then not copied again
            order = slice(None)
        vectors = {
            name: np.concatenate([batch.vectors[name] for batch in batches])[order]
            for name in batches[0].vectors
        }
        return Table(rows.iloc[order].reset_index(drop=True), vectors, self.made_by)


def lacking(caches: Sequence[OutputCache], keys: Keys) -> Keys:
    """The keys that any of `caches` lacks."""
    missing = {key for cache in caches for key in cache.missing(keys)}
    return [key for key in keys if key in missing]


def fill(
    caches: Sequence[OutputCache],
    keys: Keys,
    work: Work,
    size: int,
    cluster: Cluster | None,
    advance: Advance,
) -> int:
    """Have `work` save what `caches` lack, and return how many outputs that took.

    Every process cuts the batches at the same places, so several can share them. A cluster's
    workers save into these caches exactly as other local processes would.
    """
    missing = set(lacking(caches, keys))
    every = (keys[span] for span in spans(len(keys), size))
    if not (batches := [batch for batch in every if not missing.isdisjoint(batch)]):
        return 0

    def advancing() -> Iterator[Keys]:
        for batch in batches:
            yield batch
            advance(len(missing.intersection(batch)))

    if not cluster:
        return _take_turns(caches, advancing(), work, len(missing))
    done = cluster.map(lambda n: _take_turns(caches, [batches[n]], work, size), len(batches))
    return sum(computed for computed, _ in zip(done, advancing(), strict=True))


def _take_turns(
    caches: Sequence[OutputCache], batches: Iterable[Keys], work: Work, count: int
) -> int:
    """Claim each free batch by a file lock, which the system frees if the process dies."""
    held: deque[BaseFileLock] = deque()  # several, since `work` may read ahead
    busy: list[Keys] = []

    def claimed(batches: Iterable[Keys], wait: bool) -> Iterator[Keys]:
        for batch in batches:
            try:
                held.append(caches[0].lock(batch).acquire(blocking=wait).lock)
            except Timeout:
                busy.append(batch)
                continue
            if keys := lacking(caches, batch):
                yield keys
            else:
                held.pop().release()

    def saved(claims: Iterable[Keys], count: int) -> Iterator[int]:
        for outputs in work(claims, count):
            held.popleft().release()
            yield outputs

    try:
        computed = sum(saved(claimed(batches, wait=False), count))
        for keys in claimed(busy, wait=True):  # one at a time, or two could wait for each other
            computed += sum(saved([keys], len(keys)))
        return computed
    finally:
        for lock in held:
            lock.release()
