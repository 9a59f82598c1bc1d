"""`Results`: any rows of results, with their numbers, tables and figures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from mapapsp_core.report import findings, tables
from mapapsp_core.report.findings import Gain
from mapapsp_core.report.html import Tables
from mapapsp_core.report.labels import Markdown, with_controls_marked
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
        return findings.per_task(self.frame, metric, **wanted)

    def each(self, by: list[str], metric: str = "gain", **wanted: object) -> list[Gain]:
        """`gain` at each value of the columns `by`. If there is none, one that was not run."""
        return findings.each(self.frame, by, metric, **wanted)

    def values(self, metric: str, column: str = "value", **wanted: object) -> "pd.Series[float]":
        """A column of the measured rows that have these values. With no row, its `max()` is NaN."""
        return findings.values(self.frame, metric, column, **wanted)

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

    def verdicts(self) -> Markdown:
        """The paper's claims that this result file tests, each with its verdicts."""
        return claims.on_page(self.frame, self.frame["table"].iloc[0])

    def deviations(self) -> Tables:
        """How the measured cells differ from the paper's, and why the others were not run."""
        return tables.deviations(self.frame)

    def to_latex(self) -> str:
        """The table as LaTeX, with each n, the best value in bold, and the marks. For booktabs."""
        return tables.latex(self._shown)

    def plot(self) -> "Figure | None":
        """Each score's area as a multiple of its rival's, with paired 95% intervals."""
        from mapapsp_core.report import figures

        return figures.gains_figure(self._shown)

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
        return tables.plain(self._shown)

    def _repr_html_(self) -> str:
        return tables.results(self._shown)._repr_html_()

    @property
    def _shown(self) -> pd.DataFrame:
        return with_controls_marked(self.frame)


def record(name: str, settings: Settings, *parts: Results | pd.DataFrame) -> Results:
    """Save these rows as the result file `name`, beside all that the paper prints for it."""
    frames = (part.frame if isinstance(part, Results) else part for part in parts)
    return Results(paper.record(name, settings, *frames))
