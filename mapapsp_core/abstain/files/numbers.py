"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.abstain.files.table import UserTable

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_THOUSANDS = {".": ",", ",": "."}


def read_numbers(
    table: UserTable, names: Sequence[str], decimal: str | None = None
) -> NDArray[np.float64]:
    """A column's numbers, with NaN for any other cell. Its commas show the mark, or `decimal`."""
    cells = table.texts(names)
    if decimal != ",":
        with suppress(ValueError):  # most columns are plain, and this is faster
            return np.array([*map(float, cells)])
    if decimal is None:
        commas = [n for n, cell in enumerate(cells) if "," in cell]
        if commas and all(_is_grouped(cells[n], ",") for n in commas):
            raise ValueError(
                f"{table.name}, {table.rows[commas[0]].place}: the comma in {cells[commas[0]]!r} "
                "could mark decimals or thousands; say which with --decimal , or --decimal ."
            )
        decimal = "," if commas and not any(re.search(r",.*\.", cells[n]) for n in commas) else "."
    return np.array([_number(cell, decimal) for cell in cells])


def _is_grouped(whole: str, mark: str) -> bool:
    """Whether `whole` reads as an integer with `mark` between its thousands."""
    return bool(re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+", whole))


def _number(cell: str, decimal: str) -> float:
    whole, mark, fraction = _FLAGS.get(cell.lower(), cell).replace("\u2212", "-").partition(decimal)
    if (thousands := _THOUSANDS[decimal]) in whole and _is_grouped(whole, thousands):
        whole = whole.replace(thousands, "")
    plain = f"{whole}.{fraction}" if mark else whole
    try:
        return float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
    except ValueError:
        return math.nan
