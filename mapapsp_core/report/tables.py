"""Any comparison's rows as a table: in HTML, in LaTeX or as text. No row is left out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from mapapsp_core.report.html import Cell, HtmlTable, Row, Tables
from mapapsp_core.report.labels import (
    TASKS,
    as_text,
    dataset_titles,
    listing,
    memory_label,
    percent,
    span,
)
from mapapsp_core.report.pooling import measured

_WIDEST = 4  # columns beside the first two, so that a table fits a page
_MARKS = {"better": " ▲", "worse": " ▼", "unclear": ""}
_NOT_RUN = Cell("not run", style="not_run")


def results(frame: pd.DataFrame) -> Tables:
    """Each score's area and, below it, its gain. A wide table continues in another."""
    if (cells := _cells(frame)).empty:
        return Tables([])
    shown = {key: _html(cell) for key, cell in zip(cells.index, cells.itertuples(), strict=True)}
    cases = {case: _case_heading(own) for case, own in cells.groupby("case", sort=False)}
    names = {name: Cell(*name.split(", ", 1)) for name in cells.index.unique("method")}
    if len(cases) <= _WIDEST < len(names) - 1:
        rows = [
            [head, *(shown.get((c, name), _NOT_RUN) for c in cases)] for name, head in names.items()
        ]
        return Tables([HtmlTable(_caption(frame, cells), ["Score", *cases.values()], {"": rows})])
    first, *others = names
    tasks, found = cells["task"].groupby("case").first(), []
    for number, some in enumerate(np.array_split(others, -(-len(others) // _WIDEST) or 1)):
        columns, sections = [first, *some], defaultdict(list)
        for case, head in cases.items():
            row: Row = [head, *(shown.get((case, name), _NOT_RUN) for name in columns)]
            sections[TASKS.get(tasks[case], "")].append(row)
        caption = "Continued." if number else _caption(frame, cells)
        found.append(HtmlTable(caption, ["Data set", *map(names.__getitem__, columns)], sections))
    return Tables(found)


def plain(frame: pd.DataFrame) -> str:
    """The table as text, with a line for each data set and score."""
    rows = [
        [*cell.Index, _area(cell), _gain(cell) or _interval(cell)]
        for cell in _cells(frame).itertuples()
    ]
    header = [
        "Data set",
        "Score",
        _metric(frame).upper(),
        f"Gain over {rivals(frame)} (95% interval)",
    ]
    return str(tabulate(rows, header, disable_numparse=True))


def latex(frame: pd.DataFrame) -> str:
    """A booktabs table with a row for each data set: areas, and gains with their intervals."""
    cells = _cells(frame)
    texts = pd.Series([f"{_area(c)} {_gain(c)}".strip() for c in cells.itertuples()], cells.index)
    wide = texts.unstack(sort=False).fillna("not run").rename_axis("Data set").reset_index()
    table = tabulate(wide.to_numpy().tolist(), list(wide), "latex_booktabs", disable_numparse=True)
    comment = f"% {_metric(frame).upper()}, and the gain over {rivals(frame)} (95% interval)"
    table = table.replace("\N{MINUS SIGN}", "$-$").replace("β", r"$\beta$")
    table = re.sub(" +", " ", table)
    return f"{' '.join(comment.split())}\n{table}\n"


def ranges(frame: pd.DataFrame) -> str:
    """Markdown: each area's lowest and highest value in any random draw."""
    rows = frame[frame["metric"].str.endswith("_range") & (frame["kind"] != "oracle")]
    texts = pd.Series([*map(_interval, rows.itertuples())], [rows["case"], rows["method"]], object)
    wide = texts.unstack(sort=False).fillna("").reset_index().map(as_text)
    return markdown(wide.to_numpy().tolist(), ["Data set", *map(as_text, wide.columns[1:])])


def memory_sizes(frame: pd.DataFrame) -> str:
    """Markdown: how many entries each memory offered each data set."""
    rows = measured(frame).reindex(columns=["case", "memory", "entries"]).dropna()
    rows["case"] = rows["case"].str.replace(r" \((CIDEr|METEOR)\)", "", regex=True)
    wide = rows.pivot_table("entries", "case", "memory", "max", sort=False)
    wide = wide.map("{:,.0f}".format, "ignore").fillna("not run").rename(columns=memory_label)
    return of_frame(wide.rename(columns=str.capitalize).reset_index(names="Entries for"))


def markdown(rows: Sequence[Sequence[str]], header: Sequence[str]) -> str:
    """A Markdown table of cells that are already Markdown."""
    return tabulate(rows, header, "pipe", disable_numparse=True) if len(rows) else ""


def of_frame(frame: pd.DataFrame) -> str:
    """A Markdown table of plain values, without the frame's index."""
    cells = frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    cells = cells.map(lambda cell: as_text(cell) if isinstance(cell, str) else f"{cell:,}")
    return markdown(cells.to_numpy().tolist(), [*map(as_text, frame.columns)])


def rivals(frame: pd.DataFrame) -> str:
    """What a frame's gains are measured from."""
    names = [name for name in frame["against"].unique() if name]
    return listing(names) if 1 <= len(names) <= 2 else "its rival"


def deviations(table: pd.DataFrame) -> Tables:
    """How the measured cells differ from the paper's set-up, and why the others were not run."""
    table = table.assign(title=dataset_titles(table["case"]))
    cells = table[table["status"] == "stand_in"]
    cells = cells.assign(note=cells["note"].str.split("; ")).explode("note")
    stand_ins = [
        [_sentence(str(note)), listing(own["title"].unique())]
        for note, own in cells.groupby("note", sort=False)
    ]
    gaps = _gaps(table[table["status"] == "not_run"])
    return Tables([
        HtmlTable("Stand-ins.", ["What differs", "Where"], {"": stand_ins}, numeric=False),
        HtmlTable("Cells not run.", ["Score", "Where", "Why"], {"": gaps}, numeric=False),
    ])  # fmt: skip


def _gaps(cells: pd.DataFrame) -> list[Row]:
    """A row for each reason, and within it for the data sets that lack the same scores."""
    cells = cells.assign(score=cells["method"].str.replace(r", .*", "", regex=True))
    where: dict[tuple[str, str], list[str]] = {}
    for (note, title), own in cells.groupby(["note", "title"], sort=False):
        where.setdefault((listing(own["score"].unique()), str(note)), []).append(str(title))
    return [
        [scores, listing(titles), _sentence(note.replace("`", ""))]
        for (scores, note), titles in where.items()
    ]


def _metric(frame: pd.DataFrame) -> str:
    return "augrc" if (frame["metric"] == "augrc").any() else "aurc"


def _cells(frame: pd.DataFrame) -> pd.DataFrame:
    """By case and score: its area's row, its first `gain`, and that gain's widened interval."""
    keys, frame = ["case", "method"], frame[frame["case"].isin(measured(frame)["case"])]
    areas = frame[(frame["metric"] == _metric(frame)) & (frame["kind"] != "oracle")]
    if (twice := areas[areas.duplicated(keys)]).size:
        raise ValueError(
            f"two rows are both {' and '.join(twice[keys].iloc[0])}: give each its own name"
        )
    rivalled, numbers = frame[frame["against"] != ""], ["value", "ci_low", "ci_high"]
    is_wide = rivalled["metric"].str.endswith("_adjusted")
    cells = areas.set_index(keys)
    for prefix, rows in {"gain_": rivalled[~is_wide], "wide_": rivalled[is_wide]}.items():
        cells = cells.join(rows.drop_duplicates(keys).set_index(keys)[numbers].add_prefix(prefix))
    oracles = frame[(frame["metric"] == _metric(frame)) & (frame["kind"] == "oracle")]
    return cells.join(oracles.set_index("case")["value"].rename("oracle"), on="case")


def _caption(frame: pd.DataFrame, cells: pd.DataFrame) -> str:
    caption = (
        f"{_metric(frame).upper()}, where lower is better. Below it is the gain over "
        f"{rivals(frame)} with its paired 95% interval, or for a baseline its own interval. "
        "▲ clearly better, ▼ clearly worse: these allow for the number of comparisons, and so "
        "are stricter than the intervals."
    )
    printed = cells[cells["paper_value"].notna()]
    if printed["note"].str.contains("the larger encoder").any():
        return f"{caption} The paper's values are all for its larger encoder, SigLIP SO400M."
    return f"{caption} The paper's values are for the same encoder." if len(printed) else caption


def _case_heading(cells: pd.DataFrame) -> Cell:
    title, _, more = str(cells.index[0][0]).partition(", ")
    size = f"n = {cells['n'].max():,}, error rate {cells['error_rate'].max():.3f}"
    oracle = f"oracle {cells['oracle'].max():.3f}" if cells["oracle"].notna().any() else ""
    return Cell(", ".join(filter(None, [title, more])), ", ".join(filter(None, [size, oracle])))


def _html(cell: Any) -> Cell:
    if cell.status == "not_run":
        return _NOT_RUN
    word = "better" if cell.wide_ci_low > 0 else "worse" if cell.wide_ci_high < 0 else "unclear"
    paper = "" if pd.isna(cell.paper_value) else f"paper {cell.paper_value:.3f}"
    return Cell(_area(cell) + _MARKS[word], _gain(cell) or _interval(cell), word, paper)


def _area(cell: Any) -> str:
    return "not run" if cell.status == "not_run" else f"{cell.value:.3f}"


def _interval(cell: Any) -> str:
    return "" if cell.status == "not_run" else f"{cell.ci_low:.3f} to {cell.ci_high:.3f}"


def _gain(cell: Any) -> str:
    if pd.isna(cell.gain_value):
        return ""
    return f"{percent(cell.gain_value)} ({span(cell.gain_ci_low, cell.gain_ci_high)})"


def _sentence(text: str) -> str:
    """Capitalise a plain first word, but not a name such as e-SNLI-VE."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
