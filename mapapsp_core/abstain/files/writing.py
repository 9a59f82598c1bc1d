"""Write a user's rows back, in the format that the file's name asks for."""

import base64
import csv
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mapapsp_core.formulas import escaped
from mapapsp_core.seals import BLANK_SEAL, sealing

SEAL_COLUMN = "mapapsp_checksum"
_ROWS_AT_ONCE = 10_000


def write_user_table(table: pd.DataFrame, path: Path) -> None:
    """Write every column, and a seal. In a CSV or TSV file, no text is left as a formula."""
    with sealing(path) as file:
        WRITERS[path.suffix.lower()](table.drop(columns=SEAL_COLUMN, errors="ignore"), file)


def _records(table: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    """The last one holds the seal."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        some = table.iloc[start : start + _ROWS_AT_ONCE]
        records = some.astype(object).where(some.notna(), None).to_dict("records")
        if start + len(some) == len(table):
            records[-1][SEAL_COLUMN] = BLANK_SEAL
        yield from records


def _delimited(delimiter: str, table: pd.DataFrame, file: BinaryIO) -> None:
    text = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")
    writer, names = csv.writer(text, delimiter=delimiter), [*table, SEAL_COLUMN]
    writer.writerow(escaped(str(name)) for name in names)
    writer.writerows([as_cell(record.get(name)) for name in names] for record in _records(table))
    text.detach()


def as_cell(value: Any) -> Any:
    """A value as a CSV file holds it."""
    if value is None or isinstance(value, int | float):
        return value
    return escaped(_json(value) if isinstance(value, list | dict) else _text(value))


def _text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _json(value: Any) -> str:
    return json.dumps(value, default=_text)


def _json_lines(table: pd.DataFrame, file: BinaryIO) -> None:
    file.writelines(f"{_json(record)}\n".encode() for record in _records(table))


def _json_list(table: pd.DataFrame, file: BinaryIO) -> None:
    for number, record in enumerate(_records(table)):
        file.write(f"{',' if number else '['}\n{_json(record)}".encode())
    file.write(b"\n]\n")


def _parquet(table: pd.DataFrame, file: BinaryIO) -> None:
    columns = {name: _arrow(column.tolist()) for name, column in table.items()}
    pq.write_table(pa.table(columns, metadata={SEAL_COLUMN: BLANK_SEAL}), file)


def _arrow(values: list[Any]) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # JSON lets one column mix types
        return pa.array([None if value is None else _text(value) for value in values])


WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
    ".json": _json_list,
    ".parquet": _parquet,
}
