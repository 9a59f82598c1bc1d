"""CSV and its relatives, with any common delimiter and whatever stands above the header."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from mapapsp_core.data.user_table import Row, UserTable, column_key

_DELIMITERS = ",;\t| "
_END = "\uffff"  # follows the last line, where an unclosed quote swallows it
_HEADER_WITHIN = 50  # rows
_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # text that a spreadsheet would run
_NUMBER = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?%?")


def read_delimited(text: str, expected: Sequence[str]) -> UserTable:
    """The header is the row that holds most of the `expected` names."""
    delimiter, skipped = _find_header(text, [*map(column_key, expected)])
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell may hold an image
    lines = islice(_split(text, delimiter, _quotes_are_tidy(text, delimiter)), skipped, None)
    _, header = next(lines, (0, []))
    # Two files that were joined together repeat their header.
    rows = [_row(line, cells, len(header), delimiter) for line, cells in lines if cells != header]
    return UserTable([*map(unescaped, header)], rows)


def escaped(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it. Reading takes that off."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescaped(text: str) -> str:
    """The inverse of `escaped`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _row(line: int, cells: list[str], width: int, delimiter: str) -> Row:
    cells, fault = [*map(unescaped, cells)], ""
    if any(cells[width:]):
        advice = f"a value that contains {delimiter!r} needs quotes"
        fault = f"has {len(cells)} cells and the header has {width}; {advice}" * (width > 1)
        cells[width - 1] = delimiter.join(cells[width - 1 :])
    return Row(f"line {line}", (cells + [""] * width)[:width], fault)


def _split(text: str, delimiter: str, tidy_quotes: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line.

    In a file with stray quotes, one of them could swallow the lines up to the next.
    """
    lines, line = chain(io.StringIO(text, newline=""), [_END]), 1
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and not tidy_quotes else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting)
    for row in reader:
        if row == [_END]:
            return
        if (row and row[-1].endswith(_END)) or (reader.line_num > line and not tidy_quotes):
            raise csv.Error(f"line {line} opens a quote that it does not close")
        if any(cells := [cell.strip() for cell in row]):
            yield line, cells
        line = reader.line_num + 1


def _quotes_are_tidy(text: str, delimiter: str) -> bool:
    try:
        deque(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True), 0)
    except csv.Error:
        return False
    return True


def _find_header(text: str, keys: list[str]) -> tuple[str, int]:
    """The delimiter and the row that hold most of the wanted names."""
    candidates = [(0, False, 0, 0, ",")]
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):  # a wrong delimiter can make quotes look broken
            for number, (_, row) in enumerate(islice(_split(text, delimiter), _HEADER_WITHIN)):
                matches = len({*map(column_key, row)} & {*keys})
                candidates.append((matches, delimiter != " ", -number, len(row), delimiter))
    *_, number, _, delimiter = max(candidates)
    return delimiter, -number
