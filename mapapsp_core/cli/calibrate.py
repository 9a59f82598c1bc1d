"""`mapapsp calibrate`: a threshold with a guarantee."""

from pathlib import Path
from typing import Any

import click

from mapapsp_core.cli import options
from mapapsp_core.cli.evaluate import read_and_report
from mapapsp_core.files import write_atomically
from mapapsp_core.selective import guarantee

_CHANCE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@options.scores_file
@click.option("--risk", type=_CHANCE, required=True, help="The highest mean loss to accept.")
@click.option(
    "--delta", type=_CHANCE, default=0.1, show_default=True, help="The chance that it is exceeded."
)
@click.option("--out", type=options.NEW_FILE, help="Save it, for `mapapsp score --threshold`.")
@options.as_json
def calibrate(risk: float, delta: float, out: Path | None, as_json: bool, **reading: Any) -> None:
    """Find the most lenient threshold with a guaranteed risk, from a FILE of scores and losses."""
    from mapapsp_core.scoring.thresholds import threshold_json

    options.check_not_an_input(out, reading["source"])
    table = read_and_report(reading)
    if len(table.scorers) > 1:
        raise ValueError(f"the file mixes the scores of {len(table.scorers)} scorers: keep one")
    found = guarantee.calibrate(table.scores, table.losses, risk, delta)
    text = threshold_json(found, table.scorers.pop() or None)
    if out:
        write_atomically(out, f"{text}\n".encode())
    click.echo(text if as_json else found.summary())
