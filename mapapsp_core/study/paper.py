"""The values that the paper prints. They go into `paper_value` and nowhere else."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from mapapsp_core.files import bundled
from mapapsp_core.report.labels import column_label, encoder_title, method_label
from mapapsp_core.store.manifests import Profile
from mapapsp_core.study.results import Row, parse_setting, save_results, to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

PAPER_MEMORY_SIZE = 15_000_000  # its generic memory

_LABELS = ("paper_row", "method", "sp_vlm", "p_vlm", "memory", "setting", "metric")
_OUR_METHODS = ("papsp", "contrastive", "proxy", "ma_papsp")
_MAIN_ENCODERS = ("siglip_b16", "siglip_so400m")
_FOR_ANY_ENCODER = ("table_b6", "table_b7")  # they need no more of the store than Table 2 does
_AT_FULL_SCALE = "run `mapapsp features` and `mapapsp book` with `--profile paper`"


@cache
def printed(table: str) -> pd.DataFrame:
    """One of the paper's tables, with a row for each printed number."""
    wide = pd.read_csv(bundled("data_manifests") / "paper" / f"{table}.csv")
    labels = {name: wide[name].fillna("") if name in wide else "" for name in _LABELS}
    cells = wide.assign(**labels).melt(list(_LABELS), None, "paper_column", "paper_value")
    cells[["dataset", "loss"]] = cells["paper_column"].str.split("/", expand=True)
    return cells.dropna(subset="paper_value")


def papers_encoders(settings: Settings) -> list[str]:
    """The notebook's encoder, or else those of the paper's two main ones that the store has."""
    if settings.encoder:
        return [settings.encoder]
    return Workspace(settings).stored_encoders(lambda spec: spec.paper_name in _MAIN_ENCODERS)


def record(name: str, settings: Settings, *frames: pd.DataFrame) -> pd.DataFrame:
    """Save these rows as the result file `name`, beside all that the paper prints for it."""
    table = pd.concat(frames, ignore_index=True).assign(table=name)
    table = table.drop_duplicates()  # the views of one comparison share their areas
    rows = beside_the_paper(Workspace(settings), name, table.to_dict("records"), with_gaps=True)
    save_results(table := to_frame(rows), name, settings)
    return table


def beside_the_paper(
    work: Workspace, table: str, ours: Iterable[Any], with_gaps: bool = False
) -> list[dict[str, Any]]:
    """Put each printed value in our row for it. `with_gaps` adds a `not_run` row for the rest.

    Where only the paper's other encoder has values, ours stands in for it, and the rows say so.
    It still does where that one ran on only a part of the data: both then get the value.
    """
    rows, theirs = [dict(row) for row in ours], _comparable(table)
    names = {spec.name: spec.paper_name for spec in (work.encoder, *work.profile.encoders.values())}
    used = list(dict.fromkeys(row["sp_vlm"] for row in theirs if row["sp_vlm"]))
    run = {row["sp_vlm"] for row in rows if row["status"] != "not_run"}
    run -= work.profile.partial_encoders.keys() - {work.encoder.name}
    if work.encoder.paper_name and used and not any(names.get(name) in used for name in run):
        _stand_in(rows, work.encoder.name, work.encoder.title)
        names[work.encoder.name] = used[0]
    names |= {f"{own}_tuned": f"{other}_tuned" for own, other in names.items()}
    places = defaultdict(list)
    for row in rows:
        encoder = names.get(row["sp_vlm"]) if row["kind"] in _OUR_METHODS else ""
        spec = work.profile.datasets.get(row["dataset"])
        dataset = spec.paper_name if spec else row["dataset"]
        places[dataset, row["loss"], row["kind"], encoder, row["memory"], row["metric"]].append(row)
    for cell in theirs:
        key: Any = tuple(
            cell[c] for c in ("dataset", "loss", "method", "sp_vlm", "memory", "metric")
        )
        fitting = (row for row in reversed(places[key]) if _fits(work.profile, row, cell))
        first_of_each_encoder = {row["sp_vlm"]: row for row in fitting}
        for row in first_of_each_encoder.values():
            row |= {name: cell[name] for name in ("paper_value", "paper_row", "paper_column")}
            row["paper_encoder"] = cell["sp_vlm"]
        if with_gaps and not first_of_each_encoder:
            rows.append(_gap(work, table, cell, {*names.values()}))
    return rows


@cache
def _comparable(table: str) -> list[Any]:
    """The paper may name a memory by its data set. We name it by its relation to the tested one."""
    if not (bundled("data_manifests") / "paper" / f"{table}.csv").exists():
        return []
    cells = printed(table).copy()
    is_own, is_dataset = cells["memory"] == cells["dataset"], cells["memory"].isin(cells["dataset"])
    cells["memory"] = cells["memory"].mask(is_dataset, "related").mask(is_own, "in_domain")
    return list(cells.to_dict("records"))


def _fits(profile: Profile, row: Row, cell: Row) -> bool:
    if cell["p_vlm"]:
        predictor = profile.dataset(row["dataset"]).predictors.get(row["p_vlm"])
        if not predictor or predictor.paper_name != cell["p_vlm"]:
            return False
    return all(row.get(name) == value for name, value in parse_setting(cell["setting"]).items())


def _stand_in(rows: list[dict[str, Any]], encoder: str, title: str) -> None:
    note = f"{title} replaces the larger encoder of the paper's table"
    for row in rows:
        is_run = row["sp_vlm"].removesuffix("_tuned") == encoder and row["status"] != "not_run"
        if is_run and note not in row["note"]:
            row |= {"status": "stand_in", "note": "; ".join(filter(None, [row["note"], note]))}


def _gap(work: Workspace, table: str, cell: Row, encoders: set[str | None]) -> dict[str, Any]:
    ours = {spec.paper_name: spec.name for spec in work.profile.datasets.values()} | {"all": "all"}
    settings, is_ours = parse_setting(cell["setting"]), cell["method"] in _OUR_METHODS
    if table == "table_2" and not is_ours:
        why = "the baselines are compared in `table_b2.csv`, on the items that they judged"
    elif cell["dataset"] not in ours:
        why = f"the profile has neither this data set nor a stand-in for it: {_AT_FULL_SCALE}"
    elif cell["sp_vlm"] and cell["sp_vlm"] not in encoders:
        why = f"needs another encoder, {encoder_title(cell['sp_vlm'])}: {_AT_FULL_SCALE}"
    elif cell["p_vlm"] or {"negatives", "judge"} & settings.keys() or not is_ours:
        why = f"needs one of the paper's large models: {_AT_FULL_SCALE}"
    elif cell["sp_vlm"] in work.profile.encoders.keys() - {work.encoder.name}:
        why = f"needs the features of another encoder, {encoder_title(cell['sp_vlm'])}"
        if table in _FOR_ANY_ENCODER and (work.store.root / cell["sp_vlm"]).is_dir():
            why = (
                "the store has the features of another encoder, but this page runs one at a time: "
                f"give `-p encoder {cell['sp_vlm']}`"
            )
    else:
        why = "this build's parameters leave it out: `mapapsp book` uses the paper's"
    dataset = str(ours.get(cell["dataset"], cell["dataset"]))
    return {
        **{name: value for name, value in cell.items() if name != "setting"},
        **settings,
        "table": table,
        "dataset": dataset,
        "case": column_label(work.profile, dataset, cell["loss"]),
        "title": column_label(work.profile, dataset),
        "kind": cell["method"],
        "method": method_label(cell["method"], cell["memory"]),
        "note": why,
    }
