"""A writer's sentences, with numbers from the results and the conditions that they rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from mapapsp_core.report.labels import percent, span
from mapapsp_core.report.pooling import gains, pooled, pooled_by, pooled_mean, select

GENERIC: dict[str, Any] = {"kind": "ma_papsp", "memory": "out_of_domain"}
IN_DOMAIN: dict[str, Any] = {"kind": "ma_papsp", "memory": "in_domain"}
FALSE_FINDING = "false_finding"  # a key of an output's metadata, which the default build refuses
_WITHDRAWN = "*The book's summary does not fit these results, so read them from the tables.*"


@dataclass(frozen=True)
class Gain:
    """A pooled gain and its 95% interval, in percent. One that was not run meets no condition."""

    gain: float = nan
    low: float = nan
    high: float = nan
    paper: float = nan  # the same gain, from the values that the paper prints
    least: float = nan  # the lowest gain of any one data set or captioner
    most: float = nan
    risk: float = nan  # the score's error rate among the 80% of answers that it ranks best
    rival_risk: float = nan

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Gain":
        """Pools some rows of `pooling.gains`."""
        if rows.empty:
            return cls()
        each = pooled_by(rows, ["dataset", "title", "p_vlm"])["gain"]
        whole = pooled(rows)
        return cls(
            **{name: whole[name] for name in ("gain", "low", "high", "paper")},
            least=each.min(),
            most=each.max(),
            risk=pooled_mean(rows, "risk_at_80"),
            rival_risk=pooled_mean(rows, "rival_risk_at_80"),
        )

    @property
    def better(self) -> bool:
        """Whether the interval lies above zero."""
        return self.low > 0

    @property
    def worse(self) -> bool:
        """Whether the interval lies below zero."""
        return self.high < 0

    @property
    def unclear(self) -> bool:
        """Whether the interval includes zero."""
        return self.low <= 0 <= self.high

    @property
    def size(self) -> str:
        """As in "12%", for a sentence that gives the direction in words."""
        return percent(abs(self.gain)).removeprefix("+")

    @property
    def spread(self) -> str:
        """As in "+28% to +77%": its range over data sets and captioners."""
        return f"{percent(self.least)} to {percent(self.most)}"

    @property
    def at_80(self) -> str:
        """As in "11.1% against 13.0%": its error rate among the best 80%, and its rival's."""
        return f"{self.risk:.1%} against {self.rival_risk:.1%}"

    def __str__(self) -> str:
        return f"{percent(self.gain)} ({span(self.low, self.high)})"


@dataclass(frozen=True, repr=False)
class Finding:
    """Markdown that shows only `when` each condition is true, and else gives way to `otherwise`."""

    text: str
    when: Sequence[object]
    otherwise: str = ""

    @property
    def holds(self) -> bool:
        """Whether the results bear it out."""
        return all(self.when)

    def __repr__(self) -> str:
        return self.text if self.holds else f"{_WITHDRAWN}\n\n{self.otherwise}".strip()

    def _repr_markdown_(self) -> tuple[str, dict[str, str]]:
        false = [str(number) for number, met in enumerate(self.when, 1) if not met]
        why = f"condition {', '.join(false)} of {len(self.when)} fails for:\n\n{self.text}"
        return repr(self), {FALSE_FINDING: why} if false else {}


def gain(table: pd.DataFrame, metric: str = "gain", **wanted: object) -> Gain:
    """The pooled gain of the rows with these values. The encoder is the first, unless named."""
    if table.empty:
        return Gain()
    rows = select(gains(table), metric=metric, **{"sp_vlm": table["sp_vlm"].iloc[0], **wanted})
    return Gain.of(rows)
