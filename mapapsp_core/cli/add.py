"""`mapapsp add`: put your own captioner or data set beside the book's."""

from pathlib import Path
from typing import Any

import click

from mapapsp_core.cli import options

_project = click.option(
    "--to", type=options.NEW_FOLDER, default="mine", show_default=True, help="Your benchmarks."
)


@click.group()
def add() -> None:
    """Add a captioner or a data set. It starts from the snapshot, and embeds only what is new."""


@add.command()
@click.argument("name")
@options.user_file
@options.data
@click.option("--dataset", default="coco", show_default=True, help="Whose images it captioned.")
@_project
@options.device
def captioner(name: str, data: Path, dataset: str, to: Path, device: str, **file: Any) -> None:
    """Add the captions in FILE, such as COCO's results, as the captioner NAME."""
    from mapapsp_core.abstain.project import Project

    with Project.opened(to, device) as project:
        used, given = project.add_captioner(name, options.source(file), dataset, data)
    click.echo(f"Added {used:,} of {given:,} captions: those of the benchmark's images.")
    click.echo(_usage(to, f'datasets="{dataset}", predictor="{name}"'))


@add.command()
@click.argument("name")
@options.user_file
@click.option("--prompt", default="a photo of a {name}.", show_default=True, help="For a class.")
@click.option("--group", default="", metavar="NAME", help="Column that relates images.")
@_project
@options.device
def dataset(name: str, prompt: str, group: str, to: Path, device: str, **file: Any) -> None:
    """Add FILE as the data set NAME: class folders, a `datasets` folder, or `image` and `label`.

    It keeps your split: a column `split`, or folders such as `train` and `test`.
    """
    from mapapsp_core.abstain.project import Project

    with Project.opened(to, device) as project:
        roles = project.add_dataset(name, options.source(file), prompt, group)
    click.echo(f"Added images: {', '.join(f'{count:,} {role}' for role, count in roles.items())}.")
    click.echo(_usage(to, f'datasets="{name}"'))


def _usage(project: Path, chosen: str) -> str:
    profile = (project / "profile.yaml").as_posix()
    return (
        f'In Python:  compare(..., profile="{profile}", {chosen})\n'
        f"In the book: mapapsp book --profile {profile}"
    )
