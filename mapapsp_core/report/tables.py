"""Any comparison's rows as a table: in HTML, in LaTeX or as text. No row is left out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

from mapapsp_core.report.html import Cell, Cells, HtmlTable, Tables
from mapapsp_core.report.labels import (
    TASKS,
    encoder_title,
    escape_markdown,
    listing,
    memory_label,
    method_label,
    percent,
    span,
)
from mapapsp_core.report.pooling import measured

_WIDEST = 4  # columns beside the first two, so that a table fits a page
_MARKS = {"better": " ▲", "worse": " ▼", "unclear": ""}
_LATEX_MARKS = {"better": r" $\bigtriangleup$", "worse": r" $\bigtriangledown$", "unclear": ""}
_LATEX_ESCAPES = LATEX_ESCAPE_RULES | {"\N{MINUS SIGN}": "$-$", "β": r"$\beta$"}
_NOT_RUN = Cell("not run", style="not_run")


def results(frame: pd.DataFrame) -> Tables:
    """Each score's area and, below it, its gain. A wide table continues in another."""
    if (cells := _cells(frame)).empty:
        return Tables([])
    shown = {key: _html(cell) for key, cell in zip(cells.index, cells.itertuples(), strict=True)}
    cases = {case: _case_heading(own) for case, own in cells.groupby("case", sort=False)}
    names = {name: Cell(str(name), _size(own)) for name, own in cells.groupby("method", sort=False)}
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
            row: Cells = [head, *(shown.get((case, name), _NOT_RUN) for name in columns)]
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
    return "\n".join([tabulate(rows, header, disable_numparse=True), *_reasons(_cells(frame))])


def latex(frame: pd.DataFrame) -> str:
    """A booktabs table with a row for each data set. Its lowest area is in bold."""
    cells = _cells(frame)
    names = list(cells.index.unique("method"))
    lines = [["Data set", "$n$", *map(_latex_text, names)]]
    for case, own in cells.groupby("case", sort=False):
        shown = {c.Index[1]: _latex_cell(c, own["value"].min()) for c in own.itertuples()}
        texts = (shown.get(name, "not run") for name in names)
        lines.append([_latex_text(str(case)), f"{own['n'].max():,}", *texts])
    header, *body = (" & ".join(line) + r" \\" for line in lines)
    about = f"{_metric(frame).upper()}, and the gain over {rivals(frame)} (95% interval)."
    return "\n".join([
        f"% {' '.join(about.split())} A triangle marks a clear gain or loss.",
        rf"\begin{{tabular}}{{lr{'l' * len(names)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        "\\end{tabular}\n",
    ])  # fmt: skip


def ranges(frame: pd.DataFrame) -> str:
    """Markdown: each area's lowest and highest value in any random draw."""
    rows = frame[frame["metric"].str.endswith("_range") & (frame["kind"] != "oracle")]
    texts = pd.Series([*map(_interval, rows.itertuples())], [rows["case"], rows["method"]], object)
    wide = texts.unstack(sort=False).fillna("").reset_index().map(escape_markdown)
    return markdown(wide.to_numpy().tolist(), ["Data set", *map(escape_markdown, wide.columns[1:])])


def memory_sizes(frame: pd.DataFrame) -> str:
    """Markdown: how many entries each memory offered each data set."""
    rows = (
        measured(frame).reindex(columns=["title", "detail", "memory", "reach", "entries"]).dropna()
    )
    rows["case"] = rows["title"] + (", " + rows["detail"]).where(rows["detail"] != "", "")
    rows["memory"] = [*map(memory_label, rows["memory"], rows["reach"])]
    wide = rows.pivot_table("entries", "case", "memory", "max", sort=False)
    wide = wide.map("{:,.0f}".format, "ignore").fillna("not run")
    return of_frame(wide.rename(columns=str.capitalize).reset_index(names="Entries for"))


def markdown(rows: Sequence[Sequence[str]], header: Sequence[str]) -> str:
    """A Markdown table of cells that are already Markdown."""
    return tabulate(rows, header, "pipe", disable_numparse=True) if len(rows) else ""


def of_frame(frame: pd.DataFrame) -> str:
    """A Markdown table of plain values, without the frame's index."""
    cells = frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    cells = cells.map(lambda cell: escape_markdown(cell) if isinstance(cell, str) else f"{cell:,}")
    return markdown(cells.to_numpy().tolist(), [*map(escape_markdown, frame.columns)])


def rivals(frame: pd.DataFrame) -> str:
    """What a frame's gains are measured from."""
    names = [name for name in frame["against"].unique() if name]
    return listing(names) if 1 <= len(names) <= 2 else "its rival"


def deviations(table: pd.DataFrame) -> Tables:
    """How the measured cells differ from the paper's set-up, and why the others were not run."""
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


def _gaps(cells: pd.DataFrame) -> list[Cells]:
    """A row for each reason, and within it for the data sets that lack the same scores."""
    cells = cells.assign(score=cells["kind"].map(method_label))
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
    if theirs := [encoder_title(name) for name in printed["paper_encoder"].unique() if name]:
        is_same = (printed["paper_encoder"] == printed["sp_vlm"]) | (printed["paper_encoder"] == "")
        ours = listing(map(encoder_title, measured(cells)["sp_vlm"].unique()))
        others = f"{listing(theirs)}, and ours for {ours}"
        caption += f" The paper's values are for {'the same encoder' if is_same.all() else others}."
    return " ".join([caption, *_reasons(cells)[:1]])


def _reasons(cells: pd.DataFrame) -> list[str]:
    notes = cells.loc[cells["status"] == "not_run", "note"].value_counts().index
    return [f"Not run: {note.replace('`', '')}." for note in notes if note]


def _size(cells: pd.DataFrame) -> str:
    """How many entries a score's memory has, which may depend on the data set."""
    sizes = measured(cells).reindex(columns=["entries"])["entries"].dropna()
    ends = dict.fromkeys(f"{size:,.0f}" for size in (sizes.min(), sizes.max()))
    return f"{' to '.join(ends)} entries" if len(sizes) else ""


def _case_heading(cells: pd.DataFrame) -> Cell:
    size = f"n = {cells['n'].max():,}, error rate {cells['error_rate'].max():.3f}"
    oracle = f"oracle {cells['oracle'].max():.3f}" if cells["oracle"].notna().any() else ""
    return Cell(str(cells.index[0][0]), ", ".join(filter(None, [size, oracle])))


def _html(cell: Any) -> Cell:
    if cell.status == "not_run":
        return _NOT_RUN
    word = _standing(cell)
    paper = "" if pd.isna(cell.paper_value) else f"paper {cell.paper_value:.3f}"
    return Cell(_area(cell) + _MARKS[word], _gain(cell) or _interval(cell), word, paper)


def _standing(cell: Any) -> str:
    return "better" if cell.wide_ci_low > 0 else "worse" if cell.wide_ci_high < 0 else "unclear"


def _latex_cell(cell: Any, best: float) -> str:
    area = rf"\textbf{{{_area(cell)}}}" if cell.value == best else _area(cell)
    return f"{area}{_LATEX_MARKS[_standing(cell)]} {_latex_text(_gain(cell))}".strip()


def _latex_text(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in text)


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
