"""Text files: their encoding, their delimiter and their quotes."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

from mapapsp_core.abstain.files.table import UserRow
from mapapsp_core.formulas import unescaped

MAX_TEXT_BYTES = 250_000_000
_DELIMITERS, _ONE_COLUMN = "\t;|,", "\x1f"


@contextmanager
def open_text(path: Path, encoding: str | None = None, limited: bool = True) -> Iterator[IO[str]]:
    """A file in Unicode or else in `encoding`, unpacked if its name ends in `.gz`."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        encoding = encoding or json.detect_encoding(file.read(4))
        if limited and file.seek(MAX_TEXT_BYTES) and file.read(1):
            raise ValueError(f"its text is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
        file.seek(0)
        text = TextIOWrapper(file, encoding, newline="")
        try:
            yield text
        except UnicodeDecodeError as error:
            line = _line_at(file, file.tell() - len(error.object) + error.start)
            raise ValueError(
                f"line {line} is not {encoding} text. Save it as UTF-8, or give its encoding, such "
                "as --encoding cp1252 for Excel's. If it is no text file, check the end of its name"
            ) from error


def _line_at(file: IO[bytes], offset: int) -> int:
    file.seek(0)
    return next((number for number, _ in enumerate(file, 1) if file.tell() > offset), 1)


def delimiter_of(line: str) -> str:
    """The delimiter of one line. A header shows it better than rows of prose do."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(line[:2000], _DELIMITERS).delimiter
    except csv.Error:
        return _ONE_COLUMN


def split(file: IO[str], delimiter: str) -> Iterator[UserRow]:
    """The rows that are not blank. A stray quote could swallow the lines up to the next."""
    csv.field_size_limit(MAX_TEXT_BYTES)  # a cell may hold an image
    tidy = _quotes_are_tidy(file, delimiter)
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and not tidy else csv.QUOTE_MINIMAL
    file.seek(0)
    reader, line = csv.reader(file, delimiter=delimiter, skipinitialspace=True, quoting=quoting), 1
    for row in reader:
        if reader.line_num > line and not tidy:
            raise ValueError(f"line {line} opens a quote that it does not close")
        if reader.line_num > line and _swallows_rows(row, delimiter):
            raise ValueError(
                f"lines {line} to {reader.line_num} look like rows, but quotes join them into one "
                "cell. Remove the stray quotes or, if it is one text, its line breaks"
            )
        if any(cells := [unescaped(cell.strip()) for cell in row]):
            yield UserRow(f"line {line}", cells)
        line = reader.line_num + 1


def _quotes_are_tidy(file: IO[str], delimiter: str) -> bool:
    """Many TSV files use no quoting, so there a cell that holds whole rows is no cell."""
    file.seek(0)
    rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return not any(delimiter == "\t" and _holds_rows(row, delimiter) for row in rows)
    except csv.Error:
        return False


def _holds_rows(row: list[str], delimiter: str) -> bool:
    broken = (cell for cell in row if "\n" in cell or "\r" in cell)
    return any(cell.count(delimiter) >= len(row) - 1 for cell in broken)


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether each later line of a cell has a row's delimiters. Prose has a space after its own."""
    marks = re.compile(rf"{re.escape(delimiter)}\S")
    later = [line for cell in row for line in cell.splitlines()[1:] if line.strip()]
    return bool(later) and all(len(marks.findall(line)) >= len(row) - 1 > 0 for line in later)
