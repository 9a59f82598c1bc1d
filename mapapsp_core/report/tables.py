"""Result files as tables, with a row for each data set and loss."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.experiments.results import setting_values
from mapapsp_core.report import series as named
from mapapsp_core.report.html import Figure, HtmlTable, Row
from mapapsp_core.report.labels import TASKS, column_label, minus, replaced_dataset
from mapapsp_core.report.series import PAPSP, Series, measured, memories, own_cells
from mapapsp_core.report.verdicts import BETTER, UNCLEAR, WORSE, verdicts

_MARKS = {BETTER: " ▲", WORSE: " ▼", UNCLEAR: ""}
_PAPERS_METHOD = named.method("ma_papsp", "out_of_domain")
_ABSENT = Figure("not run", style="not_run")


def aurc_table(table: pd.DataFrame, profile: Profile) -> HtmlTable:
    """Table 2: our AURCs with their intervals, and the paper's values for the same encoder."""
    shown, papers = named.usual(memories(table)), (PAPSP, _PAPERS_METHOD)

    def row(column: pd.DataFrame) -> Row:
        oracle = _find(column, named.method("oracle"), "aurc")
        ours = [_estimate(_find(column, one, "aurc"), "{:.3f}") for one in shown]
        paper = [_printed(_find(column, one, "aurc"), "{:.3f}") for one in papers]
        return [f"{oracle.error_rate:.3f}", f"{oracle.value:.3f}", *ours, *paper]

    header: list[str | Figure] = ["Error rate", "Oracle", *map(_heading, shown)]
    header += [Figure(one.label, "paper", "paper") for one in papers]
    caption = "AURC, where lower is better, with 95% intervals."
    return _by_column(table, profile, caption, header, row)


def gain_table(table: pd.DataFrame, profile: Profile, metric: str = "gain") -> HtmlTable:
    """Table 2: paired gains over PAPSP (`gain`), or over the contrastive score alone."""
    over_papsp = metric == "gain"
    shown = [named.CONTRASTIVE] * over_papsp + named.each_memory(memories(table))

    def row(column: pd.DataFrame) -> Row:
        cells = [
            _judged(_estimate(_find(column, one, metric), "{:+z.0f}%"), column, one, metric)
            for one in shown
        ]
        return cells + [_printed(_find(column, _PAPERS_METHOD, metric), "{:+.1f}%")] * over_papsp

    header = [*map(_heading, shown)] + [Figure("MA-PAPSP", "paper", "paper")] * over_papsp
    baseline = "PAPSP" if over_papsp else "the contrastive score alone"
    caption = f"Gain over {baseline}, with paired 95% intervals. ▲ better, ▼ worse."
    return _by_column(table, profile, caption, header, row)


def grid(
    table: pd.DataFrame,
    profile: Profile,
    shown: Sequence[Series],
    caption: str,
    metric: str = "aurc",
    gain: str = "gain",
    by: str | None = None,
) -> HtmlTable:
    """A column for each series: our value, its verdict by `gain`, and the paper's value below.

    `by` names a setting that changes the errors themselves, and so gets rows of its own.
    """
    all_stand_in = (measured(table)["status"] == "stand_in").all()

    def cell(column: pd.DataFrame, one: Series) -> Figure:
        found = _find(column, one, metric)
        figure = _judged(_estimate(found, "{:.3f}", not all_stand_in), column, one, gain)
        has_paper = found is not None and pd.notna(found.paper_value)
        return replace(figure, aside=f"paper {found.paper_value:.3f}") if has_paper else figure

    def row(column: pd.DataFrame) -> Row:
        rate = [f"{column['error_rate'].max():.3f}"] if by else []
        return [*rate, *(cell(column, one) for one in shown)]

    header: list[str | Figure] = [*["Error rate"] * bool(by), *map(_heading, shown)]
    if not all_stand_in and (table["status"] == "stand_in").any():
        caption += " † has a stand-in."
    return _by_column(table, profile, caption, header, row, by)


def _by_column(
    table: pd.DataFrame,
    profile: Profile,
    caption: str,
    header: Row,
    row: Callable[[pd.DataFrame], Row],
    by: str | None = None,
) -> HtmlTable:
    """A row for each data set and loss that was run, in sections by task."""
    sections, cells = defaultdict(list), own_cells(table)
    keys = [cells["dataset"], cells["loss"], setting_values(cells, by or "")]
    for (dataset, loss, value), column in cells.groupby(keys, sort=False):
        if len(measured(column)):
            detail = f"{by} = {value}" if by else f"n = {column['n'].max():,}"
            replaced = replaced_dataset(profile, str(dataset))
            aside = f"for {replaced}" if replaced and column["paper_value"].notna().any() else ""
            name = Figure(column_label(profile, str(dataset), str(loss)), detail, aside=aside)
            sections[TASKS[profile.dataset(str(dataset)).task]].append([name, *row(column)])
    return HtmlTable(caption, ["Data set", *header], sections)


def _find(column: pd.DataFrame, one: Series, metric: str) -> Any:
    return next(one.rows(column, metric).itertuples(), None)


def _heading(one: Series) -> Figure:
    return Figure(one.label, one.detail)


def _estimate(cell: Any, form: str, mark_stand_in: bool = True) -> Figure:
    if cell is None or cell.status == "not_run":
        return _ABSENT
    marked = mark_stand_in and cell.status == "stand_in"
    interval = f"{form.format(cell.ci_low)} to {form.format(cell.ci_high)}".replace("%", "")
    return Figure(
        minus(form.format(cell.value)) + "†" * marked, minus(interval), "stand_in" * marked
    )


def _judged(figure: Figure, column: pd.DataFrame, one: Series, gain: str) -> Figure:
    found = _find(verdicts(column, gain), one, f"{gain}_adjusted")
    if found is None:
        return figure
    return Figure(
        figure.text + _MARKS[found.verdict], figure.detail, f"{figure.style} {found.verdict}"
    )


def _printed(cell: Any, form: str) -> Figure:
    absent = cell is None or pd.isna(cell.paper_value)
    return Figure("none" if absent else form.format(cell.paper_value), style="paper")
