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

    def check(self, topic: str, statements: Mapping[str, Statement]) -> None:
        """Test each statement in the cells that its two sides share."""
        for text, (found, relation, expected) in statements.items():
            both = pd.concat({"found": found, "expected": expected}, axis=1, join="inner")
            if both.empty:
                raise ValueError(f"there is no cell to check for: {text}")
            broken = both[~relation(both["found"], both["expected"])].reset_index()
            mismatches = broken[["dataset", "loss", "found", "expected"]].to_dict("records")
            self.checks.append(
                {"topic": topic, "statement": text, "cells": len(both), "mismatches": mismatches}
            )

    def save(self, settings: Settings) -> Markdown:
        """Save every exception in `audit.json`, and show how often each statement holds."""
        save_json("audit", settings, checks=self.checks)
        return tables.markdown(
            [*map(_line, self.checks)], ["Statement", "Holds in", "First exception"]
        )


def _line(check: dict[str, Any]) -> list[str]:
    examples = (
        f"{paper_column_label(c['dataset'], c['loss'])}: {c['found']:g} against {c['expected']:g}"
        for c in check["mismatches"]
    )
    count = f"{check['cells'] - len(check['mismatches'])}&nbsp;of&nbsp;{check['cells']}"
    return [check["statement"], count, next(examples, "")]
