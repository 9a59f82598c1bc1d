"""Tables of pooled gains, of templates and of plain values, in Markdown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

import pandas as pd
from tabulate import tabulate

from mapapsp_core.report.labels import (
    TASKS,
    Markdown,
    encoder_title,
    escape_markdown,
    mark,
    minus,
    percent,
    rivals,
    span,
)
from mapapsp_core.report.pooling import gains, measured, pooled_by

NOTHING = Markdown("Nothing could be compared with these settings.")


def summary(frame: pd.DataFrame, by: str = "task") -> Markdown:
    """Each score's pooled gain over each of its rivals, with a column for each value of `by`."""
    if (rows := gains(frame)).empty:
        return NOTHING
    if (rows.groupby("method")["sp_vlm"].nunique() > 1).any():
        rows = rows.assign(method=rows["method"] + ", with " + rows["sp_vlm"].map(encoder_title))
    found = pooled_by(rows, ["method", "against", by])
    found["compared"] = found[by].map(rows.groupby(by)["dataset"].nunique())
    names, corner = found["method"].map(escape_markdown), f"Gain over {rivals(frame)}"
    if found["against"].nunique() > 1:
        names += "<br><small>over " + found["against"].map(escape_markdown) + "</small>"
        corner = "Gain"
    corner = f"{escape_markdown(corner)}<br><small>with its 95% interval; ▲ better, ▼ worse</small>"
    columns = [TASKS.get(value, value or "All") for value in found[by]]
    return _grid(corner, names, columns, [pooled_cell(r) + _share(r) for r in found.itertuples()])


def pooled_cell(row: Any) -> str:
    """A pooled gain, in bold if it is clear, with its interval below."""
    text, sign = percent(row.gain), mark(row.low, row.high)
    return f"{f'**{text}**' if sign else text}{sign}<br><small>{span(row.low, row.high)}</small>"


def pivot(frame: pd.DataFrame, corner: str, row: str, cells: Mapping[str, str]) -> Markdown:
    """A table of templates, each of which is filled from every measured row that has its fields.

    `row` is a row's heading, and `cells` gives the cell below each column's heading.
    """
    found = []
    for column, cell in cells.items():
        fields = [name for _, name, _, _ in Formatter().parse(cell) if name]
        has_fields = frame.reindex(columns=fields).notna().all(axis=1)
        for record in measured(frame[has_fields]).to_dict("records"):
            found.append([template.format_map(record) for template in (row, column, cell)])
    if not found:
        return NOTHING
    rows, columns, texts = zip(*found, strict=True)
    texts = tuple(escape_markdown(minus(text)) for text in texts)
    return _grid(corner, [*map(escape_markdown, rows)], columns, texts)


def markdown(rows: Sequence[Sequence[str]], header: Sequence[str]) -> Markdown:
    """A table of cells that are already Markdown."""
    return Markdown(tabulate(rows, header, "pipe", disable_numparse=True) if len(rows) else "")


def of_frame(frame: pd.DataFrame) -> Markdown:
    """A Markdown table of plain values, without the frame's index."""
    cells = frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    cells = cells.map(lambda cell: escape_markdown(cell) if isinstance(cell, str) else f"{cell:,}")
    return markdown(cells.to_numpy().tolist(), [*map(escape_markdown, frame.columns)])


def deviations(table: pd.DataFrame) -> Markdown:
    """A list of what stands in for the paper's set-up, and of why any cell was not run."""
    stand_ins = table.loc[table["status"] == "stand_in", "note"].str.split("; ").explode()
    gaps = "Not run: " + table.loc[table["status"] == "not_run", "note"].str.replace("`", "")
    notes = dict.fromkeys([*stand_ins, *gaps])
    return Markdown("\n".join(f"- {escape_markdown(_sentence(note))}." for note in notes))


def _grid(corner: str, rows: Any, columns: Sequence[str], texts: Sequence[str]) -> Markdown:
    """Each text in its row and column, in the order in which they first appear."""
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for row, column, text in zip(rows, columns, texts, strict=True):
        if table[row].setdefault(column, text) != text:
            raise ValueError(f"{row} has two values under {column}: keep one of the rows")
    order = dict.fromkeys(columns)
    lines = [[row, *(own.get(column, "") for column in order)] for row, own in table.items()]
    return markdown(lines, [corner, *map(escape_markdown, order)])


def _share(row: Any) -> str:
    if row.datasets == row.compared:
        return ""
    return f"<br><small>on {row.datasets:.0f} of {row.compared} data sets</small>"


def _sentence(text: str) -> str:
    """Capitalise a plain first word, but not a name such as e-SNLI-VE."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
