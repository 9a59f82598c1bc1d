"""`mapapsp label`: a page on which to mark sentences as true or false."""

from pathlib import Path
from typing import Any

import click

from mapapsp_core.cli import options


@click.command()
@options.user_file
@click.option("--out", type=options.NEW_FILE, required=True, help="An .html file.")
@click.option(
    "--captions", type=click.IntRange(1), default=500, show_default=True, help="The most to show."
)
@options.images
def label(out: Path, captions: int, images: Path | None, **reading: Any) -> None:
    """Write a page on which to label the scored sentences of FILE, for `calibrate`."""
    from mapapsp_core.abstain.files.reading import read_user_table
    from mapapsp_core.abstain.files.table import PREDICTION_COLUMNS
    from mapapsp_core.abstain.labelling import write_labelling_page

    options.check_output(out, reading["file"], endings=[".html"])
    table = read_user_table(options.source(reading), PREDICTION_COLUMNS)
    count = write_labelling_page(out, table, images, captions)
    click.echo(f"Wrote {out}, with {count:,} captions. Open it in a browser.")
