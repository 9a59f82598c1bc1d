"""A model's outputs, keyed by content and saved batch by batch so that no work is done twice."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from mapapsp_core.devices import on_every_core
from mapapsp_core.files import digest
from mapapsp_core.store.tables import Table, read_table, write_table


class OutputCache:
    """The outputs of one model, for one kind of input and precision. Processes may share it.

    A process claims a batch with a file lock, which the system frees if the process dies.
    """

    def __init__(self, root: Path, made_by: dict[str, Any], bits: int = 16) -> None:
        self.made_by, self.bits = made_by, bits
        self.folder = root / digest(made_by)
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        self._file_of: dict[str, str] = {}
        self._seen: set[str] = set()

    def missing(self, keys: Sequence[str]) -> list[str]:
        """The keys that no process has saved yet."""
        for name in set(os.listdir(self.folder)) - self._seen:
            if name.endswith(".parquet") and ".part" not in name:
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
