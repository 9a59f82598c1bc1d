"""The values that the paper prints. They go into `paper_value` and nowhere else."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from mapapsp_core.experiments.results import Cell, parse_setting, to_frame
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.files import bundled

PAPER_MEMORY_SIZE = 15_000_000  # its generic memory

_LABELS = ("method", "sp_vlm", "p_vlm", "memory", "setting", "metric")
_OUR_METHODS = ("papsp", "contrastive", "proxy", "ma_papsp")


@cache
def printed(table: str) -> pd.DataFrame:
    """One of the paper's tables, with a row for each printed number."""
    wide = pd.read_csv(bundled("data_manifests") / "paper" / f"{table}.csv")
    labels = {name: wide[name].fillna("") if name in wide else "" for name in _LABELS}
    cells = wide.assign(**labels).melt(list(_LABELS), var_name="column", value_name="paper_value")
    cells[["dataset", "loss"]] = cells.pop("column").str.split("/", expand=True)
    return cells.dropna(subset="paper_value")


def beside_the_paper(
    work: Workspace, table: str, cells: list[Cell], rows: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Put each printed value beside our cell for it, and add a `not_run` cell for the rest.

    Where the paper used only its other encoder, ours stands in for it, and the cells say so.
    """
    rows = printed(table) if rows is None else rows
    encoder = work.encoder.paper_name
    if encoder and encoder not in set(rows["sp_vlm"]):
        note = f"{work.encoder.title} replaces the larger encoder of the paper's table"
        cells, encoder = [_standing_in(cell, note) for cell in cells], rows["sp_vlm"].iloc[0]
    cells, places = list(cells), defaultdict(list)
    for place, cell in enumerate(cells):
        dataset = work.profile.dataset(cell.dataset).paper_name
        places[dataset, cell.loss, cell.method, encoder, cell.memory, cell.metric].append(place)
    for row in rows.itertuples():
        key: Any = (row.dataset, row.loss, row.method, row.sp_vlm, row.memory, row.metric)
        wanted = parse_setting(str(row.setting)).items()
        fitting = (p for p in places[key] if wanted <= parse_setting(cells[p].setting).items())
        if (found := next(fitting, None)) is None:
            cells.append(_not_run(work, table, row, encoder))
        else:
            cells[found] = replace(cells[found], paper_value=row.paper_value)
    return to_frame(cells)


def _standing_in(cell: Cell, note: str) -> Cell:
    if cell.status == "not_run":
        return cell
    return replace(cell, status="stand_in", note="; ".join(filter(None, [cell.note, note])))


def _not_run(work: Workspace, table: str, row: Any, encoder: str | None) -> Cell:
    ours = {spec.paper_name: spec.name for spec in work.evaluated}
    if row.method not in _OUR_METHODS:
        why = "this baseline is not implemented"
    elif row.dataset not in ours:
        why = "the profile has neither this data set nor a stand-in for it"
    elif row.sp_vlm != encoder:
        why = (
            f"needs another encoder: `mapapsp features --data DIR --encoder {row.sp_vlm}`, "
            f"then `mapapsp book -p store store -p encoder {row.sp_vlm}`"
        )
    else:
        why = "this build's parameters leave it out: `mapapsp book` uses the paper's"
    return Cell(
        table=table,
        dataset=ours.get(row.dataset, row.dataset),
        loss=row.loss,
        paper_value=row.paper_value,
        note=why,
        **{name: getattr(row, name) for name in _LABELS},
    )
