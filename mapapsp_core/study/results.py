"""Result files: one CSV for each table, with one row for each cell."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from mapapsp_core.files import digest, write_atomically
from mapapsp_core.formulas import escaped, unescaped
from mapapsp_core.report.labels import method_label
from mapapsp_core.report.pooling import select as select
from mapapsp_core.selective.bootstrap import Estimate
from mapapsp_core.study.settings import Settings

FORMAT_VERSION = 4
Row = Mapping[str, Any]

_RISKS = ("risk_at_80", "rival_risk_at_80")
_NUMBERS = ("value", "ci_low", "ci_high", "error_rate", "paper_value", *_RISKS)
# In a frame, `method` is a score's name and `kind` says which score it is. Any other column is a
# setting.
_COLUMNS = (
    *("table", "dataset", "loss", "method", "sp_vlm", "p_vlm", "memory", "metric"),
    *("value", "ci_low", "ci_high", "n", "error_rate", "paper_value", "status", "note"),
    *("kind", "task", "case", "against", "title", "detail", "reach", "paper_encoder", *_RISKS),
    *("paper_row", "paper_column"),
)
_TYPES = dict.fromkeys(_COLUMNS, "str") | dict.fromkeys(_NUMBERS, "float64") | {"n": "Int64"}
_TEXTS = [name for name, type_ in _TYPES.items() if type_ == "str"]
# A file's `method` has always been the kind.
_IN_FILES = {"method": "name", "kind": "method"}
_LOCAL = {
    "results",
    "store",
    "data",
    "device",
    "predictions",
    "references",
    "images",
    "classes",
    "own_memory",
    "encoding",
}


def estimated(row: Row, metric: str, estimate: Estimate) -> dict[str, Any]:
    """`row`, holding an estimate and its 95% interval."""
    low, high = estimate.interval()
    return {**row, "metric": metric, "value": estimate.value, "ci_low": low, "ci_high": high}


def to_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Rows as a tidy table. A `note` may be a tuple of stand-ins, and sets the usual `status`."""
    frame = pd.DataFrame([_completed(row) for row in rows])
    settings = [name for name in frame if name not in _COLUMNS and frame[name].notna().any()]
    frame = frame.reindex(columns=[*_COLUMNS, *settings])
    return frame.fillna(dict.fromkeys(_TEXTS, "")).astype(_TYPES)


def save_results(table: pd.DataFrame, name: str, settings: Settings) -> None:
    """Write `name.csv`, and beside it `name.json` with the format's version and the settings."""
    safe = table.map(lambda cell: escaped(cell) if isinstance(cell, str) else cell)
    safe = safe.astype({"n": "Int64"}).rename(columns=_IN_FILES)
    first = [*_COLUMNS[: _COLUMNS.index("kind")], "name"]
    safe = safe[[*first, *safe.columns.drop(first)]]
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    _refuse_foreign(path := settings.results / f"{name}.csv")
    save_json(name, settings, checksum=digest(text))
    write_atomically(path, text.encode())


def save_json(name: str, settings: Settings, **content: object) -> None:
    """Write `name.json`: the format's version, the settings, and any findings that fit no table."""
    used = settings.model_dump(mode="json", exclude=_LOCAL)
    about = {"format_version": FORMAT_VERSION, "settings": used, **content}
    text = json.dumps(about, indent=2, default=asdict)
    _refuse_foreign(path := settings.results / f"{name}.json")
    write_atomically(path, f"{text}\n".encode())


def is_result(path: Path) -> bool:
    """Whether it is a result's JSON file, or the table that one describes, as it was written."""
    try:
        about = json.loads(path.with_suffix(".json").read_bytes())
        if not {"format_version", "settings"} <= about.keys():
            return False
        found = digest(path.read_text("utf-8")) if path.suffix == ".csv" else None
        return path.suffix == ".json" or (
            found is not None and about.get("checksum", found) == found
        )
    except (OSError, ValueError, AttributeError):
        return False


def _refuse_foreign(path: Path) -> None:
    if path.exists() and not is_result(path):
        raise ValueError(f"{path} was not written by mapapsp, or has been edited: move it away")


def load_results(folder: Path, name: str) -> tuple[pd.DataFrame, Settings]:
    """A table that `save_results` wrote, and the settings that made it."""
    path = folder / f"{name}.csv"
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run the notebook that writes it first")
    about = json.loads(path.with_suffix(".json").read_bytes())
    if about["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {about['format_version']}: upgrade mapapsp")
    types = _TYPES | {"name": "str"}
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""], low_memory=False)
    table = table.map(lambda cell: unescaped(cell) if isinstance(cell, str) else cell)
    table = table.rename(columns={theirs: ours for ours, theirs in _IN_FILES.items()})
    if about["format_version"] == 1:
        table = _from_version_1(table)
    if about["format_version"] < 3:
        table = table.assign(title=table["case"])
    table = table.reindex(columns=[*_COLUMNS, *table.columns.difference(_COLUMNS, sort=False)])
    return table.fillna(dict.fromkeys(_TEXTS, "")).astype(_TYPES), Settings.parse(about["settings"])


def parse_setting(text: str) -> dict[str, Any]:
    """The pairs of `K=15 variant=i2tr`, as the paper's tables and version 1 give them."""
    pairs = (pair.split("=") for pair in text.split())
    return {name: _number_or_text(unquote(value)) for name, value in pairs}


def _completed(row: Row) -> dict[str, Any]:
    notes = row.get("note", ())
    note = notes if isinstance(notes, str) else "; ".join(notes)
    status = "stand_in" if note else "measured"
    usual = {
        "memory": "none",
        "kind": row["method"],
        "title": row.get("case", ""),
        "status": status if "value" in row else "not_run",
    }
    return {**usual, **row, "note": note}


def _from_version_1(table: pd.DataFrame) -> pd.DataFrame:
    """Its settings were only in words, and its scores had no names."""
    settings = pd.DataFrame([*map(parse_setting, table["setting"].fillna(""))], index=table.index)
    names = [*map(method_label, table["kind"], table["memory"])]
    against = table["metric"].isin(["gain", "gain_adjusted"]).map({True: "PAPSP", False: ""})
    case = table["dataset"] + ", " + table["loss"]
    return table.assign(method=names, case=case, against=against).join(settings)


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
