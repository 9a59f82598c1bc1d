"""`mapapsp calibrate`: a threshold with a guarantee."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from mapapsp_core.cli import options
from mapapsp_core.cli.evaluate import REPORT_ENDINGS, compared, reversed_scores
from mapapsp_core.files import write_atomically
from mapapsp_core.seals import is_sealed
from mapapsp_core.selective import guarantee
from mapapsp_core.selective.curves import risk_coverage

if TYPE_CHECKING:
    from mapapsp_core.abstain.files.scores import UserScores

_CHANCE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@options.scores_file
@click.option("--risk", type=_CHANCE, required=True, help="The highest mean loss to accept.")
@click.option(
    "--delta", type=_CHANCE, default=0.1, show_default=True, help="The chance that it is exceeded."
)
@click.option(
    "--out",
    type=options.NEW_FILE,
    multiple=True,
    help="A .json file for `mapapsp score --threshold`, or an .html report. Repeatable.",
)
@options.as_json
def calibrate(
    risk: float, delta: float, out: list[Path], images: Path | None, as_json: bool, **reading: Any
) -> None:
    """Find the most lenient threshold with a guaranteed risk, from a FILE of scores and losses."""
    from mapapsp_core.abstain.files.scores import read_scores
    from mapapsp_core.abstain.thresholds import SavedThreshold, is_threshold

    if len(reading["score"]) > 1:
        raise click.UsageError("a threshold is for one --score: `evaluate` compares several")
    reports = [path for path in out if path.suffix.lower() in REPORT_ENDINGS]
    for path in out:
        is_ours = is_sealed if path in reports else is_threshold
        options.check_output(path, reading["file"], is_ours=is_ours)
    rows = read_scores(options.source(reading), **reading)
    about = _made_from(rows, reading["loss"])
    found = guarantee.calibrate(rows.first, rows.losses, risk, delta, rows.groups)
    words = [found.summary(), *rows.notes()]
    if reading["reverse"]:
        words.append(f"The scores here are those of {about['score']}: negate yours to compare.")
    if found.threshold is None and (turned := reversed_scores(rows)):
        words = [f"No threshold guarantees a risk of at most {risk:g}.", *turned, *rows.notes()]
    elif found.threshold is None:
        about["instead"], advice = _instead(rows, risk, delta)
        words += advice
    text = SavedThreshold.of(found, **about).as_json()
    click.echo(text if as_json else "\n\n".join(words))
    for path in reports:
        from mapapsp_core.abstain.report import write_report

        write_report(path, rows, compared(rows), images, found, words)
    for path in (path for path in out if path not in reports):
        old = SavedThreshold.read(path) if path.exists() and path.stat().st_size else None
        if found.threshold is None and old and old.threshold is not None:
            raise click.ClickException(f"there is no new threshold, so {path} keeps its old one")
        write_atomically(path, f"{text}\n".encode())


def _made_from(rows: "UserScores", loss: str) -> dict[str, Any]:
    """What a threshold file says of its scores, its losses and its rows."""
    scorers = rows.distinct("scorer") if rows.is_signed else []
    settings = rows.distinct("scorer_settings")
    rules = rows.distinct("loss_rule") if loss == "loss" else []
    if len(scorers) > 1:
        raise ValueError(f"the file mixes the scores of {len(scorers)} scorers: keep one")
    return {
        "scorer": min(scorers, default=None),
        "settings": json.loads(settings[0]) if scorers and settings else {},
        "score": next(iter(rows.scores)),
        "loss": "; ".join(rules) or "as given in the file",
        "rows": len(rows.losses) + sum(rows.left_out.values()),
        "left_out": rows.left_out,
    }


def _instead(rows: "UserScores", risk: float, delta: float) -> tuple[dict[str, Any], list[str]]:
    """What the rows do support, as fields and in words."""
    fields: dict[str, Any] = {"lowest_risk": None, "uncertified_threshold": None}
    words = []
    if lowest := guarantee.lowest_risk(rows.first, rows.losses, delta, rows.groups):
        other = guarantee.calibrate(rows.first, rows.losses, lowest, delta, rows.groups)
        fields |= {"lowest_risk": lowest, "coverage_at_lowest_risk": other.coverage}
        words.append(
            f"The lowest risk that these rows can certify is {lowest:g}, at {other.coverage:.1%} "
            f"coverage: give --risk {lowest:g}. Choosing a target after looking weakens the "
            "promise, so confirm it on new labels."
        )
    curve = risk_coverage(rows.first, rows.losses)
    if coverage := curve.coverage_at_risk(risk):
        floor = float(curve.threshold[np.searchsorted(curve.coverage, coverage)])
        fields |= {"uncertified_threshold": floor, "uncertified_coverage": coverage}
        words.append(
            f"NOT CERTIFIED: in these rows alone, scores of {floor} or more ({coverage:.1%} of "
            f"them) have a mean loss of at most {risk:g}. New items will often do worse."
        )
    return fields, words
