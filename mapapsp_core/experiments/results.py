"""Result files: one CSV for each table, with one row for each cell."""

import json
from dataclasses import asdict, dataclass, fields
from math import nan
from pathlib import Path

import pandas as pd

from mapapsp_core.experiments.settings import Settings
from mapapsp_core.files import write_atomically

FORMAT_VERSION = 1
_FORMULA = r"^'*[=+\-@\t\r]"  # text that a spreadsheet would run
_LOCAL_SETTINGS = {"results", "store", "data", "device"}


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One row of a result file."""

    table: str
    dataset: str
    loss: str
    method: str
    sp_vlm: str
    p_vlm: str = ""
    memory: str = "none"
    setting: str = ""
    metric: str = "aurc"
    value: float = nan
    ci_low: float = nan
    ci_high: float = nan
    n: int | None = None
    error_rate: float = nan
    paper_value: float = nan
    status: str = "not_run"  # or measured, or stand_in
    note: str = ""


_TEXT_COLUMNS = [field.name for field in fields(Cell) if field.type is str]


def to_frame(cells: list[Cell]) -> pd.DataFrame:
    """The cells as a tidy table."""
    return pd.DataFrame([asdict(cell) for cell in cells]).astype({"n": "Int64"})


def save_results(table: pd.DataFrame, name: str, settings: Settings) -> None:
    """Write `name.csv`, and beside it `name.json` with the format's version and the settings."""
    safe = table.replace(
        {column: {f"({_FORMULA})": r"'\1"} for column in _TEXT_COLUMNS}, regex=True
    )
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    used = settings.model_dump(mode="json", exclude=_LOCAL_SETTINGS)
    about = json.dumps({"format_version": FORMAT_VERSION, "settings": used}, indent=2)
    write_atomically(settings.results / f"{name}.json", f"{about}\n".encode())
    write_atomically(settings.results / f"{name}.csv", text.encode())


def load_results(folder: Path, name: str) -> tuple[pd.DataFrame, Settings]:
    """A table that `save_results` wrote, and the settings that made it."""
    path = folder / f"{name}.csv"
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run the notebook that writes it first")
    about = json.loads(path.with_suffix(".json").read_bytes())
    if about["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {about['format_version']}: upgrade mapapsp")
    types = dict.fromkeys(_TEXT_COLUMNS, "str") | {"n": "Int64"}
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    for column in _TEXT_COLUMNS:
        text = table[column].fillna("")
        table[column] = text.str.replace(f"^'({_FORMULA[1:]})", r"\1", regex=True)
    return table, Settings.parse(about["settings"])
