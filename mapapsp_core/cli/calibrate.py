"""`mapapsp calibrate`: a threshold with a guarantee."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from mapapsp_core.cli import options
from mapapsp_core.cli.evaluate import REPORT_ENDINGS, compared, reversed_scores
from mapapsp_core.seals import is_sealed
from mapapsp_core.selective.guarantee import Labelled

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
    from mapapsp_core.abstain.calibration import threshold_for
    from mapapsp_core.abstain.files.scores import read_scores
    from mapapsp_core.abstain.thresholds import is_threshold

    if len(reading["score"]) > 1:
        raise click.UsageError("a threshold is for one --score: `evaluate` compares several")
    reports = [path for path in out if path.suffix.lower() in REPORT_ENDINGS]
    for path in out:
        is_ours = is_sealed if path in reports else is_threshold
        options.check_output(path, reading["file"], is_ours=is_ours)
    rows = read_scores(options.source(reading), **reading, by_caption=True)
    found, turned = threshold_for(rows, risk, delta, reading["loss"]), reversed_scores(rows)
    words = [found.summary(), *turned, *rows.notes()]
    if reading["reverse"]:
        words.append(f"The scores here are those of {found.score}: negate yours to compare.")
    if found.threshold is None:
        instead, advice = (None, []) if turned else _instead(rows.labelled, risk, delta)
        click.echo(
            replace(found, instead=instead).as_json() if as_json else "\n\n".join(words + advice)
        )
        raise click.ClickException("no threshold was certified, so no file was written or changed")
    thresholds = [path for path in out if path not in reports]
    for path in thresholds:
        found.check_place(path)
    for path in reports:
        from mapapsp_core.abstain.report import write_report

        write_report(path, rows, compared(rows), images, found, words)
    for path in thresholds:
        found.save(path)
    click.echo(found.as_json() if as_json else "\n\n".join(words))


def _instead(items: Labelled, risk: float, delta: float) -> tuple[dict[str, Any], list[str]]:
    """What the rows do support, as fields and in words."""
    fields: dict[str, Any] = {"lowest_risk": None, "uncertified_threshold": None}
    words = []
    if lowest := items.lowest_risk(delta):
        coverage = items.guarantee(lowest, delta).coverage
        fields |= {"lowest_risk": lowest, "coverage_at_lowest_risk": coverage}
        words.append(
            f"The lowest risk that these rows can certify is {lowest:g}, at {coverage:.1%} "
            f"coverage: give --risk {lowest:g}. Choosing a target after looking weakens the "
            "promise, so confirm it on new labels."
        )
    curve = items.curve()
    if len(met := np.flatnonzero(curve.risk <= risk + 1e-12)):
        floor, coverage = float(curve.threshold[met[-1]]), float(curve.coverage[met[-1]])
        fields |= {"uncertified_threshold": floor, "uncertified_coverage": coverage}
        words.append(
            f"NOT CERTIFIED: in these rows alone, scores of {floor} or more ({coverage:.1%} "
            f"coverage) have a risk of at most {risk:g}. New items will often do worse."
        )
    return fields, words
