"""`Results`: any rows of results, with their numbers, tables and figures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from mapapsp_core.report import areas, findings, tables
from mapapsp_core.report.beside import beside_paper
from mapapsp_core.report.findings import Gain
from mapapsp_core.report.html import Cell, HtmlTable
from mapapsp_core.report.labels import TASKS, Markdown, percent, span, with_controls_marked
from mapapsp_core.report.pooling import gains, measured, pooled_by, select
from mapapsp_core.study import claims, paper
from mapapsp_core.study.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """The rows of a comparison or of a result file. It shows as a table of areas and gains."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def where(self, query: str = "", **wanted: object) -> "Results":
        """The rows that meet a pandas `query` and have these values. A list allows several."""
        return Results(select(self.frame.query(query) if query else self.frame, **wanted))

    def measured(self) -> "Results":
        """The rows that have a value."""
        return Results(measured(self.frame))

    def gain(self, metric: str = "gain", **wanted: object) -> Gain:
        """The pooled gain of the rows with these values. The encoder is the first, unless named."""
        return findings.gain(self.frame, metric, **wanted)

    def per_task(self, metric: str = "gain", **wanted: object) -> list[Gain]:
        """`gain` in captioning, classification and matching."""
        return [self.gain(metric, task=task, **wanted) for task in TASKS]

    def each(self, by: list[str], metric: str = "gain", **wanted: object) -> list[Gain]:
        """`gain` at each value of the columns `by`. If there is none, one that was not run."""
        rows = select(gains(self.frame), metric=metric, **wanted)
        groups = rows.groupby(by, sort=False) if {*by} <= {*rows} else []
        return [Gain.of(own) for _, own in groups] or [Gain()]

    def values(self, metric: str, column: str = "value", **wanted: object) -> "pd.Series[float]":
        """A column of the measured rows that have these values. With no row, its `max()` is NaN."""
        rows = select(measured(self.frame), metric=metric, **wanted)
        return rows.reindex(columns=[column])[column].astype(float)

    @property
    def by_task(self) -> pd.DataFrame:
        """Each score's `gain` in each task, from `low` to `high`. Small data sets count less."""
        found = pooled_by(gains(self.frame), ["sp_vlm", "method", "against", "task"])
        return found.drop(columns=["detectable", "paper"]).astype({"datasets": int})

    def summary(self, by: str = "task") -> Markdown:
        """A table of each score's pooled gains, with a column for each value of `by`."""
        return tables.summary(self._shown, by)

    def pivot(self, corner: str, row: str, cells: Mapping[str, str]) -> Markdown:
        """A table of templates: `pivot("Errors", "{case}", {"{method}": "{value:.1%}"})`."""
        return tables.pivot(self._shown, corner, row, cells)

    def beside_paper(self, ours: bool = True) -> HtmlTable:
        """The paper's table in its own rows and columns, and then `ours` that it does not have."""
        return beside_paper(self._shown, paper.printed(self.frame["table"].iloc[0]), ours)

    def verdicts(self) -> HtmlTable:
        """The paper's claims that this result file tests, with a verdict for each task."""
        tested = [claim for claim in claims.claims() if claim.result == self.frame["table"].iloc[0]]
        tasks = list(dict.fromkeys(task for claim in tested for task in claim.tasks))
        sections = {}
        for claim in tested:
            found = {(v.kind, v.task): _verdict(v) for v in claims.judge(claim, self.frame)}
            sections[Cell(f"Claim {claim.number}. {claim.text}", claim.differs)] = [
                [claims.KINDS[kind], *(found.get((kind, task), "") for task in tasks)]
                for kind in claim.kinds
            ]
        header = ["Verdict and pooled gain", *(TASKS.get(task, "Timings") for task in tasks)]
        return HtmlTable("", header, sections, numeric=False)

    def deviations(self) -> Markdown:
        """What stands in for the paper's set-up, and why any cell was not run."""
        return tables.deviations(self.frame)

    def to_latex(self) -> str:
        """A booktabs table, with the best value in bold, and notes for its caption below it."""
        return areas.latex(self._shown)

    def plot(self, column: bool = False) -> "Figure | None":
        """Each score's area as a multiple of its rival's. `column` fits one column of a paper."""
        from mapapsp_core.report import figures, style

        return figures.gains_figure(self._shown, style.COLUMN if column else style.WIDTH)

    def plot_summary(self, by: str = "task") -> "Figure | None":
        """The same, pooled, with a panel for each value of `by`."""
        from mapapsp_core.report import figures

        return figures.summary_figure(self._shown, by)

    def plot_sweep(self, setting: str, label: str) -> "Figure | None":
        """AURC against one setting, such as `K`. A score that is not swept is a level line."""
        from mapapsp_core.report import figures

        return figures.sweep_figure(self._shown, setting, label)

    def plot_values(
        self, metric: str = "aurc", label: str = "AURC", line: str | float = "error_rate"
    ) -> "Figure | None":
        """One metric, with a panel for each data set, and a dotted line at a column or a number."""
        from mapapsp_core.report import figures

        return figures.values_figure(select(self._shown, metric=metric), label, line)

    def __repr__(self) -> str:
        return areas.plain(self._shown)

    def _repr_html_(self) -> str:
        return areas.results(self._shown)._repr_html_()

    @property
    def _shown(self) -> pd.DataFrame:
        return with_controls_marked(self.frame)


def _verdict(found: claims.Verdict) -> Cell:
    if found.gain is None or found.low is None or found.high is None:
        return Cell(found.verdict.capitalize(), style="not_run")
    styles = {claims.HOLDS: "better", claims.HOLDS_LESS: "better", claims.OPPOSITE: "worse"}
    numbers = f"{percent(found.gain)} ({span(found.low, found.high)})"
    numbers += f"\nat worst: {found.weakest}" if found.weakest else ""
    printed = "" if found.paper is None else f"paper {percent(found.paper)}"
    return Cell(found.verdict.capitalize(), numbers, styles.get(found.verdict, ""), printed)


def record(name: str, settings: Settings, *parts: Results | pd.DataFrame) -> Results:
    """Save these rows as the result file `name`, beside all that the paper prints for it."""
    frames = (part.frame if isinstance(part, Results) else part for part in parts)
    return Results(paper.record(name, settings, *frames))
