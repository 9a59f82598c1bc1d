"""`mapapsp data`: what a profile needs, what is there, and how to get the rest."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mapapsp_core.cli import options

if TYPE_CHECKING:
    from mapapsp_core.extract.downloads import Piece
    from mapapsp_core.store.manifests import DatasetSpec, Profile

_folder = click.option(
    "--data",
    type=options.NEW_FOLDER,
    default="data",
    show_default=True,
    help="The folder that holds the data sets.",
)


@click.group("data")
def data_commands() -> None:
    """Check and download a profile's data sets."""


@data_commands.command()
@options.profile
@_folder
@options.only
def status(profile: str, data: Path, only: tuple[str, ...]) -> None:
    """List each data set, and each piece of it that is missing."""
    click.echo(describe(profile, data, only))


@data_commands.command()
@options.profile
@_folder
@options.only
def download(profile: str, data: Path, only: tuple[str, ...]) -> None:
    """Fetch or make what is missing and public. Run it again to go on."""
    from mapapsp_core.extract.downloads import pieces
    from mapapsp_core.store.manifests import load_profile

    failures = 0
    for piece in _missing(pieces(load_profile(profile).chosen(only), data)):
        name = f"{piece.spec.name}: {piece.download.provides}"
        if piece.is_manual:
            click.echo(f"{name} needs you: {piece.advice}")
            continue
        click.echo(f"{name} ({_size(piece.download.megabytes)})")
        try:
            piece.fetch()
        except (OSError, ValueError) as error:
            failures += 1
            click.echo(f"  {error}", err=True)
            if piece.download.apply:
                click.echo(f"  To use it, {piece.advice}", err=True)
    if failures:
        raise click.ClickException(f"{failures} download(s) failed; the others are in {data}")


@data_commands.command()
def nouns() -> None:
    """Print nouns.txt, the words that the grounded score does not take for things."""
    from mapapsp_core.extract.things import list_of_nouns

    click.echo(list_of_nouns(), nl=False)


def describe(profile: str, data: Path, only: tuple[str, ...]) -> str:
    """The text of `status`."""
    from mapapsp_core.extract.downloads import pieces
    from mapapsp_core.store.manifests import load_profile

    chosen = load_profile(profile)
    specs = chosen.chosen(only)
    lines, width = [], max(16, *(len(spec.name) + 2 for spec in specs))
    for spec in specs:
        state, *faults = _state(chosen, spec, data)
        lines += [f"{spec.name:<{width}}{state:<11}{spec.title}", *(f"    {f}" for f in faults)]
        for piece in _missing(pieces([spec], data)):
            how = piece.advice if piece.download.apply else "public"
            size = "optional" if piece.download.optional else _size(piece.download.megabytes)
            lines.append(f"    {piece.download.provides} ({size}): {how}")
    missing = _missing(pieces(specs, data))
    manual = sum(piece.download.megabytes for piece in missing if piece.is_manual)
    automatic = sum(piece.download.megabytes for piece in missing) - manual
    if missing:
        lines.append(f"To download: {_size(automatic)}. To get by hand: {_size(manual)}.")
    return "\n".join(lines)


def _state(profile: "Profile", spec: "DatasetSpec", data: Path) -> list[str]:
    """A word, and any reason. A data set is present only if its reader finds every image."""
    from mapapsp_core.data.loading import load_dataset
    from mapapsp_core.extract.downloads import pieces

    needed = [piece for piece in _missing(pieces([spec], data)) if not piece.download.optional]
    if needed or (spec.folder != "." and not (data / spec.folder).is_dir()):
        return ["missing"]
    if spec.task == "memory" or spec.folder == ".":  # captions alone, or a package's own images
        return ["present"]
    try:
        pictures = load_dataset(profile, spec.name, data).pictures
    except (OSError, ValueError) as error:
        return ["unreadable", str(error)]
    if lost := [p.path for p in pictures if p.role != "text_only" and not p.path.exists()]:
        return ["incomplete", f"{len(lost):,} of its images are not there, such as {lost[0]}"]
    return ["present"]


def _missing(found: list["Piece"]) -> list["Piece"]:
    return [piece for piece in found if not piece.is_present]


def _size(megabytes: float) -> str:
    return f"about {megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"about {megabytes:.0f} MB"
