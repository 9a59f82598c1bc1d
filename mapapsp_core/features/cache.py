"""Vectors keyed by their content, saved batch by batch so that work is never done twice."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from mapapsp_core.features.codec import Vectors
from mapapsp_core.features.tables import Table, read_table, write_table


def digest(value: Any) -> str:
    """A short, stable fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


class VectorCache:
    """The vectors of one encoder, kind of input and precision. Processes may share it.

    A process claims a batch with a file lock, which the system frees if the process dies.
    """

    def __init__(self, root: Path, made_by: dict[str, Any]) -> None:
        self.made_by = made_by
        self.folder = root / digest(made_by)
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        self._file_of: dict[str, str] = {}
        self._seen: set[str] = set()

    def missing(self, keys: Sequence[str]) -> list[str]:
        """The keys that no process has saved yet."""
        for name in set(os.listdir(self.folder)) - self._seen:
            if name.endswith(".parquet") and ".part" not in name:
                self._file_of |= dict.fromkeys(read_table(self.folder / name).rows["key"], name)
            self._seen.add(name)
        return [key for key in keys if key not in self._file_of]

    def fill(self, keys: Sequence[str], embed: Callable[[list[str]], Table], wait: bool) -> bool:
        """Save the vectors of one batch. False if another process has it and `wait` is off."""
        if not self.missing(keys):
            return True
        try:
            lock = FileLock(self.folder / "locks" / digest(keys)).acquire(blocking=wait)
        except Timeout:
            return False
        with lock:
            if todo := self.missing(keys):
                made = embed(todo)
                batch = Table(made.rows.assign(key=todo), made.vectors, self.made_by)
                write_table(self.folder / f"{digest(todo)}.parquet", batch)
        return True

    def gather(self, keys: Sequence[str]) -> Table:
        """The saved rows and vectors for `keys`, in that order."""
        self.missing(keys)
        files = sorted({self._file_of[key] for key in keys})
        batches = [read_table(self.folder / name) for name in files]
        rows = pd.concat([batch.rows for batch in batches], ignore_index=True)
        position = {key: index for index, key in enumerate(rows["key"])}
        order = [position[key] for key in keys]
        vectors: Vectors = np.concatenate([batch.vectors["vector"] for batch in batches])
        return Table(rows.iloc[order], {"vector": vectors[order]}, self.made_by)
