"""Check the paper's printed tables against each other, and against its text."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from mapapsp_core.report import tables
from mapapsp_core.report.labels import Markdown, paper_column_label
from mapapsp_core.study.paper import printed
from mapapsp_core.study.results import parse_setting, save_json, select
from mapapsp_core.study.settings import Settings

Values = Any  # a pandas Series, from `row` or `block`
Statement = tuple[Values, Callable[[Values, Values], Values], Values]
_EXCEPTIONS_SHOWN = 3


def row(table: str, metric: str = "aurc", **where: object) -> Values:
    """One printed row, by data set and loss."""
    cells = printed(table).reset_index(drop=True)
    cells = cells.join(pd.DataFrame(map(parse_setting, cells["setting"])))
    return select(cells, metric=metric, **where).set_index(["dataset", "loss"])["paper_value"]


def block(table: str, metric: str = "aurc") -> Values:
    """All of a table's rows, by method, encoder, data set and loss."""
    cells = select(printed(table), metric=metric)
    return cells.set_index(["method", "sp_vlm", "dataset", "loss"])["paper_value"]


class Audit:
    """Collects statements about the printed values, each with the cells that break it."""

    def __init__(self) -> None:
        self.checks: list[dict[str, Any]] = []

    def check(self, topic: str, statements: Mapping[str, Statement]) -> Markdown:
        """A table of how often each statement holds, in the cells that its two sides share."""
        rows = []
        for text, (found, relation, expected) in statements.items():
            both = pd.concat({"found": found, "expected": expected}, axis=1, join="inner")
            if both.empty:
                raise ValueError(f"there is no cell to check for: {text}")
            broken = both[~relation(both["found"], both["expected"])].reset_index()
            mismatches = broken[["dataset", "loss", "found", "expected"]].to_dict("records")
            self.checks.append(
                {"topic": topic, "statement": text, "cells": len(both), "mismatches": mismatches}
            )
            count = f"{len(both) - len(broken)} of {len(both)}".replace(" ", "\N{NO-BREAK SPACE}")
            rows.append([text, count, _first_few(broken)])
        return tables.markdown(rows, ["Statement", "Holds in", "Exceptions"])

    def save(self, settings: Settings) -> Markdown:
        """Save every exception in `audit.json`, and say how many statements hold."""
        save_json("audit", settings, checks=self.checks)
        cells = sum(one["cells"] for one in self.checks)
        return Markdown(
            f"Of these {len(self.checks)} statements, on {cells} pairs of printed values, "
            f"{sum(not one['mismatches'] for one in self.checks)} hold in every cell."
        )


def _first_few(broken: pd.DataFrame) -> str:
    shown = [
        f"{paper_column_label(cell['dataset'], cell['loss'])}: "
        f"{_printed(cell['found'])} against {_printed(cell['expected'])}"
        for cell in broken.head(_EXCEPTIONS_SHOWN).to_dict("records")
    ]
    if more := len(broken) - len(shown):
        shown.append(f"and {more} more")
    return "; ".join(shown) or "None"


def _printed(value: float) -> str:
    return f"{value:.3f}" if value < 1 else f"{value:.2f}"
