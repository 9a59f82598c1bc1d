"""`mapapsp memory`: make a memory from your own captions, and check one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mapapsp_core.cli import options

if TYPE_CHECKING:
    from mapapsp_core.method.memory_folder import IndexKind, MemoryFolder

_CLASSES_SHOWN = 20


@click.group()
def memory() -> None:
    """Make a memory from your own captions, or check one."""


@memory.command()
@options.user_file
@click.option("--out", type=options.NEW_FOLDER, required=True, help="The memory's folder.")
@click.option("--append", is_flag=True, help="Add to the memory that is there.")
@options.images
@click.option("--no-images", is_flag=True, help="Keep only the captions.")
@click.option("--prompt", help="For class labels.  [default: a photo of a {name}.]")
@click.option("--caption-column", metavar="NAME", help="For labels, also give --prompt.")
@options.image_column
@click.option(
    "--index",
    type=click.Choice(["auto", "exact", "compressed"]),
    default="auto",
    show_default=True,
    help="auto compresses from 200,000 entries.",
)
@click.option("--encoder", help="A name, Hub id or YAML file.  [default: siglip_b16]")
@options.device
@options.cluster
def build(
    out: Path,
    append: bool,
    no_images: bool,
    index: "IndexKind",
    encoder: str | None,
    device: str,
    ray: str | None,
    workers: int | None,
    **reading: Any,
) -> None:
    """Embed each `caption` (or `label`) of FILE, and any `image`. Run it again to resume.

    FILE may also be a folder of class folders.
    """
    from mapapsp_core.abstain.building import MemoryBuilder
    from mapapsp_core.abstain.entries import EntryReader

    reading["images"] = False if no_images else reading["images"]
    source = options.source(reading)
    builder = MemoryBuilder(out, encoder, device, options.chosen_cluster(ray, workers, device))
    folder = builder.build(source, EntryReader(**reading), append, index)
    if names := list(builder.classes):
        more = ", ..." if len(names) > _CLASSES_SHOWN else ""
        click.echo(f"Found {len(names):,} classes: {', '.join(names[:_CLASSES_SHOWN])}{more}")
    click.echo(
        f"Added {builder.added:,} entries; {builder.held:,} were there already; "
        f"{len(builder.problems):,} rows left out; "
        f"{builder.truncated:,} captions truncated to fit the encoder.\n{_described(folder)}"
    )


@memory.command()
@click.argument("folder", type=options.FOLDER)
def check(folder: Path) -> None:
    """Verify every file of a memory against its checksum."""
    from mapapsp_core.method.memory_folder import MemoryFolder

    click.echo(_described(MemoryFolder.open(folder)))


def _described(folder: "MemoryFolder") -> str:
    search = "a compressed index" if folder.indexed == folder.size else "exact search"
    images = sum(shard.images for shard in folder.shards)
    return (
        f"{folder.path} holds {folder.size:,} captions and {images:,} images "
        f"from {folder.encoder['name']}, with {search}."
    )
