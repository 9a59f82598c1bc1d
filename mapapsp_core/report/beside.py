"""One of the paper's tables in its own rows and columns, with our values above its own."""

from collections import defaultdict
from typing import Any

import pandas as pd

from mapapsp_core.report.areas import STYLES
from mapapsp_core.report.html import Cell, Cells, HtmlTable
from mapapsp_core.report.labels import (
    area_name,
    encoder_title,
    listing,
    mark,
    minus,
    paper_column_label,
)
from mapapsp_core.report.pooling import measured

_FORMS = {"gain": "+.0f", "milliseconds": ",.0f"}  # any other value is an area
_NOT_RUN = "\N{EN DASH}"


def beside_paper(frame: pd.DataFrame, printed: pd.DataFrame, ours: bool) -> HtmlTable:
    """A section for each encoder that we ran, and with `ours` one for our other scores."""
    run = measured(frame)
    matched = run[run["paper_row"] != ""]
    columns = printed.drop_duplicates("paper_column").set_index("paper_column")
    sections: dict[str, list[Cells]] = defaultdict(list)
    for (theirs, name), cells in printed.groupby(["sp_vlm", "paper_row"], sort=False):
        found = matched[(matched["paper_encoder"] == theirs) & (matched["paper_row"] == name)]
        for encoder in found["sp_vlm"].unique() if len(found) else [theirs]:
            own = found[found["sp_vlm"] == encoder]
            whose = f"ours: {listing(own['detail'].unique())}" if cells["p_vlm"].iloc[0] else ""
            head = Cell(str(name), whose if len(own) else "")
            sections[_title(str(theirs), encoder)].append([head, *_row(own, cells, columns)])
    if ours:
        sections["Not in the paper"] = _additions(run, matched, columns)
    header = [paper_column_label(*pair) for pair in columns[["dataset", "loss"]].to_numpy()]
    caption = "Our area, above the paper's in italics. Lower is better, and a dash was not run."
    caption += " Times are in milliseconds." if "milliseconds" in printed["metric"].array else ""
    caption += _stand_ins(matched, columns)
    return HtmlTable(caption, ["", *header], {k: v for k, v in sections.items() if v})


def _title(theirs: str, ours: str) -> str:
    if not theirs or theirs == ours:
        return encoder_title(theirs) or "Baselines"
    return f"{encoder_title(ours)}, beside the paper's {encoder_title(theirs)}"


def _row(own: pd.DataFrame, printed: pd.DataFrame, columns: pd.DataFrame) -> list[Cell]:
    ours = {row["paper_column"]: row for row in reversed(own.to_dict("records"))}
    theirs = {r["paper_column"]: _number(r, "paper_value") for r in printed.to_dict("records")}
    return [_cell(ours.get(column), theirs.get(column, "")) for column in columns.index]


def _cell(row: Any, paper: str) -> Cell:
    if row is None:
        return Cell(_NOT_RUN if paper else "", style="not_run", aside=paper)
    sign = mark(row["ci_low"], row["ci_high"]) if row["metric"] == "gain" else ""
    text = "no errors" if row["error_rate"] == 0 else _number(row, "value")
    return Cell(text + sign, style=STYLES[sign], aside=paper)


def _number(row: Any, column: str) -> str:
    return minus(format(row[column], _FORMS.get(row["metric"], ".3f")))


def _additions(run: pd.DataFrame, matched: pd.DataFrame, columns: pd.DataFrame) -> list[Cells]:
    """The areas of each score that has no row in the paper, on the paper's data sets."""
    places = matched[["dataset", "loss", "paper_column"]].drop_duplicates()
    areas = run[(run["metric"] == area_name(run).lower()) & (run["kind"] != "oracle")]
    areas = areas.drop(columns="paper_column").merge(places)
    return [
        [Cell(str(name), str(detail)), *_row(own, own[:0], columns)]
        for (name, detail), own in areas.groupby(["method", "detail"], sort=False)
        if (own["paper_row"] == "").all()
    ]


def _stand_ins(matched: pd.DataFrame, columns: pd.DataFrame) -> str:
    theirs = [paper_column_label(name, "") for name in columns["dataset"][matched["paper_column"]]]
    pairs = dict.fromkeys(zip(matched["title"], theirs, strict=True))
    others = [f"{own} for {other}" for own, other in pairs if other not in own]
    return f" We use {listing(others)}." if others else ""
