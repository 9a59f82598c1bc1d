"""Any comparison's rows as a table: in HTML, in LaTeX or as text. No row is left out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

from mapapsp_core.report.html import Cell, Cells, HtmlTable, Tables
from mapapsp_core.report.labels import (
    TASKS,
    Markdown,
    encoder_title,
    escape_markdown,
    listing,
    memory_label,
    method_label,
    minus,
    percent,
    span,
)
from mapapsp_core.report.pooling import gains, measured, pooled_by

NOTHING = Markdown("Nothing could be compared with these settings.")
_WIDEST = 4  # columns beside the first two, so that a table fits a page
_MARKS = {"better": " ▲", "worse": " ▼", "unclear": ""}
_LATEX_ESCAPES = LATEX_ESCAPE_RULES | {"\N{MINUS SIGN}": "$-$", "β": r"$\beta$"}
_LATEX_ESCAPES |= {"▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$"}
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", "β": "beta", "▲": "better", "▼": "worse"})
_NOT_RUN = Cell("not run", style="not_run")


def results(frame: pd.DataFrame) -> Tables:
    """Each score's area and, below it, its gains. A wide table continues in another."""
    if (cells := _cells(frame)).empty:
        return Tables([])
    shown = {cell.Index: _html(cell) for cell in cells.itertuples()}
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
    """The table as text that any terminal can print, with a line for each data set and score."""
    cells = _cells(frame)
    rows = [[*c.Index, _area(c), "\n".join(_gains(c)) or _interval(c)] for c in cells.itertuples()]
    header = ["Data set", "Score", area_name(frame), f"Gain over {rivals(frame)} (95% interval)"]
    rows = [[text.translate(_PLAIN) for text in row] for row in rows]
    return "\n".join([tabulate(rows, header, disable_numparse=True), *_reasons(cells)])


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
    about = f"{area_name(frame)}, and the gain over {rivals(frame)} (95% interval)."
    return "\n".join([
        f"% {' '.join(about.split())} A triangle marks a clear gain or loss.",
        rf"\begin{{tabular}}{{lr{'l' * len(names)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        "\\end{tabular}\n",
    ])  # fmt: skip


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
    text = percent(row.gain)
    mark = f"**{text}** ▲" if row.low > 0 else f"**{text}** ▼" if row.high < 0 else text
    return f"{mark}<br><small>{span(row.low, row.high)}</small>"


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


def markdown(rows: Sequence[Sequence[str]], header: Sequence[str]) -> Markdown:
    """A table of cells that are already Markdown."""
    return Markdown(tabulate(rows, header, "pipe", disable_numparse=True) if len(rows) else "")


def of_frame(frame: pd.DataFrame) -> Markdown:
    """A Markdown table of plain values, without the frame's index."""
    cells = frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    cells = cells.map(lambda cell: escape_markdown(cell) if isinstance(cell, str) else f"{cell:,}")
    return markdown(cells.to_numpy().tolist(), [*map(escape_markdown, frame.columns)])


def rivals(frame: pd.DataFrame) -> str:
    """What a frame's gains are measured from."""
    names = [name for name in frame["against"].unique() if name]
    return listing(names) if 1 <= len(names) <= 2 else "its rival"


def area_name(frame: pd.DataFrame) -> str:
    """AURC or AUGRC."""
    return "AUGRC" if (frame["metric"] == "augrc").any() else "AURC"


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


def _cells(frame: pd.DataFrame) -> pd.DataFrame:
    """By case and score: its area's row, with its `gains` and its `standings` by rival."""
    keys, frame = ["case", "method"], frame[frame["case"].isin(measured(frame)["case"])]
    areas = frame[frame["metric"] == area_name(frame).lower()]
    oracles = areas[areas["kind"] == "oracle"].set_index("case")["value"].rename("oracle")
    cells = areas[areas["kind"] != "oracle"].join(oracles, on="case").set_index(keys)
    for twice in cells.index[cells.index.duplicated()]:
        raise ValueError(f"two rows are both {' and '.join(twice)}: give each its own name")
    found: dict[Any, dict[str, str]] = defaultdict(dict)
    standings: dict[Any, dict[str, str]] = defaultdict(dict)
    for row in frame[frame["against"] != ""].to_dict("records"):
        key, rival = (row["case"], row["method"]), row["against"]
        low, high = row["ci_low"], row["ci_high"]
        if row["metric"].endswith("_adjusted"):
            word = "better" if low > 0 else "worse" if high < 0 else "unclear"
            standings[key].setdefault(rival, word)
        else:
            found[key].setdefault(rival, f"{percent(row['value'])} ({span(low, high)})")
    return cells.assign(
        gains=[found[key] for key in cells.index], standings=[standings[key] for key in cells.index]
    )


def _caption(frame: pd.DataFrame, cells: pd.DataFrame) -> str:
    caption = (
        f"{area_name(frame)}, where lower is better. Below it is the gain over "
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
    return Cell(_area(cell) + _MARKS[word], "\n".join(_gains(cell)) or _interval(cell), word, paper)


def _standing(cell: Any) -> str:
    """A score is better or worse only if it is so against every rival."""
    words = set(cell.standings.values())
    return str(words.pop()) if len(words) == 1 else "unclear"


def _latex_cell(cell: Any, best: float) -> str:
    area = rf"\textbf{{{_area(cell)}}}" if cell.value == best else _area(cell)
    return area + _latex_text(f"{_MARKS[_standing(cell)]} {'; '.join(_gains(cell))}".rstrip())


def _latex_text(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in text)


def _area(cell: Any) -> str:
    if cell.status == "not_run":
        return "not run"
    return "no errors" if cell.error_rate == 0 else f"{cell.value:.3f}"


def _interval(cell: Any) -> str:
    return f"{cell.ci_low:.3f} to {cell.ci_high:.3f}" if cell.ci_high > 0 else ""


def _gains(cell: Any) -> list[str]:
    """With several rivals, each gain has its rival's name and its own mark."""
    if len(cell.gains) < 2:
        return list(cell.gains.values())
    marks = {rival: _MARKS[word] for rival, word in cell.standings.items()}
    return [f"{text}{marks.get(rival, '')} over {rival}" for rival, text in cell.gains.items()]


def _sentence(text: str) -> str:
    """Capitalise a plain first word, but not a name such as e-SNLI-VE."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
