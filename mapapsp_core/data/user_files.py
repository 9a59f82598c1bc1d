"""Read a table as people save it: any common format, encoding, delimiter and heading."""

import codecs
import csv
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mapapsp_core.data.records import tidy

MAX_BYTES = 500_000_000
_DELIMITERS = ",;\t| "
_END = "\uffff"  # follows the last line, where an unclosed quote swallows it
_HEADER_WITHIN = 50  # rows
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class Columns:
    """The cells of some columns as text, and for each row where it stands in the file."""

    cells: dict[str, list[str]]
    places: list[str]


def read_columns(path: Path, names: Sequence[str]) -> Columns:
    """Read the named columns of a CSV, TSV, JSON, JSON Lines or Parquet file.

    Case and spacing in the header do not matter. Blank rows, and titles above the header, are
    skipped. Anything that could be misread is an error that names its place.
    """
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        rows = list(_rows(path.read_bytes(), [_key(name) for name in names]))
    except (ValueError, csv.Error, pa.ArrowException) as error:
        raise ValueError(f"{path}: {error}") from error
    if not rows:
        raise ValueError(f"{path} is empty: it has no rows of data")
    cells = {name: [row[i] for _, row in rows] for i, name in enumerate(names)}
    return Columns(cells, [f"{path}, {place}" for place, _ in rows])


Rows = Iterator[tuple[str, list[str]]]


def _rows(content: bytes, keys: list[str]) -> Rows:
    if content.startswith(b"PAR1"):
        return _record_rows(pq.read_table(pa.BufferReader(content)).to_pylist(), keys)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError("this is a workbook or an archive: save or unpack it as CSV")
    text = _decode(content)
    if not text.strip():
        return iter(())
    if text.lstrip().startswith(("{", "[")):
        return _record_rows(_json_records(text), keys)
    return _delimited_rows(text, keys)


def _decode(content: bytes) -> str:
    encoding = json.detect_encoding(content)  # tells UTF-8, -16 and -32 apart, with or without BOM
    try:
        return content.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError:
        return content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def _key(name: str) -> str:
    return tidy(name.replace("_", " ").replace("-", " ")).strip('"').casefold()


def _positions(header: Sequence[str], keys: list[str]) -> list[int]:
    found = [_key(name) for name in header]
    for key in keys:
        if key not in found:
            raise ValueError(f"no column is named {key!r}; found: {', '.join(header)[:200]}")
        if found.count(key) > 1:
            raise ValueError(f"{found.count(key)} columns are named {key!r}: keep one")
    return [found.index(key) for key in keys]


def _json_records(text: str) -> list[Any]:
    """A list of objects, an object of columns, or one object a line."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [_json_line(line, n) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if isinstance(document, list):
        return document
    if all(isinstance(column, dict) for column in document.values()):  # as pandas writes it
        labels = dict.fromkeys(label for column in document.values() for label in column)
        return [{name: column.get(label) for name, column in document.items()} for label in labels]
    if all(isinstance(column, list) for column in document.values()):
        if len({len(column) for column in document.values()}) > 1:
            raise ValueError("the lengths of its columns differ")
        return [
            dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)
        ]
    return [document]


def _json_line(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number} is not valid JSON: {error.msg}") from error


def _record_rows(records: list[Any], keys: list[str]) -> Rows:
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise ValueError(f"record {number} is not an object with named fields")
        try:
            values = [list(record.values())[i] for i in _positions(list(record), keys)]
        except ValueError as error:
            raise ValueError(f"record {number}: {error}") from error
        yield f"record {number}", ["" if value is None else str(value) for value in values]


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    lines = chain(io.StringIO(text, newline=""), [_END])
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for row in reader:
        if row == [_END]:
            return
        if row and row[-1].endswith(_END):
            raise csv.Error(f"line {line} opens a quote that is never closed")
        if any(cells := [cell.strip() for cell in row]):
            yield line, cells
        line = reader.line_num + 1


def _find_header(text: str, keys: list[str]) -> tuple[str, int]:
    """The delimiter and the row that hold most of the wanted names."""
    candidates = [(0, False, 0, 0, ",")]
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):  # a wrong delimiter can make quotes look broken
            for number, (_, row) in enumerate(islice(_split(text, delimiter), _HEADER_WITHIN)):
                matches = len({*map(_key, row)} & {*keys})
                candidates.append((matches, delimiter != " ", -number, len(row), delimiter))
    *_, number, _, delimiter = max(candidates)
    return delimiter, -number


def _delimited_rows(text: str, keys: list[str]) -> Rows:
    delimiter, skipped = _find_header(text, keys)
    rows = islice(_split(text, delimiter), skipped, None)
    _, header = next(rows, (0, []))
    positions, width = _positions(header, keys), len(header)
    for line, row in rows:
        if row == header:  # two files joined together
            continue
        if any(row[width:]):
            raise ValueError(
                f"line {line} has {len(row)} cells and the header has {width}; "
                f"a value that contains {delimiter!r} needs quotes"
            )
        row += [""] * (width - len(row))
        label = row[0].casefold().rstrip(":")
        if label in _SUMMARY_WORDS:
            raise ValueError(
                f"line {line} looks like a summary ({row[0]!r}), not an item: remove it"
            )
        yield f"line {line}", [row[position] for position in positions]
