"""Any comparison's areas and gains as one table: in HTML, in LaTeX or as text."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

from mapapsp_core.report.html import Cell, HtmlTable
from mapapsp_core.report.labels import TASKS, area_name, encoder_title, mark, percent, rivals, span
from mapapsp_core.report.pooling import gains, measured, pooled_by

STYLES = {" ▲": "better", " ▼": "worse", "": ""}
_WIDEST = 5  # columns of values that fit a page
_LATEX_ESCAPES = LATEX_ESCAPE_RULES | {"\N{MINUS SIGN}": "$-$", "β": r"$\beta$"}
_LATEX_ESCAPES |= {"▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$"}
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", "β": "beta", "▲": "better", "▼": "worse"})
_NOT_RUN, _BLANK = Cell("not run", style="not_run"), Cell("")

Line = tuple[str, Cell, dict[str, Cell]]  # a task, a data set or a pool, and a cell for each score


def results(frame: pd.DataFrame) -> HtmlTable:
    """A row for each data set, or for each score if there are too many of those."""
    areas, lines = _areas(frame), list(_lines(frame))
    names = {name: Cell(str(name), _size(own)) for name, own in areas.groupby("method", sort=False)}
    if len(names) > max(_WIDEST, len(lines)):
        rows = [[head, *(cells[name] for *_, cells in lines)] for name, head in names.items()]
        return HtmlTable(_notes(frame), ["Score", *(head for _, head, _ in lines)], {"": rows})
    sections = defaultdict(list)
    for task, head, cells in lines:
        sections[TASKS.get(task, "")].append([head, *cells.values()])
    return HtmlTable(_notes(frame), ["Data set", *names.values()], sections)


def plain(frame: pd.DataFrame) -> str:
    """The table as text that any terminal can print, with a line for each data set and score."""
    rows = [
        [text.translate(_PLAIN) for text in (head.text, name, cell.text, cell.detail)]
        for _, head, cells in _lines(frame)
        for name, cell in cells.items()
        if cell != _BLANK
    ]
    header = ["Data set", "Score", area_name(frame), f"Gain over {rivals(frame)} (95% interval)"]
    return "\n".join([tabulate(rows, header, disable_numparse=True), *_reasons(frame)])


def latex(frame: pd.DataFrame) -> str:
    """A booktabs table with a row for each data set, whose lowest area is in bold, and notes."""
    areas, rows = _areas(frame), []
    names = list(areas["method"].unique())
    for _, head, cells in _lines(frame):
        own = areas[areas["case"] == head.text]
        best = set(own.loc[own["value"] == own["value"].min(), "method"])
        texts = [_latex_cell(cell, name in best) for name, cell in cells.items()]
        rows.append([_latex_text(head.text), f"{own['n'].max():,}" if len(own) else "", *texts])
    header, *body = (
        " & ".join(row) + r" \\" for row in [["Data set", "$n$", *map(_latex_text, names)], *rows]
    )
    notes = _latex_text(f"{_notes(frame)} The lowest area in a row is in bold.")
    return "\n".join([
        rf"\begin{{tabular}}{{lr{'c' * len(names)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
        rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {notes}}}" + "\n",
    ])  # fmt: skip


def _areas(frame: pd.DataFrame) -> pd.DataFrame:
    """The scores' areas, in the cases that have any."""
    rows = frame[frame["case"].isin(measured(frame)["case"]) & (frame["kind"] != "oracle")]
    rows = rows[rows["metric"] == area_name(frame).lower()]
    for case, name in rows.loc[rows.duplicated(["case", "method"]), ["case", "method"]].to_numpy():
        raise ValueError(f"two rows are both {case} and {name}: give each its own name")
    return rows


def _lines(frame: pd.DataFrame) -> Iterator[Line]:
    """Each case, and after those of one task and encoder their pooled gains."""
    areas = _areas(frame)
    found = gains(frame).drop_duplicates(["case", "method", "against"])
    names, is_named = areas["method"].unique(), found["against"].nunique() > 1
    by_cell = found.assign(gain=found["value"], low=found["ci_low"], high=found["ci_high"])
    each = dict(list(by_cell.groupby(["case", "method"])))
    encoders = areas.groupby("case")["sp_vlm"].transform("first")  # a control may use another
    for (encoder, task), rows in areas.groupby([encoders, "task"], sort=False):
        for case, own in rows.groupby("case", sort=False):
            cells = dict.fromkeys(names, _NOT_RUN)
            for row in measured(own).to_dict("records"):
                cells[row["method"]] = _cell(row, each.get((case, row["method"])), is_named)
            size = f"n = {own['n'].max():,}, error rate {own['error_rate'].max():.3f}"
            yield task, Cell(str(case), size), cells
        if (own := found[found["case"].isin(rows["case"])])["case"].nunique() > 1:
            cells = dict.fromkeys(names, _BLANK)
            for name, pool in pooled_by(own, ["method", "against"]).groupby("method"):
                sign, texts = _gains(pool, is_named)
                cells[name] = Cell(sign.strip(), "\n".join(texts), STYLES[sign])
            title = f", {encoder_title(encoder)}" if encoders.nunique() > 1 else ""
            yield task, Cell(f"Pooled {task}{title}".strip(), style="pooled"), cells


def _cell(area: Any, found: pd.DataFrame | None, is_named: bool) -> Cell:
    if area["error_rate"] == 0:
        return Cell("no errors")
    interval = f"{area['ci_low']:.3f} to {area['ci_high']:.3f}"
    sign, lines = ("", [interval]) if found is None else _gains(found, is_named)
    lines += [f"chosen: {area['chosen']}"] if pd.notna(area.get("chosen")) else []
    paper = "" if pd.isna(area["paper_value"]) else f"paper {area['paper_value']:.3f}"
    return Cell(f"{area['value']:.3f}{sign}", "\n".join(lines), STYLES[sign], paper)


def _gains(found: pd.DataFrame, is_named: bool) -> tuple[str, list[str]]:
    """The mark that a score earns against all of its rivals, and its gain over each."""
    signs, texts = set(), []
    for row in found.to_dict("records"):
        signs.add(sign := mark(row["low"], row["high"]))
        text = f"{percent(row['gain'])} ({span(row['low'], row['high'])})"
        text += sign if len(found) > 1 else ""
        texts.append(f"{text} over {row['against']}" if is_named else text)
    return signs.pop() if len(signs) == 1 else "", texts


def _notes(frame: pd.DataFrame) -> str:
    notes = [
        f"{area_name(frame)}, where lower is better, and the gain over {rivals(frame)} with its "
        "paired 95% interval. ▲ is better and ▼ worse: that interval excludes zero."
    ]
    if "chosen" in frame:
        notes.append("Settings were chosen on validation data.")
    return " ".join([*notes, *_reasons(frame)[:1]])


def _reasons(frame: pd.DataFrame) -> list[str]:
    notes = _areas(frame).query("status == 'not_run'")["note"].value_counts().index
    return [f"Not run: {note.replace('`', '')}." for note in notes if note]


def _size(rows: pd.DataFrame) -> str:
    """How many entries a score's memory has, which may depend on the data set."""
    sizes = measured(rows).reindex(columns=["entries"])["entries"].dropna()
    ends = dict.fromkeys(f"{size:,.0f}" for size in (sizes.min(), sizes.max()))
    return f"{' to '.join(ends)} entries" if len(sizes) else ""


def _latex_cell(cell: Cell, is_best: bool) -> str:
    value, space, rest = _latex_text(cell.text).partition(" $")  # a mark is a formula
    first = (rf"\textbf{{{value}}}" if is_best else value) + space + rest
    lines = [first, *(rf"{{\scriptsize {_latex_text(t)}}}" for t in cell.detail.splitlines())]
    return r"\begin{tabular}[t]{@{}c@{}}" + r" \\ ".join(filter(None, lines)) + r"\end{tabular}"


def _latex_text(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in " ".join(text.split()))
