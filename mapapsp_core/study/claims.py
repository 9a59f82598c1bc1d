"""The paper's claims, and for each task a verdict by the rule of book/verdicts.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import nan
from typing import Any, Literal

import pandas as pd
import yaml
from pydantic import BaseModel, ConfigDict

from mapapsp_core.files import bundled
from mapapsp_core.report.labels import (
    TASKS,
)
from mapapsp_core.report.pooling import gains, pooled
from mapapsp_core.study.paper import PAPER_MEMORY_SIZE

HOLDS, HOLDS_LESS, OPPOSITE = "holds", "holds, but smaller than reported", "the opposite"
SMALLER, TOO_SMALL = "no clear gain, and less than reported", "too small to detect here"
UNCLEAR, NOT_RUN, DEMONSTRATION = "unclear", "not run", "a demonstration only"
LEAST_FAIR_SIZE = PAPER_MEMORY_SIZE // 10

Kind = Literal["generic", "in_domain", "none"]
KINDS = {"generic": "Generic memory", "in_domain": "In-domain memory", "none": "No memory"}
_MEMORIES = {"generic": "out_of_domain", "in_domain": "in_domain", "none": "none"}


class Claim(BaseModel):
    """An entry of `claims.yaml`: that the gains named `metric` in a result file are positive."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    number: int
    text: str
    source: str
    differs: str = ""
    page: str
    result: str
    metric: str = "gain"
    method: str = "ma_papsp"
    where: str = ""  # a pandas query that its gains must meet
    memory: str | None = None  # in place of the one that each kind implies
    tasks: tuple[str, ...] = tuple(TASKS)
    each: str = ""  # a column: the claim must hold at each of its values
    least: int = 1  # with fewer values of `each` than this, the claim was not run
    margin: float = 0  # the claim is only that the gains are above minus this many percent
    reverse: bool = False  # the claim is that the rival gains
    demonstration: bool = False  # our set-up can show the method at work, and not test the claim
    kinds: tuple[Kind, ...] = ("generic", "in_domain")


@dataclass(frozen=True)
class Verdict:
    """A claim's standing in one task, with one kind of memory. The numbers are percentages."""

    number: int
    kind: Kind
    task: str
    verdict: str
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    detectable: float | None = None
    paper: float | None = None
    paper_inside: bool | None = None
    datasets: int = 0
    weakest: str = ""  # the value of `each` that the numbers are for
    small_memory: bool = False  # a generic memory under a tenth of the paper's
    extremes: tuple[float, float] | None = (
        None  # the lowest and highest gain at any value of `each`
    )


@cache
def claims() -> tuple[Claim, ...]:
    """The claims, numbered in the manifest's order."""
    listed = yaml.safe_load((bundled("data_manifests") / "paper/claims.yaml").read_bytes())
    return tuple(Claim(number=number, **fields) for number, fields in enumerate(listed, 1))


def rule(low: float, high: float, detectable: float, paper: float = nan, margin: float = 0) -> str:
    """The verdict for a pooled gain's interval. `paper` is NaN where the paper prints no gain."""
    if high < -margin:
        return OPPOSITE
    falls_short = not margin and paper > high
    if low > -margin:
        return HOLDS_LESS if falls_short else HOLDS
    if falls_short:
        return SMALLER
    return TOO_SMALL if not margin and 0 < paper < detectable else UNCLEAR


def evidence(claim: Claim, table: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """The gains that bear on a claim. A classifier is judged by its 0-1 loss alone."""
    rows = gains(table[table["sp_vlm"].isin(_encoders(claim, table))])
    rows = rows.query(claim.where) if claim.where else rows
    wanted = (rows["metric"] == claim.metric) & (rows["kind"] == claim.method)
    wanted &= rows["memory"] == (claim.memory or _MEMORIES[kind])
    return rows[wanted & ((rows["task"] != "classification") | (rows["loss"] == "zero_one"))]


def judge(claim: Claim, table: pd.DataFrame) -> Iterator[Verdict]:
    """One claim's verdicts, from its result file."""
    for kind in claim.kinds:
        rows = evidence(claim, table, kind)
        for task in claim.tasks:
            own = rows[rows["task"] == task]
            parts = {"": own} if own.empty or not claim.each else dict([*own.groupby(claim.each)])
            if own.empty or len(parts) < claim.least:
                yield Verdict(claim.number, kind, task, NOT_RUN)
            else:
                yield _verdict(claim, kind, task, parts)


def _encoders(claim: Claim, table: pd.DataFrame) -> list[str]:
    """A data set counts once, so only a claim about encoders reads more than the first."""
    names = list(table["sp_vlm"].unique())
    return names if claim.each == "sp_vlm" else names[:1]


def _verdict(claim: Claim, kind: Kind, task: str, parts: dict[Any, pd.DataFrame]) -> Verdict:
    """A claim about several captioners or rivals gets the worst verdict, and its lowest gain."""
    found = pd.DataFrame({n: pooled(own, len(parts), claim.reverse) for n, own in parts.items()}).T
    against, short = (found[found[end] <= -claim.margin] for end in ("high", "low"))
    name = next(some for some in (against, short, found) if len(some))["gain"].idxmin()
    extremes = round(found["gain"].min(), 4), round(found["gain"].max(), 4)
    one, rows = found.loc[name], parts[name]
    word = rule(one["low"], one["high"], one["detectable"], one["paper"], claim.margin)
    shown = one.round(4).to_dict()
    has_paper = bool(pd.notna(one["paper"]))
    return Verdict(
        claim.number,
        kind,
        task,
        DEMONSTRATION if claim.demonstration else word,
        gain=shown["gain"],
        low=shown["low"],
        high=shown["high"],
        detectable=shown["detectable"],
        paper=shown["paper"] if has_paper else None,
        paper_inside=bool(one["low"] <= one["paper"] <= one["high"]) if has_paper else None,
        datasets=int(one["datasets"]),
        weakest=_part_label(claim.each, name, rows) if len(parts) > 1 else "",
        small_memory=kind == "generic" and bool(rows["entries"].min() < LEAST_FAIR_SIZE),
        extremes=extremes if len(parts) > 1 else None,
    )


def _part_label(column: str, value: object, rows: pd.DataFrame) -> str:
    is_in_case = column in ("p_vlm", "sp_vlm", "beta")
    return str(rows["detail"].iloc[0]) if is_in_case else str(value)
