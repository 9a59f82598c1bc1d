"""`mapapsp snapshot`: make the small copy of a store that is committed."""

from pathlib import Path

import click

from mapapsp_core.cli import options


@click.command()
@click.argument("store", type=options.FOLDER)
@click.argument("out", type=options.NEW_FOLDER)
@options.profile
def snapshot(store: Path, out: Path, profile: str) -> None:
    """Copy STORE to OUT at a low precision, and measure how far that moves Table 2."""
    from mapapsp_core.chapters.data import save_storage_shift
    from mapapsp_core.store.manifests import load_profile
    from mapapsp_core.store.snapshot import write_snapshot

    click.echo(f"{len(write_snapshot(store, out, load_profile(profile)))} tables written to {out}")
    click.echo(f"largest change in AURC: {save_storage_shift(profile, store, out):.4f}")
