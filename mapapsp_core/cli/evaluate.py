"""`mapapsp evaluate`: how well a column of scores ranks a column of losses."""

import json
from pathlib import Path
from typing import Any

import click
import numpy as np

from mapapsp_core.selective import curves
from mapapsp_core.selective.bootstrap import METRICS, bootstrap

_COVERAGES, _RISKS = (0.5, 0.8, 0.9), (0.01, 0.05, 0.1)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--score", default="score", show_default=True, help="Column; high means confident.")
@click.option("--loss", default="loss", show_default=True, help="Column; 1 for an error, else 0.")
@click.option("--group", help="Column whose equal values are resampled together, such as an image.")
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
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt.")
@click.option("--resamples", type=click.IntRange(1), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def evaluate(
    file: Path,
    as_json: bool,
    score: str,
    loss: str,
    group: str | None,
    coverage: tuple[float, ...],
    risk: tuple[float, ...],
    decimal: str | None,
    resamples: int,
    seed: int,
) -> None:
    """AURC, AUGRC and more from a CSV, TSV, JSON, JSON Lines or Parquet FILE."""
    scores, losses, groups = _read(file, score, loss, group, decimal)
    report: dict[str, Any] = {"n": len(losses), "error_rate": float(np.mean(losses))}
    for name, metric in METRICS.items():
        found = bootstrap(
            {name: scores}, losses, groups, metric=name, resamples=resamples, seed=seed
        )
        value, oracle = found[name].value, metric(curves.oracle_scores(losses), losses)
        report |= {name: value, f"{name}_interval": found[name].interval()}
        report |= {f"oracle_{name}": oracle, f"excess_{name}": value - oracle}
    curve = curves.risk_coverage(scores, losses)
    report["risk_at_coverage"] = {f"{c:g}": curve.risk_at_coverage(c) for c in coverage}
    report["coverage_at_risk"] = {f"{r:g}": curve.coverage_at_risk(r) for r in risk}
    click.echo(json.dumps(report, indent=2) if as_json else _as_text(report))


def _read(
    file: Path, score: str, loss: str, group: str | None, decimal: str | None
) -> tuple[list[float], list[float], list[str] | None]:
    from mapapsp_core.data.numbers import read_numbers
    from mapapsp_core.data.user_files import read_columns

    columns = read_columns(file, [score, loss, *([group] if group else [])])
    scores, losses = read_numbers(columns, score, decimal), read_numbers(columns, loss, decimal)
    for place, value in zip(columns.places, losses, strict=True):
        if not 0 <= value < np.inf:
            raise ValueError(f"{place}: {loss} is {value}, but must be finite and not negative")
    groups = columns.cells[group] if group else None
    if groups and "" in groups:
        raise ValueError(f"{columns.places[groups.index('')]}: {group} is empty")
    return scores, losses, groups


def _as_text(report: dict[str, Any]) -> str:
    lines = []
    for name, value in report.items():
        if isinstance(value, dict):
            lines += [(f"{name} {level}", f"{result:.4f}") for level, result in value.items()]
        elif isinstance(value, tuple):
            lines.append((name, f"{value[0]:.4f} to {value[1]:.4f} (95%)"))
        else:
            lines.append((name, str(value) if name == "n" else f"{value:.4f}"))
    return "\n".join(f"{name:<24}{text}" for name, text in lines)
