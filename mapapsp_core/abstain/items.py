"""From the rows of a user's table to the items that can be scored."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mapapsp_core.abstain.files.images import ImageFinder
from mapapsp_core.abstain.files.table import (
    IMAGE_COLUMNS,
    PREDICTION_COLUMNS,
    UserRow,
    UserTable,
    column_key,
    label_key,
)
from mapapsp_core.abstain.wording import no_caption, raw_output
from mapapsp_core.data.images import ImageSource, UnreadableImageError
from mapapsp_core.data.records import tidy
from mapapsp_core.store.manifests import Task

MAX_CHARACTERS = 10_000
_UNPRINTED = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff\ud800-\udfff]")  # colour codes and debris
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WRITTEN_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})[\s,]*)+\]")
_NOT_FOR_SCORES = re.compile(
    r"(input )*(label|class|truth|correct|loss|loss rule|cider|references? ?\d*|mapapsp checksum)"
)
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class Item:
    """A prediction, with its alternatives after it or with the number of its class."""

    image: ImageSource
    texts: list[str]
    chosen: int
    written: str  # the prediction, with its line breaks


@dataclass(frozen=True)
class Layout:
    """Where a table keeps what. A column left at None is looked for under its usual names."""

    images: Path | None = None
    image_column: str | None = None
    prediction_column: str | None = None
    task: Task = "captioning"
    classes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names that the image's and the prediction's columns may have."""
        return (
            (self.image_column,) if self.image_column else IMAGE_COLUMNS,
            (self.prediction_column,) if self.prediction_column else PREDICTION_COLUMNS,
        )

    def items(self, table: UserTable) -> Iterator[Item | str]:
        """For each row its item, or what is wrong with it."""
        image, prediction = map(table.require, self.columns)
        others = []
        if self.task == "matching":
            others = numbered_columns(table, "alternative") or [table.require(["alternative"])]
        finder = ImageFinder(self.images or table.folder)
        numbers = {label_key(name): number for number, name in enumerate(self.classes)}
        for row in table.rows:
            written = checked_lines(row.cells[prediction])
            texts = [tidy(written), *texts_in(row, others)]
            chosen = numbers.get(label_key(texts[0]), 0)
            try:
                yield self._fault(row, written, texts, numbers) or Item(
                    finder.find(_one(row.cells[image])), texts, chosen, written
                )
            except UnreadableImageError as error:
                yield str(error)

    def other_columns(self, table: UserTable) -> list[int]:
        """The user's own, which a score may read. An image's path can name its class."""
        own = {*map(table.require, self.columns)}
        names = enumerate(map(column_key, table.header))
        return [n for n, name in names if n not in own and not _NOT_FOR_SCORES.fullmatch(name)]

    def _fault(self, row: UserRow, written: str, texts: list[str], classes: dict[str, int]) -> str:
        if row.fault:
            return f"the row {row.fault}"
        if not texts[0]:
            return "the prediction is empty, or is not one text: put the answer alone in its column"
        if max(map(len, texts)) > MAX_CHARACTERS:
            return f"a text is longer than the limit of {MAX_CHARACTERS:,} characters"
        if not classes and (fault := raw_output(written)):
            return f"the prediction {fault}"
        if self.task == "captioning" and (fault := no_caption(written)):
            return f"the prediction {fault}"
        if classes and label_key(texts[0]) not in classes:
            return f"{texts[0]!r} is not one of the classes, which begin {self.classes[:3]}"
        return "it has no alternative" if self.task == "matching" and len(texts) < 2 else ""


def checked_text(cell: Any) -> str:
    """A cell's text, on one line."""
    return tidy(checked_lines(cell))


def checked_lines(cell: Any) -> str:
    """A cell's text. Captioners often give a list of one; any other structure counts as empty."""
    cell, *more = _values(cell) or [None]
    if more or isinstance(cell, list | dict | bytes) or cell != cell:
        return ""
    text = unicodedata.normalize("NFC", _UNPRINTED.sub("", "" if cell is None else str(cell)))
    return text.translate(_STRAIGHT_QUOTES).strip()


def numbered_columns(table: UserTable, name: str) -> list[int]:
    """The columns `name`, `names`, `name2` and so on."""
    keys = enumerate(map(column_key, table.header))
    return [number for number, key in keys if re.fullmatch(rf"{name}s? ?\d*", key)]


def texts_in(row: UserRow, columns: list[int]) -> list[str]:
    """The texts in some cells, each of which may hold a list."""
    each = (one for column in columns for one in _values(row.cells[column]))
    return [text for text in map(checked_text, each) if text]


def _one(cell: Any) -> Any:
    """The image in a list of one that was written out as text."""
    values = _values(cell) if isinstance(cell, str) else []
    return values[0] if len(values) == 1 else cell


def _values(cell: Any) -> list[Any]:
    """A list may come as an array, or written out by JSON, pandas or, with no commas, NumPy."""
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError):
            return [*map(ast.literal_eval, re.findall(_QUOTED, cell))]
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]
