"""The one file format of the store: Parquet with vector columns, provenance and a checksum."""

import glob
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mapapsp_core.devices import on_every_core
from mapapsp_core.files import write_atomically
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store import codec, principal

FORMAT_VERSION = 3  # 2 adds vectors of 2 bits, and 3 those stored by their principal components
MAX_FILE_BYTES = 9_000_000

# The checksum covers every byte of the file, with its own 64 digits read as zeros.
_CHECKSUM_MARK, _BLANK_CHECKSUM = b"mapapsp-sha256:", b"0" * 64


class StoreError(ValueError):
    """A file of the feature store is missing, damaged, stale or from another encoder."""


@dataclass(frozen=True)
class Principal:
    """A precision: each vector's principal components are rounded to this `step`."""

    step: float


Precision = int | Principal  # a number is the bits of each value


@dataclass(frozen=True)
class Table:
    """Rows of ids and numbers, an (n, d) array for each vector column, and how they were made."""

    rows: pd.DataFrame
    vectors: dict[str, Vectors]
    provenance: dict[str, Any]
    precision: Precision | None = None  # of its stored vectors, if it was read and has any


def write_table(path: Path, table: Table, precision: Precision = 16) -> None:
    """Write `table`, in several files if it is large. `path` lists the others and comes last."""
    bits = principal.most_bits(precision.step) if isinstance(precision, Principal) else precision
    row_bytes = sum(v.shape[1] * bits // 8 + 4 for v in table.vectors.values()) + 32
    size = int(MAX_FILE_BYTES // row_bytes)

    def write_part(start: int) -> tuple[str, str]:
        part = path.with_suffix(f".part{1 + start // size}.parquet")
        return part.name, _write_file(part, table, slice(start, start + size), precision, {})

    later = dict(on_every_core(write_part, range(size, len(table.rows), size)))
    _write_file(path, table, slice(size), precision, later)
    for part in path.parent.glob(f"{glob.escape(path.stem)}.part*.parquet"):
        if part.name not in later:  # left by a longer version of the table
            part.unlink(missing_ok=True)


def read_table(path: Path, *, with_vectors: bool = True) -> Table:
    """Read and verify a table that `write_table` wrote. Most of the time goes on its vectors."""
    first, header = _read_file(path, with_vectors)
    if not header["parts"]:
        return first
    later = [
        _read_file(path.with_name(name), with_vectors, digest)[0]
        for name, digest in header["parts"].items()
    ]
    parts = [first, *later]
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    vectors = {name: np.concatenate([p.vectors[name] for p in parts]) for name in first.vectors}
    return Table(rows, vectors, first.provenance, first.precision)


def _encoded(columns: list[Vectors], precision: Precision) -> tuple[list[bytes], dict[str, Any]]:
    """A byte string for each row of each column in turn, and how to decode them."""
    if not isinstance(precision, Principal):
        # One scale for all columns, so that equal vectors stay equal and a tie stays a tie.
        return codec.encode(np.concatenate(columns), precision)
    if len(columns) > 1:
        raise ValueError("only a table with one vector column is stored by principal components")
    packed, how = principal.encode(columns[0], precision.step)
    return [packed, *[b""] * (len(columns[0]) - 1)], how


def _decoded(rows: list[bytes], how: dict[str, Any]) -> Vectors:
    return principal.decode(rows[0], how) if "step" in how else codec.decode(rows, how)


def _precision(how: dict[str, Any]) -> Precision:
    return Principal(how["step"]) if "step" in how else int(how["bits"])


def _write_file(
    path: Path, table: Table, span: slice, precision: Precision, parts: dict[str, str]
) -> str:
    columns = pa.Table.from_pandas(table.rows.iloc[span], preserve_index=False)
    vectors = [column[span] for column in table.vectors.values()]
    encoded, how = _encoded(vectors, precision) if vectors else ([], {})
    for number, name in enumerate(table.vectors):
        rows = encoded[number * len(columns) : (number + 1) * len(columns)]
        columns = columns.append_column(name, pa.array(rows, pa.binary()))
    header = {
        "format_version": FORMAT_VERSION,
        "provenance": table.provenance,
        "vectors": dict.fromkeys(table.vectors, how),
        "parts": parts,
    }
    sink = pa.BufferOutputStream()
    floats = [field.name for field in columns.schema if pa.types.is_floating(field.type)]
    # A dictionary as large as the file stores a vector that repeats only once.
    with pq.ParquetWriter(
        sink,
        columns.schema,
        compression="zstd",
        compression_level=1 if vectors and precision in (16, 32) else 9,  # floats hardly repeat
        use_dictionary=list(table.vectors),
        use_byte_stream_split=floats,
        dictionary_pagesize_limit=2 * MAX_FILE_BYTES,
        write_statistics=False,
        store_schema=False,
    ) as writer:
        writer.write_table(columns)
        writer.add_key_value_metadata(
            {"mapapsp": json.dumps(header), "checksum": _CHECKSUM_MARK + _BLANK_CHECKSUM}
        )
    before, _, after = _split_at_checksum(sink.getvalue().to_pybytes())
    checksum = _checksum(before, after)
    write_atomically(path, b"".join([before, checksum, after]))
    return checksum.decode()


def _read_file(
    path: Path, with_vectors: bool, expected: str | None = None
) -> tuple[Table, dict[str, Any]]:
    if not path.is_file():
        raise StoreError(f"{path} is missing")
    content = path.read_bytes()
    before, checksum, after = _split_at_checksum(content)
    if checksum != _checksum(before, after):
        raise StoreError(
            f"{path} is damaged: its checksum does not match. "
            "Restore it, or delete it and run `mapapsp features` again."
        )
    if expected and checksum.decode() != expected:
        raise StoreError(f"{path} is stale: it belongs to another version of its table")
    file = pq.ParquetFile(pa.BufferReader(content))
    header = json.loads(file.metadata.metadata[b"mapapsp"])
    if header["format_version"] > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {header['format_version']}, and this release reads "
            f"up to {FORMAT_VERSION}: upgrade mapapsp"
        )
    names = [
        name for name in file.schema_arrow.names if with_vectors or name not in header["vectors"]
    ]
    columns = file.read(names, use_threads=False)
    vectors = {
        name: _decoded(columns[name].to_numpy().tolist(), how)
        for name, how in header["vectors"].items()
        if with_vectors
    }
    rows = columns.drop_columns(list(vectors)).to_pandas()
    precision = next(map(_precision, header["vectors"].values()), None)
    return Table(rows, vectors, header["provenance"], precision), header


def _split_at_checksum(content: bytes) -> tuple[memoryview, bytes, bytes]:
    start = content.rfind(_CHECKSUM_MARK) + len(_CHECKSUM_MARK)
    end = start + len(_BLANK_CHECKSUM)
    return memoryview(content)[:start], content[start:end], content[end:]


def _checksum(before: memoryview, after: bytes) -> bytes:
    checksum = hashlib.sha256(before)
    checksum.update(_BLANK_CHECKSUM + after)
    return checksum.hexdigest().encode()
