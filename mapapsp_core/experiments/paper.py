"""The values that the paper prints. They go into `paper_value` and nowhere else."""

from functools import cache

import pandas as pd

from mapapsp_core.files import bundled


@cache
def printed(table: str) -> pd.DataFrame:
    """One of the paper's tables, with a row for each printed number."""
    wide = pd.read_csv(bundled("data_manifests") / "paper" / f"{table}.csv", keep_default_na=False)
    labels = [column for column in wide.columns if "/" not in column]
    cells = wide.melt(labels, var_name="column", value_name="paper_value")
    cells[["dataset", "loss"]] = cells.pop("column").str.split("/", expand=True)
    return cells
