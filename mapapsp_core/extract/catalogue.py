"""The captions of a large memory in a fixed random order, kept on disk."""

import hashlib
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from mapapsp_core.data.overlap import check_no_overlap
from mapapsp_core.data.readers.caption_lists import LISTS, each_caption
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import DatasetSpec, Profile, choose

_COLUMNS = ["position", "source", "image_id", "text"]
_NO_LIMIT = -1  # in SQLite


class Catalogue:
    """Each distinct caption once. Their digests order them, so any first part is a fair sample."""

    def __init__(
        self, database: sqlite3.Connection, rows: Iterable[tuple[str, str, str]], limit: int | None
    ) -> None:
        self._database = database
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE found (key PRIMARY KEY, source, image_id, text) WITHOUT ROWID;"
        )
        keyed = ((digest(row[-1]), *row) for row in rows)
        database.executemany("INSERT OR IGNORE INTO found VALUES (?, ?, ?, ?)", keyed)
        ordered = "CREATE TABLE captions AS SELECT * FROM found ORDER BY key LIMIT ?"
        database.execute(ordered, [limit or _NO_LIMIT])
        self.size: int = database.execute("SELECT count(*) FROM captions").fetchone()[0]
        keys = hashlib.sha256()
        for (key,) in database.execute("SELECT key FROM captions ORDER BY rowid"):
            keys.update(key.encode())
        self.fingerprint = keys.hexdigest()[:24]

    def at(self, positions: Iterable[int]) -> pd.DataFrame:
        """The `source`, `image_id` and `text` at each `position`, counted from 0."""
        query = "SELECT rowid - 1, source, image_id, text FROM captions WHERE rowid = ?"
        rows = [self._database.execute(query, [int(p) + 1]).fetchone() for p in positions]
        return pd.DataFrame(rows, columns=_COLUMNS)


@contextmanager
def open_catalogue(
    profile: Profile, memory: str, data: Path, evaluated: Collection[str], scratch: Path
) -> Iterator[Catalogue]:
    """The large memory behind `memory`, checked to hold no caption of an `evaluated` image."""
    specs = map(profile.dataset, profile.large_memories[memory])
    rows = (row for spec in specs for row in _rows(spec, data, evaluated, profile.drop_overlap))
    scratch.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=scratch) as folder,
        closing(sqlite3.connect(Path(folder, "captions.sqlite"))) as database,
    ):
        yield Catalogue(database, rows, profile.largest_memory)


def _rows(
    spec: DatasetSpec, data: Path, evaluated: Collection[str], drop_overlap: bool
) -> Iterator[tuple[str, str, str]]:
    choose(LISTS, spec.reader, "reader for a large memory")
    for caption in each_caption(spec.reader, data / spec.folder, **spec.options):
        if caption.image_id not in evaluated:
            yield spec.name, caption.image_id, caption.text
        elif not drop_overlap:
            check_no_overlap({caption.image_id: None}, {caption.image_id: None})
