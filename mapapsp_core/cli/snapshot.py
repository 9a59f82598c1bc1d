"""`mapapsp snapshot`: make the small copy of a store that is committed."""

from pathlib import Path

import click


@click.command()
@click.argument("store", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--profile", default="sample", show_default=True, help="A name or a YAML file.")
def snapshot(store: Path, out: Path, profile: str) -> None:
    """Copy STORE to OUT at 4 and 8 bits a value, and measure how far that moves Table 2."""
    from mapapsp_core.experiments.storage import save_storage_shift
    from mapapsp_core.features.snapshot import write_snapshot

    click.echo(f"{len(write_snapshot(store, out))} tables written to {out}")
    click.echo(f"largest change in AURC: {save_storage_shift(profile, store, out):.4f}")
