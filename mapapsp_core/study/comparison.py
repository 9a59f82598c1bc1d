"""The outcome of `compare`: areas, and paired gains with intervals."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mapapsp_core.method.naming import Score, settings_of
from mapapsp_core.report.labels import with_controls_marked
from mapapsp_core.selective.bootstrap import Estimate, adjusted_interval, percent_gain, weighted_sum
from mapapsp_core.selective.curves import oracle_scores, risk_coverage
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.store.manifests import choose
from mapapsp_core.study.paper import beside_the_paper
from mapapsp_core.study.results import Row, estimated, to_frame
from mapapsp_core.study.views import Results, record
from mapapsp_core.study.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ORACLE = "Oracle"
_OF_A_CURVE = ("task", "case", "kind", "memory", "loss", "title", "detail", "control")


@dataclass(frozen=True)
class Case:
    """One benchmark under one loss, and how each score did on it."""

    rows: dict[str, Row]  # by score: the columns of its result rows
    draws: dict[str, list[Estimate]] = field(default_factory=dict)  # of those that were run
    scores: dict[str, Any] = field(default_factory=dict)  # as run, with their open settings filled
    ids: pd.DataFrame = field(default_factory=pd.DataFrame)  # this and the rest: the first draw's
    losses: np.ndarray = field(default_factory=lambda: np.zeros(0))
    values: dict[str, np.ndarray] = field(default_factory=dict)

    def area(self, name: str) -> Estimate:
        """A score's area, averaged over its draws."""
        draws = self.draws[name]
        return weighted_sum(draws, np.full(len(draws), 1 / len(draws)))

    def risk_at_80(self, name: str) -> float:
        """The mean loss of the 80% that a score ranks best. One with several draws has none."""
        if name not in self.values or len(self.draws[name]) > 1:
            return np.nan
        return risk_coverage(self.values[name], self.losses).risk_at_coverage(0.8)


Rivals = Callable[[Case, str], Sequence[str]]


@dataclass(frozen=True, repr=False)
class Comparison(Results):
    """Scores on the same items. A *gain* is the percentage by which an area is below a rival's."""

    cases: list[Case]
    rivals: Rivals
    metric: str = "aurc"
    called: str = "gain"
    table: str = ""
    work: Workspace | None = None
    notes: Sequence[str] = ()  # on rows that were left out

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Its rows, in the result files' format. `method` holds the scores' names.

        The interval of a `gain_adjusted` holds at once for all gains of its kind and memory.
        """
        names = [(case, name) for case in self.cases for name in self._names(case)]
        each = [list(self._gains(case, name)) for case, name in names]
        families = Counter((row["kind"], row["memory"]) for own in each for row, _ in own)
        rows: list[Row] = []
        for (case, name), own in zip(names, each, strict=True):
            rows += self._areas(case, name)
            for row, gain in own:
                rows += gain_rows(row, self.called, gain, families[row["kind"], row["memory"]])
        frame = to_frame({**row, "table": self.table} for row in rows)
        if self.work and self.table:
            return to_frame(beside_the_paper(self.work, self.table, frame.to_dict("records")))
        return frame

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row for each item, with its ids, its `loss` and every score.

        A caption's `loss` is by CIDEr, and any other has a column such as `loss_meteor`.
        """
        frames: dict[int, pd.DataFrame] = {}
        for case in (case for case in self.cases if case.values):
            row = case.rows[next(iter(case.values))]
            if (frame := frames.get(id(case.ids))) is None:
                own = {name: row.get(name) for name in ("dataset", "sp_vlm", "p_vlm")}
                frame = case.ids.assign(**own)[[*own, *case.ids]].assign(loss=case.losses)
                frames[id(case.ids)] = frame.assign(**case.values)
            else:
                at = f"_{row['beta']:g}" if row["loss"] == "cider" else ""
                frame[f"loss_{row['loss']}{at}"] = case.losses
        return pd.concat(frames.values(), ignore_index=True)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The points of each score's risk-coverage curve, and the oracle's."""
        frames = []
        for case in (case for case in self.cases if case.values):
            for name, values in {**case.values, ORACLE: oracle_scores(case.losses)}.items():
                row = {key: case.rows[name].get(key, "") for key in _OF_A_CURVE}
                points = pd.DataFrame(asdict(risk_coverage(values, case.losses)))
                frames.append(points.assign(**row, method=name))
        empty = pd.DataFrame(columns=[*_OF_A_CURVE, "method"])
        return pd.concat(frames, ignore_index=True) if frames else empty

    def against(
        self,
        rival: str | Sequence[str] | Mapping[str, str] | type[Score] | None = None,
        *,
        called: str = "gain",
        only: Callable[[Row], bool] | None = None,
        **changed: Any,
    ) -> "Comparison":
        """The same scores against other rivals. Nothing is scored again.

        Args:
            rival: The name of one score or of several, or a rival for each name. With a class,
                each score faces the one of that class that has its memory and settings.
            called: The gain's `metric` in the frame.
            only: Chooses, by their rows, the scores that get a gain.
            changed: In place of `rival`: each score faces itself with these settings, as in `k=1`.
        """
        if isinstance(rival, str):
            rival = [rival]
        if isinstance(rival, Sequence | Mapping):
            names = [*rival, *rival.values()] if isinstance(rival, Mapping) else rival
            for case, name in product(self.cases[:1], names):
                choose(case.rows, name, "score of this comparison")

        def rivals(case: Case, name: str) -> Sequence[str]:
            if only and not only(case.rows[name]):
                return []
            if rival is None:
                return _with_settings(case, name, changed)
            if isinstance(rival, type):
                return _counterpart(case, name, rival)
            if isinstance(rival, Mapping):
                return [rival[name]] if name in rival else []
            return rival

        return replace(self, rivals=rivals, called=called)

    def with_best(self, name: str, of: Sequence[str], kind: str = "best") -> "Comparison":
        """Adds the score `name`: in each case, whichever of those in `of` has the lowest area."""
        cases = []
        for case in self.cases:
            run = [other for other in of if other in case.draws]
            best = min(run, key=lambda other: case.area(other).value, default=of[0])
            row = {**case.rows[best], "method": name, "kind": kind, "control": None}
            draws = case.draws | ({name: case.draws[best]} if run else {})
            values = case.values | ({name: case.values[best]} if run else {})
            cases.append(replace(case, rows={**case.rows, name: row}, draws=draws, values=values))
        return replace(self, cases=cases)

    def check_that_it_ran(self) -> None:
        """Raise if no score could be run on anything, with the first reason."""
        if not any(case.values for case in self.cases):
            notes = (note for c in self.cases for row in c.rows.values() for note in row["note"])
            raise NotComputedError(next(notes, "there is no data set to compare on"))

    def save(self, *more: Results | pd.DataFrame) -> Results:
        """Write the result file that `table` names, with `more` rows, and return all of them."""
        if not (self.work and self.table):
            raise ValueError('name the result file first, as in compare(..., table="mine")')
        return record(self.table, self.work.settings, self, *more)

    def plot_curves(self, task: str | None = None, column: bool = False) -> "Figure | None":
        """The risk-coverage curves, with a panel for each data set, or each of one task."""
        from mapapsp_core.report import figures, style

        curves = with_controls_marked(self.curves)
        curves = curves[curves["task"] == task] if task else curves
        return figures.curves_figure(curves, style.COLUMN if column else style.WIDTH)

    def _names(self, case: Case) -> list[str]:
        return [name for name in case.rows if name != ORACLE or self.table]

    def _areas(self, case: Case, name: str) -> Iterator[Row]:
        if name not in case.draws:
            yield {**case.rows[name], "metric": self.metric}
            return
        row = {**case.rows[name], "risk_at_80": case.risk_at_80(name)}
        yield (mean := estimated(row, self.metric, case.area(name)))
        if len(values := [draw.value for draw in case.draws[name]]) > 1:
            extremes = {"ci_low": min(values), "ci_high": max(values)}
            yield mean | extremes | {"metric": f"{self.metric}_range"}

    def _gains(self, case: Case, name: str) -> Iterator[tuple[Row, Estimate]]:
        """Where no answer is wrong every area is zero, and there is no gain to measure."""
        for rival in self.rivals(case, name) if name in case.draws and name != ORACLE else []:
            if rival != name and rival in case.draws and case.area(rival).value > 0:
                gain = percent_gain(case.area(name), case.area(rival))
                row = {**case.rows[name], "against": rival, "risk_at_80": case.risk_at_80(name)}
                yield row | {"rival_risk_at_80": case.risk_at_80(rival)}, gain


def gain_rows(row: Row, metric: str, gain: Estimate, comparisons: int) -> list[Row]:
    """A gain with its 95% interval, and again with the interval widened for `comparisons`."""
    plain, (low, high) = estimated(row, metric, gain), adjusted_interval(gain, comparisons)
    return [plain, plain | {"metric": f"{metric}_adjusted", "ci_low": low, "ci_high": high}]


def _counterpart(case: Case, name: str, kind: type[Score]) -> list[str]:
    score = case.scores.get(name)
    if "memory" not in settings_of(score):
        return []
    own = settings_of(score)
    for other, found in case.scores.items():
        shared = settings_of(found).keys() & own.keys() if type(found) is kind else None
        if shared and all(settings_of(found)[setting] == own[setting] for setting in shared):
            return [other]
    return []


def _with_settings(case: Case, name: str, changed: Mapping[str, Any]) -> list[str]:
    score = case.scores.get(name)
    if not isinstance(score, Score) or not changed.keys() <= settings_of(score).keys():
        return []
    wanted = replace(score, **changed)
    return [other for other, found in case.scores.items() if found == wanted][:1]
