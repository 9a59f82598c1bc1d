"""`mapapsp book`: run the notebooks and render the book."""

from pathlib import Path

import click


@click.command()
@click.option("--profile", help="A name or a YAML file.  [default: sample]")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds the data sets, to show their photographs.",
)
@click.option("--only", multiple=True, metavar="NOTEBOOK", help="Just this notebook. Repeatable.")
@click.option(
    "-p",
    "--parameter",
    "parameters",
    type=(str, str),
    multiple=True,
    metavar="NAME VALUE",
    help="Set a notebook parameter, as in `-p K 10`. Repeatable.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="build",
    show_default=True,
    help="Receives html/ and results/.",
)
def book(
    profile: str | None,
    data: Path | None,
    only: tuple[str, ...],
    parameters: tuple[tuple[str, str], ...],
    out: Path,
) -> None:
    """Run every notebook through papermill, and render the book."""
    from mapapsp_core.cli.build import build_book

    values = {name: None if value == "None" else value for name, value in parameters}
    values |= {name: str(v) for name, v in {"profile": profile, "data": data}.items() if v}
    front_page = build_book(out, values, only)
    click.echo(f"Results: {out.resolve() / 'results'}\nBook:    {front_page.as_uri()}")
