"""A user's latest vectors, kept between runs in a file of bounded size that only they can read.

A fault of the file costs only time: whatever it cannot give is embedded again.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from zlib import crc32

Kept = tuple[str, str, bytes]  # an input's key, a note on it, and its vector

MOST_BYTES = 10**9
_SIZE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


def recall(file: Path, maker: str, keys: Iterable[str]) -> list[Kept]:
    """Those of `keys` that it holds from `maker`, undamaged."""
    with suppress(OSError, sqlite3.Error), _opened(file) as kept:
        query = "SELECT key, note, vector, crc FROM kept WHERE maker = ? AND key = ?"
        rows = (row for key in keys for row in kept.execute(query, (maker, key)))
        return [row[:3] for row in rows if row[3] == _crc(*row[:3])]
    return []


def keep(file: Path, maker: str, rows: Iterable[Kept]) -> None:
    """When it is full, the oldest make room."""
    with suppress(OSError, sqlite3.Error), _opened(file) as kept:
        checked = ((maker, *row, _crc(*row)) for row in rows)
        kept.executemany("REPLACE INTO kept VALUES (?, ?, ?, ?, ?)", checked)
        while kept.execute(_SIZE).fetchone()[0] > MOST_BYTES:
            kept.execute("DELETE FROM kept WHERE rowid = (SELECT min(rowid) FROM kept)")


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(0o600)
    file.chmod(0o600)  # which fails on another user's file
    try:
        with closing(sqlite3.connect(file)) as kept, kept:
            kept.execute("PRAGMA synchronous = OFF")
            columns = "maker, key, note, vector, crc, UNIQUE (maker, key)"
            kept.execute(f"CREATE TABLE IF NOT EXISTS kept ({columns})")
            yield kept
    except sqlite3.DatabaseError as error:
        if not isinstance(error, sqlite3.OperationalError):  # damaged, and not just busy or full
            file.unlink()
        raise


def _crc(key: str, note: str, vector: bytes) -> int:
    return crc32(vector, crc32(f"{key}{note}".encode()))
