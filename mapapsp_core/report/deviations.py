"""How a result file's cells differ from the paper's, and which were not run."""

import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import column_label, listing, method_label
from mapapsp_core.report.series import measured


def stand_in_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """Each way in which a measured cell differs from the paper's set-up."""
    cells = table[table["status"] == "stand_in"]
    cells = cells.assign(note=cells["note"].str.split("; ")).explode("note")
    rows = [
        [_sentence(str(note)), _datasets(group, profile)]
        for note, group in cells.groupby("note", sort=False)
    ]
    return HtmlTable("Stand-ins.", ["What differs", "Where"], {"": rows}, numeric=False)


def not_run_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """The cells that have no value, gathered by reason."""
    rows = []
    for note, group in table[table["status"] == "not_run"].groupby("note", sort=False):
        methods = listing([method_label(method) for method in group["method"].unique()])
        if not set(group["sp_vlm"]) & {"", *measured(table)["sp_vlm"]}:
            methods += ", with another of the paper's encoders"
        rows.append([methods, _datasets(group, profile), _sentence(str(note).replace("`", ""))])
    return HtmlTable("Cells not run.", ["Method", "Where", "Why"], {"": rows}, numeric=False)


def deviations(table: pd.DataFrame, profile: Profile) -> tuple[HtmlTable, HtmlTable]:
    """Both tables."""
    return stand_in_table(table, profile), not_run_table(table, profile)


def _datasets(cells: pd.DataFrame, profile: Profile) -> str:
    names = list(cells["dataset"].unique())
    evaluated = {
        name
        for name, spec in profile.datasets.items()
        if spec.task != "memory" and spec.purpose == "main"
    }
    if len(names) > 1 and evaluated <= set(names):
        return "Every data set"
    return listing([column_label(profile, name) for name in names])


def _sentence(text: str) -> str:
    """Capitalise a plain first word, but not a name such as e-SNLI-VE."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
