"""Read a user's table. The end of a file's name picks its reader."""

import csv
import gc
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

from mapapsp_core.abstain.files import folders, records
from mapapsp_core.abstain.files.delimited import delimiter_of, open_text, split
from mapapsp_core.abstain.files.table import UserRow, UserTable, as_text, has_any, no_column

MAX_ROWS, MAX_CELLS, MAX_PARQUET_BYTES = 2_000_000, 20_000_000, 500_000_000
_TOO_MANY = f"it is larger than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
_TOO_LARGE = f"unpacked, it is larger than the limit of {MAX_PARQUET_BYTES // 10**6} MB"
_HEADER_WITHIN, _PARQUET_ROWS = 50, 128
_UNREADABLE = (ValueError, EOFError, LookupError, RecursionError, csv.Error, zlib.error, BadZipFile)

Read = tuple[list[str] | None, Iterator[UserRow]]  # with no header, each row's cells are a mapping


@dataclass(frozen=True)
class UserFile:
    """A file, and what it cannot say for itself. `columns` are for one that has no header."""

    path: Path
    encoding: str | None = None
    columns: list[str] | None = None


def encoded(source: Any, encoding: str | None) -> Any:
    """`source` with its encoding, if it is the path of a file."""
    return UserFile(Path(source), encoding) if isinstance(source, str | os.PathLike) else source


def read_user_table(source: Any, wanted: Sequence[str]) -> UserTable:
    """A whole file, class folders, a data frame, a Hub data set or records.

    The header is the first row with a cell that is one of the `wanted` names.
    """
    with ExitStack() as stack:
        stack.callback(gc.enable if gc.isenabled() else gc.disable)
        gc.disable()  # its passes over a million new rows would double the time
        (table,) = user_tables(source, wanted, None)
    return table


def user_tables(source: Any, wanted: Sequence[str], size: int | None) -> Iterator[UserTable]:
    """The same in pieces of `size` rows, which lifts the limits. Then a `.txt` may be captions."""
    file = encoded(source, None)
    with ExitStack() as stack:
        if isinstance(file, UserFile):
            stack.enter_context(naming(file.path))
            name, folder = str(file.path), file.path if file.path.is_dir() else file.path.parent
            header, rows = _read(file, wanted, size is None, stack)
        else:
            name, folder = "the table", Path()
            header, rows = None, records.numbered(records.python_records(file, wanted))
        if not (some := list(islice(rows, size) if size else _within_limits(rows))):
            raise ValueError("the table is empty: it has no rows of data")
        while some:
            yield UserTable(*_aligned(header, some), name, folder)
            some = list(islice(rows, size))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever a reader finds wrong becomes an error that names the file."""
    try:
        yield
    except _UNREADABLE as error:
        raise ValueError(f"{path}: {error}") from error


def _read(file: UserFile, wanted: Sequence[str], whole: bool, stack: ExitStack) -> Read:
    path = file.path
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        return None, _folder(path, wanted, whole)
    if suffix in (".parquet", ".pq"):
        return None, records.numbered(_parquet([path], whole))
    if suffix in (".xlsx", ".xlsm"):
        return _under_header(_sheet(path, wanted), wanted, file.columns)
    if suffix in (".xls", ".ods", ".zip"):
        raise ValueError("this workbook or archive cannot be read: save it as .xlsx or .csv")
    text = stack.enter_context(open_text(path, file.encoding, whole or suffix == ".json"))
    if suffix == ".json":
        return None, records.json_document(text.read(), wanted)
    if suffix in (".jsonl", ".ndjson"):
        return None, records.json_lines(text)
    start = list(islice(filter(str.strip, text), _HEADER_WITHIN)) or [""]
    headers = [line for line in start if has_any(line.split(delimiter_of(line)), wanted)]
    if suffix == ".txt" and not (whole or file.columns) and start[0] not in headers:
        return ["caption"], _captions(text, start)
    header = start[0] if file.columns or not headers else headers[0]
    delimiter = delimiter_of("" if len(file.columns or ()) == 1 else header)
    return _under_header(split(text, delimiter), wanted, file.columns)


def _folder(path: Path, wanted: Sequence[str], whole: bool) -> Iterator[UserRow]:
    """What `datasets` saved, or Parquet files, or class folders."""
    if any((path / name).exists() for name in ("state.json", "dataset_dict.json")):
        from datasets import load_from_disk

        return records.numbered(records.python_records(load_from_disk(path), wanted))
    if files := folders.parquet_files(path):
        return records.numbered(_parquet(files, whole))
    return folders.labelled_rows(path)


def _parquet(paths: list[Path], whole: bool) -> Iterator[Any]:
    from pyarrow import ArrowException

    try:
        yield from _parquet_records(paths, whole)
    except ArrowException as error:
        raise ValueError(error) from error


def _parquet_records(paths: list[Path], whole: bool) -> Iterator[Any]:
    import pyarrow.parquet as pq

    abouts = [*map(pq.read_metadata, paths)]
    if whole and sum(about.num_rows for about in abouts) > MAX_ROWS:
        raise ValueError(_TOO_MANY)
    groups = (about.row_group(n) for about in abouts for n in range(about.num_row_groups))
    if whole and sum(group.total_byte_size for group in groups) > MAX_PARQUET_BYTES:
        raise ValueError(_TOO_LARGE)
    unpacked = 0
    for file in map(pq.ParquetFile, paths):
        names = records.parquet_class_names(file)
        for batch in file.iter_batches(_PARQUET_ROWS):
            unpacked += batch.nbytes  # a value that repeats is stored once, and unpacked each time
            if whole and unpacked > MAX_PARQUET_BYTES:
                raise ValueError(_TOO_LARGE)
            yield from records.with_class_names([batch], names)


def _sheet(path: Path, wanted: Sequence[str]) -> Iterator[UserRow]:
    import openpyxl

    def has_header(sheet: Any) -> bool:
        return any(has_any(cells, wanted) for cells in islice(sheet.values, _HEADER_WITHIN))

    with path.open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        sheet = next(filter(has_header, sheets), sheets[0])
        sheet.reset_dimensions()  # some programs record them wrongly
        for number, cells in enumerate(sheet.values, 1):
            if any(map(as_text, cells)):
                yield UserRow(f"row {number}", list(cells))


def _captions(text: IO[str], start: list[str]) -> Iterator[UserRow]:
    if all("\t" in line.strip() for line in start):
        raise ValueError("every line has a tab: name its columns, as in --columns image,caption")
    text.seek(0)
    return (UserRow(f"line {n}", [line]) for n, line in enumerate(text, 1) if line.strip())


def _under_header(
    rows: Iterator[UserRow], wanted: Sequence[str], header: list[str] | None
) -> tuple[list[str], Iterator[UserRow]]:
    if header:
        return header, rows
    above = []
    for row in islice(rows, _HEADER_WITHIN):
        if has_any(names := [*map(as_text, row.cells)], wanted):
            # Two files that were joined together repeat their header.
            return names, (later for later in rows if later.cells != row.cells)
        above.append(names)
    if not above:
        return [], rows
    advice = f"If FILE has no header, name its columns, as in --columns {wanted[0]},other"
    raise ValueError(f"{no_column(wanted, max(above, key=len))}. {advice}")


def _within_limits(rows: Iterable[UserRow]) -> Iterator[UserRow]:
    cells = 0
    for number, row in enumerate(rows, 1):
        cells += len(row.cells)
        if number > MAX_ROWS or cells > MAX_CELLS:
            raise ValueError(_TOO_MANY)
        yield row


def _aligned(header: list[str] | None, rows: list[UserRow]) -> tuple[list[str], list[UserRow]]:
    """Every row gets a cell for each column."""
    if header is not None:
        return header, [r if len(r.cells) == len(header) else _fitted(r, len(header)) for r in rows]
    fields = dict.fromkeys(field for row in rows for field in row.cells)
    if not fields and rows[0].fault:
        raise ValueError(f"{rows[0].place} {rows[0].fault}")
    if len(fields) * len(rows) > MAX_CELLS:
        raise ValueError(_TOO_MANY)
    return [*map(str, fields)], [
        UserRow(r.place, [*map(r.cells.get, fields)], r.fault) for r in rows
    ]


def _fitted(row: UserRow, width: int) -> UserRow:
    cells = (row.cells + [""] * width)[:width]
    if not any(map(as_text, row.cells[width:])):
        return UserRow(row.place, cells)
    cells[-1] = ",".join(map(as_text, row.cells[width - 1 :]))
    advice = "a value that contains the delimiter needs quotes"
    return UserRow(
        row.place, cells, f"has {len(row.cells)} cells and the header has {width}; {advice}"
    )
