"""The `mapapsp` command."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from mapapsp_core import __version__
from mapapsp_core.cli.add import add
from mapapsp_core.cli.book import book
from mapapsp_core.cli.calibrate import calibrate
from mapapsp_core.cli.copies import mark, notebooks
from mapapsp_core.cli.data import data_commands
from mapapsp_core.cli.evaluate import evaluate
from mapapsp_core.cli.features import features, finetune
from mapapsp_core.cli.label import label
from mapapsp_core.cli.latency import latency
from mapapsp_core.cli.memory import memory
from mapapsp_core.cli.score import score
from mapapsp_core.cli.snapshot import snapshot


class _Commands(click.Group):
    """Shows bad input as a message and not as a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ValueError, OSError, MemoryError) as error:
            raise click.ClickException(str(error) or repr(error)) from error
        except ModuleNotFoundError as error:
            extra = "book" if ctx.invoked_subcommand in ("book", "notebooks") else "book,models"
            extra = "ray" if error.name == "ray" else extra
            raise click.ClickException(
                f'this command needs {error.name}: run `pip install ".[{extra}]"` in the repository'
            ) from error


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Selective prediction for vision-language models: a replication of MA-PaPSP."""
    # The collector's passes over torch's modules, on import and at exit, slow a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a character of a caption
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (book, notebooks, mark, score, memory, label, calibrate, evaluate):
    main.add_command(command)
for command in (add, data_commands, features, finetune, latency, snapshot):
    main.add_command(command)
