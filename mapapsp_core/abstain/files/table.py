"""A user's table once it is read: every cell kept, and every row's place in its file."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mapapsp_core.data.records import tidy

IMAGE_COLUMNS = ("image", "image_path", "file_name", "filename", "file", "path", "image_id")
PREDICTION_COLUMNS = ("prediction", "predicted_caption", "caption")
CAPTION_COLUMNS = ("caption", "captions", "text", "sentence", "sentences")
LABEL_COLUMNS = ("label", "class")


class UserRow(NamedTuple):
    """One row. A `fault` says why its cells cannot be trusted."""

    place: str  # such as "line 7"
    cells: Any  # a list; until a table holds the row, perhaps a mapping
    fault: str = ""


@dataclass(frozen=True)
class UserTable:
    """Rows under a header. Relative paths in it start from `folder`."""

    header: list[str]
    rows: list[UserRow]
    name: str = "the table"
    folder: Path = Path()

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of `names` that is a column, whatever its case or spacing."""
        found = [*map(column_key, self.header)]
        for key in map(column_key, names):
            if found.count(key) > 1:
                raise ValueError(f"{self.name}: {found.count(key)} columns are named {key!r}")
            if key in found:
                return found.index(key)
        return None

    def has(self, *names: str) -> bool:
        """Whether one of them is a column."""
        return has_any(self.header, names)

    def require(self, names: Sequence[str]) -> int:
        """The same, or an error that lists the columns."""
        if (position := self.find(names)) is None:
            raise ValueError(f"{self.name}: {no_column(names, self.header)}")
        return position

    def texts(self, names: Sequence[str]) -> list[str]:
        """One column, as text."""
        position = self.require(names)
        return [as_text(row.cells[position]) for row in self.rows]


def no_column(names: Sequence[str], header: Sequence[str]) -> str:
    """What to say of a column that is missing."""
    found = f"no column is named {names[0]!r}; found: {', '.join(header)[:200]}"
    return f"{found}. Give the right column one of these names: {', '.join(names)}"


def column_key(name: str) -> str:
    """A name without the differences that people do not mean."""
    return tidy(name.replace("_", " ").replace("-", " ")).strip('"').casefold()


def has_any(names: Any, wanted: Sequence[str]) -> bool:
    """Whether one of `names` is exactly a wanted column's."""
    return not {column_key(as_text(name)) for name in names}.isdisjoint(map(column_key, wanted))


def as_text(cell: Any) -> str:
    """A cell's text on one line. A missing value is empty."""
    return "" if cell is None else tidy(str(cell))


def class_key(name: str) -> str:
    """Case, and an underscore in place of a space, do not make another class."""
    plain = tidy(name.replace("_", " ").replace("\u2019", "'"))
    return unicodedata.normalize("NFC", plain).casefold()


def label_key(name: str) -> str:
    """Nor does a model's full stop, or the 3.0 that pandas writes for 3."""
    return class_key(name).removesuffix(".0").rstrip(".")


def check_spellings(names: Iterable[str], what: str) -> None:
    """`A` and `a` may be two classes, or one that was typed in two ways."""
    first: dict[str, str] = {}
    for name in dict.fromkeys(names):
        other = first.setdefault(name.casefold(), name)
        if other != name:
            raise ValueError(
                f"the {what} {other!r} and {name!r} differ only in case. If they are one class, "
                "spell them alike. If they are two, give them names that differ by more"
            )
