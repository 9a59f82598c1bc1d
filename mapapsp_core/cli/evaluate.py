"""`mapapsp evaluate`: how well a column of scores ranks a column of losses."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from mapapsp_core.cli import options
from mapapsp_core.selective import curves
from mapapsp_core.selective.bootstrap import METRICS, Estimate, bootstrap_areas

if TYPE_CHECKING:
    from mapapsp_core.abstain.files.scores import UserScores
    from mapapsp_core.study.comparison import Comparison

REPORT_ENDINGS = (".html", ".htm")
_COVERAGES, _RISKS = (0.5, 0.8, 0.9), (0.01, 0.05, 0.1)
_MOST_DRAWS = 10**8  # rows times resamples, unless --resamples is given


@click.command()
@options.scores_file
@options.as_json
@click.option(
    "--coverage",
    type=click.FloatRange(0, 1),
    multiple=True,
    default=_COVERAGES,
    show_default=True,
    help="Report the risk at this coverage. Repeatable.",
)
@click.option(
    "--risk",
    type=click.FloatRange(0),
    multiple=True,
    default=_RISKS,
    show_default=True,
    help="Report the coverage at this risk. Repeatable.",
)
@click.option(
    "--resamples", type=click.IntRange(1), help="[default: 1000; fewer past 100,000 rows]"
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--out", type=options.NEW_FILE, help="An .html report.")
def evaluate(
    as_json: bool,
    coverage: tuple[float, ...],
    risk: tuple[float, ...],
    resamples: int | None,
    seed: int,
    out: Path | None,
    images: Path | None,
    **reading: Any,
) -> None:
    """AURC, AUGRC and more from a FILE of scores and losses. Repeat --score to compare several."""
    from mapapsp_core.abstain.files.scores import read_scores

    if out:
        options.check_output(out, reading["file"], endings=REPORT_ENDINGS)
    rows = read_scores(options.source(reading), **reading)
    if rows.group_count < 2:
        raise ValueError(
            "all rows are of one group or image, so no interval can be drawn: "
            "give a --group that has several values, or rows of other images"
        )
    for note in [*rows.notes(), *reversed_scores(rows)]:
        click.echo(note, err=True)
    losses, resamples = rows.losses, resamples or _usual_resamples(rows)
    found = bootstrap_areas(rows.scores, losses, rows.groups, list(METRICS), resamples, seed)
    reports: dict[str, dict[str, Any]] = {}
    for column, scores in rows.scores.items():
        report = reports[column] = {"n": len(losses), "error_rate": float(np.mean(losses))}
        for name, metric in METRICS.items():
            area, oracle = found[name][column], metric(curves.oracle_scores(losses), losses)
            report |= {name: area.value, f"{name}_interval": area.interval()}
            report |= {f"oracle_{name}": oracle, f"excess_{name}": area.value - oracle}
        curve = curves.risk_coverage(scores, losses)
        report["risk_at_coverage"] = {f"{c:g}": curve.risk_at_coverage(c) for c in coverage}
        report["coverage_at_risk"] = {f"{r:g}": curve.coverage_at_risk(r) for r in risk}
        report |= {"resamples": resamples, "left_out": sum(rows.left_out.values())}
    result = compared(rows, found["aurc"]) if out or len(reports) > 1 else None
    if result and len(reports) > 1:
        for gain in result.frame[result.frame["metric"] == "gain"].to_dict("records"):
            interval = gain["ci_low"], gain["ci_high"]
            reports[gain["method"]] |= {"gain": gain["value"], "gain_interval": interval}
        texts = [f"{column}\n{_as_text(report)}" for column, report in reports.items()]
        click.echo(
            json.dumps(reports, indent=2) if as_json else "\n\n".join([*texts, repr(result)])
        )
    else:
        click.echo(json.dumps(report, indent=2) if as_json else _as_text(report))
    if result and out:
        from mapapsp_core.abstain.report import write_report

        write_report(out, rows, result, images)


def compared(rows: "UserScores", areas: dict[str, Estimate] | None = None) -> "Comparison":
    """Each score against the first. `areas` are their AURCs, if those are bootstrapped already."""
    from mapapsp_core.study.compare import compare_columns

    resamples = _usual_resamples(rows)
    return compare_columns(rows.scores, rows.losses, rows.groups, resamples=resamples, areas=areas)


def reversed_scores(rows: "UserScores") -> list[str]:
    """A sentence for each score that is clearly higher where the loss is."""
    sentences = []
    for name, scores in rows.scores.items():
        ranks = np.unique(scores, return_inverse=True)[1]
        varies = ranks.any() and np.ptp(rows.losses)
        if varies and np.corrcoef(ranks, rows.losses)[0, 1] * np.sqrt(rows.group_count) > 3:
            sentences.append(
                f"The score {name} is higher for errors. The losses may be flipped: 1 or TRUE "
                "marks an error or a false sentence, and 0 or FALSE a right one. If they are "
                f"not, and a low score means confident, add --reverse {name}."
            )
    return sentences


def _usual_resamples(rows: "UserScores") -> int:
    return min(max(_MOST_DRAWS // len(rows.losses), 100), 1000)


def _as_text(report: dict[str, Any]) -> str:
    lines = []
    for name, value in report.items():
        if isinstance(value, dict):
            lines += [(f"{name} {level}", f"{result:.4f}") for level, result in value.items()]
        elif isinstance(value, tuple):
            lines.append((name, f"{value[0]:.4f} to {value[1]:.4f} (95%)"))
        else:
            lines.append((name, str(value) if isinstance(value, int) else f"{value:.4f}"))
    return "\n".join(f"{name:<24}{text}" for name, text in lines)
