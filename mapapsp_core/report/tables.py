"""Views of Table 2's result file."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.report.html import Figure, HtmlTable, Row
from mapapsp_core.report.labels import TASKS, column_label, listing, memory_label, method_label
from mapapsp_core.report.verdicts import BETTER, UNCLEAR, WORSE, verdicts

_MARKS = {BETTER: " ▲", WORSE: " ▼", UNCLEAR: ""}
_PAPER_METHODS = (("papsp", "none"), ("ma_papsp", "out_of_domain"))
_ABSENT = Figure("not run", style="not_run")


def aurc_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """Our AURCs with their intervals, and the paper's values for the same encoder."""
    methods = [("papsp", "none"), *_improvements(table)]

    def row(column: pd.DataFrame) -> Row:
        oracle = _find(column, "oracle", "none", "aurc")
        ours = [_estimate(_find(column, *method, "aurc"), "{:.3f}") for method in methods]
        paper = [_printed(column, *method, "aurc", "{:.3f}") for method in _PAPER_METHODS]
        return [f"{oracle.error_rate:.3f}", f"{oracle.value:.3f}", *ours, *paper]

    header: list[str | Figure] = ["Error rate", "Oracle", *(_heading(*m) for m in methods)]
    header += [Figure(method_label(name), "paper", "paper") for name, _ in _PAPER_METHODS]
    caption = "AURC, where lower is better, with 95% intervals."
    return _by_column(table, profile, caption, header, row)


def gain_table(table: pd.DataFrame, profile: Profile, metric: str = "gain") -> HtmlTable:
    """Paired gains over PAPSP (`gain`), or over the contrastive score alone."""
    over_papsp = metric == "gain"
    methods = [m for m in _improvements(table) if over_papsp or m[0] == "ma_papsp"]

    def row(column: pd.DataFrame) -> Row:
        cells = [_gain(column, *method, metric) for method in methods]
        paper = [_printed(column, *_PAPER_METHODS[1], metric, "{:+.1f}%")] if over_papsp else []
        return [*cells, *paper]

    header = [_heading(*method) for method in methods]
    header += [Figure("MA-PAPSP", "paper", "paper")] if over_papsp else []
    baseline = "PAPSP" if over_papsp else "the contrastive score alone"
    caption = f"Gain over {baseline}, with paired 95% intervals. ▲ better, ▼ worse."
    return _by_column(table, profile, caption, header, row)


def stand_in_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """Each way in which a measured cell differs from the paper's set-up."""
    cells = table[table["status"] == "stand_in"]
    cells = cells.assign(note=cells["note"].str.split("; ")).explode("note")
    rows = [
        [_sentence(str(note)), _datasets(group, profile)]
        for note, group in cells.groupby("note", sort=False)
    ]
    caption = "Stand-ins behind the cells marked †."
    return HtmlTable(caption, ["What differs", "Where"], {"": rows}, numeric=False)


def not_run_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """The cells that have no value, gathered by reason."""
    rows = []
    for note, group in table[table["status"] == "not_run"].groupby("note", sort=False):
        methods = listing([method_label(method) for method in group["method"].unique()])
        rows.append([methods, _datasets(group, profile), _sentence(str(note).replace("`", ""))])
    caption = "Cells of Table 2 that were not run."
    return HtmlTable(caption, ["Method", "Where", "Why"], {"": rows}, numeric=False)


def own_cells(table: pd.DataFrame) -> pd.DataFrame:
    """The rows for the encoder that was run."""
    return table[table["sp_vlm"].isin(table.loc[table["status"] != "not_run", "sp_vlm"])]


def memories(table: pd.DataFrame) -> list[str]:
    """The memories that were asked for, in order."""
    return list(table.loc[table["method"] == "proxy", "memory"].unique())


def _improvements(table: pd.DataFrame) -> list[tuple[str, str]]:
    return [("contrastive", "none"), *(("ma_papsp", memory) for memory in memories(table))]


def _by_column(
    table: pd.DataFrame,
    profile: Profile,
    caption: str,
    header: Row,
    row: Callable[[pd.DataFrame], Row],
) -> HtmlTable:
    """A row for each data set and loss that was run, in sections by task."""
    sections = defaultdict(list)
    for (dataset, loss), column in own_cells(table).groupby(["dataset", "loss"], sort=False):
        if column["n"].notna().any():
            name = Figure(
                column_label(profile, str(dataset), str(loss)), f"n = {column['n'].max():,}"
            )
            sections[TASKS[profile.dataset(str(dataset)).task]].append([name, *row(column)])
    return HtmlTable(caption, ["Data set", *header], sections)


def _find(column: pd.DataFrame, method: str, memory: str, metric: str) -> Any:
    wanted = (column[["method", "memory", "metric"]] == [method, memory, metric]).all(axis=1)
    return next(column[wanted].itertuples(), None)


def _heading(method: str, memory: str) -> Figure:
    return Figure(method_label(method), "" if memory == "none" else memory_label(memory))


def _estimate(cell: Any, form: str, mark: str = "") -> Figure:
    if cell is None or cell.status == "not_run":
        return _ABSENT
    dagger = "†" if cell.status == "stand_in" else ""
    interval = f"{form.format(cell.ci_low)} to {form.format(cell.ci_high)}".replace("%", "")
    return Figure(_minus(form.format(cell.value)) + dagger + mark, _minus(interval), cell.status)


def _gain(column: pd.DataFrame, method: str, memory: str, metric: str) -> Figure:
    judged = _find(verdicts(column, metric), method, memory, f"{metric}_adjusted")
    if judged is None:
        return _ABSENT
    shown = _estimate(_find(column, method, memory, metric), "{:+.0f}%", _MARKS[judged.verdict])
    return Figure(shown.text, shown.detail, f"{shown.style} {judged.verdict}")


def _printed(column: pd.DataFrame, method: str, memory: str, metric: str, form: str) -> Figure:
    cell = _find(column, method, memory, metric)
    absent = cell is None or pd.isna(cell.paper_value)
    return Figure("none" if absent else form.format(cell.paper_value), style="paper")


def _datasets(cells: pd.DataFrame, profile: Profile) -> str:
    names = list(cells["dataset"].unique())
    evaluated = {name for name, spec in profile.datasets.items() if spec.task != "memory"}
    if len(names) > 1 and evaluated <= set(names):
        return "Every data set"
    return listing([column_label(profile, name) for name in names])


def _minus(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")


def _sentence(text: str) -> str:
    """Capitalise a plain first word, but not a name such as e-SNLI-VE."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
