"""All verdicts on one page, and a simulation of the rule behind them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from mapapsp_core.report.labels import TASKS, Markdown
from mapapsp_core.report.pooling import measured, pooled
from mapapsp_core.report.tables import markdown
from mapapsp_core.selective.bootstrap import bootstrap, percent_gain
from mapapsp_core.selective.curves import aurc
from mapapsp_core.study import claims
from mapapsp_core.study.results import Row, estimated, load_results, select, to_frame

_SEPARATION, _CORRELATION = 1.0, 0.5  # of right from wrong for the baseline; of the scores' noise
_POPULATION, _RESAMPLES = 40_000, 100
_OUTCOMES = {
    "holds": (claims.HOLDS, claims.HOLDS_LESS),
    "smaller": (claims.SMALLER, claims.HOLDS_LESS),
    "opposite": (claims.OPPOSITE,),
}
_SHORT = {
    claims.HOLDS: ("Holds", "holds"),
    claims.HOLDS_LESS: ("Holds, less", "holds"),
    claims.OPPOSITE: ("Opposite", "opposite"),
    claims.SMALLER: ("Not found", ""),
    claims.TOO_SMALL: ("Too small", ""),
    claims.DEMONSTRATION: ("Not tested", ""),
}


def judge_all(results: Path) -> list[claims.Verdict]:
    """The verdicts on every claim, from a folder of result files."""
    tables = {name: load_results(results, name)[0] for name in {c.result for c in claims.claims()}}
    return [v for claim in claims.claims() for v in claims.judge(claim, tables[claim.result])]


def overview(found: list[claims.Verdict]) -> Markdown:
    """A row for each claim, with its verdicts under the memory that the paper states it for."""
    rows = []
    for claim in claims.claims():
        own = {v.task: v for v in found if (v.number, v.kind) == (claim.number, claim.kinds[0])}
        cells = (
            own.get(task, own.get("timings") if task != "captioning" else None) for task in TASKS
        )
        link = f"{claim.number}\\. [{claim.text}]({claim.page}.ipynb)"
        rows.append([link, *(_word(one.verdict) if one else "" for one in cells)])
    table = markdown(rows, ["The paper's claim", *TASKS.values()])
    return Markdown(f'<div class="overview">\n\n{table}\n\n</div>')


def _word(verdict: str) -> str:
    word, style = _SHORT.get(verdict, (verdict.capitalize(), ""))
    return f'<span class="verdict {style}">{word}</span>'


def simulate(table: pd.DataFrame, true_gains: list[float], repeats: int, seed: int) -> pd.DataFrame:
    """How often the rule gives each answer, on data sets as large and as hard as Table 2's."""
    sets = select(measured(table), kind="papsp", metric="aurc").drop_duplicates("dataset")
    rng = np.random.default_rng(seed)
    rows: list[Row] = []
    for task, own in sets.groupby("task", sort=False):
        for gain in true_gains:
            words = list(simulated_verdicts(own[["n", "error_rate"]], gain, repeats, rng))
            about = {
                "dataset": "simulated",
                "task": task,
                "method": "rule",
                "n": repeats,
                "true_gain": gain,
            }
            for metric, wanted in _OUTCOMES.items():
                rows.append({**about, "metric": metric, "value": np.isin(words, wanted).mean()})
    return to_frame(rows)


def simulated_verdicts(
    sets: pd.DataFrame, gain: float, repeats: int, rng: np.random.Generator
) -> Iterator[str]:
    """Verdicts for data sets of these `n` and `error_rate`, if the paper has the true `gain`."""
    sizes = [
        (n, rate, _separation_for(gain, rate))
        for n, rate in sets.itertuples(index=False)
        if 0 < rate < 1
    ]
    for _ in range(repeats if sizes else 0):
        rows = []
        for name, (n, rate, separation) in enumerate(sizes):
            losses, scores = _draw(n, rate, separation, rng)
            base, ours = bootstrap(scores, losses, resamples=_RESAMPLES, seed=name).values()
            about = {"dataset": name, "n": n, "paper": gain}
            rows.append(estimated(about, "gain", percent_gain(ours, base)))
        one = pooled(pd.DataFrame(rows))
        yield claims.rule(one["low"], one["high"], one["detectable"], gain or np.nan)


def _draw(
    n: int, rate: float, separation: float, rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    losses = (rng.random(n) < rate).astype(float)
    base, own = rng.normal(size=(2, n))
    ours = _CORRELATION * base + np.sqrt(1 - _CORRELATION**2) * own
    return losses, {"base": base - _SEPARATION * losses, "ours": ours - separation * losses}


def _separation_for(gain: float, rate: float) -> float:
    """How far a score must set errors apart, for its AURC to be so many percent lower."""
    rng = np.random.default_rng(0)
    losses, noise = (rng.random(_POPULATION) < rate).astype(float), rng.normal(size=_POPULATION)
    wanted = (1 - gain / 100) * aurc(noise - _SEPARATION * losses, losses)
    found = brentq(lambda apart: aurc(noise - apart * losses, losses) - wanted, 0, 9, xtol=1e-3)
    return float(found)
