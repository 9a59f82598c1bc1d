"""The options that several commands share."""

import tempfile
from collections.abc import Callable, Collection
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.seals import is_sealed

if TYPE_CHECKING:
    from mapapsp_core.abstain.files.reading import UserFile

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

profile = click.option(
    "--profile", default="sample", show_default=True, help="A name or a YAML file."
)
data = click.option(
    "--data", type=FOLDER, required=True, help="The folder that holds the data sets."
)
store = click.option(
    "--store", type=NEW_FOLDER, default="store", show_default=True, help="The feature store."
)
encoder = click.option("--encoder", help="A name, Hub id or YAML file.  [default: the profile's]")
only = click.option(
    "--only", multiple=True, metavar="DATASET", help="Just this data set. Repeatable."
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cuda, cuda:N, mps or cpu."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
images = click.option(
    "--images", type=FOLDER, help="The folder that image paths start from.  [default: FILE's]"
)
image_column = click.option("--image-column", metavar="NAME", help="Another name for `image`.")


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


# FILE, and the options that say how it is read. `source` puts them together.
user_file = _together(
    click.argument("file", type=FILE_OR_FOLDER),
    click.option("--encoding", help="Of the text files, if not Unicode: cp1252 for Excel's."),
    click.option("--columns", metavar="NAME,NAME", help="For a FILE with no header."),
)
# FILE, the options that `read_scores` takes, and the folder of a report's images.
scores_file = _together(
    user_file,
    click.option("--score", multiple=True, default=["score"], help="Column; high means confident."),
    click.option("--loss", default="loss", help="Column; 1 for an error. Or give `label`."),
    click.option("--group", help="Column that relates rows, as an image does."),
    click.option("--reverse", multiple=True, metavar="NAME", help="A score where low is good."),
    click.option("--decimal", type=click.Choice(".,"), help="The decimal mark, if in doubt."),
    click.option("--skip-bad-rows", is_flag=True, help="Name each bad row, and go on."),
    images,
)
# The options that choose a Ray cluster.
cluster = _together(
    click.option(
        "--ray", metavar="ADDRESS", help="Run on a Ray cluster: local, auto or HOST:PORT."
    ),
    click.option(
        "--workers", type=click.IntRange(1), help="With --ray.  [default: one for each GPU]"
    ),
)


def source(given: dict[str, Any]) -> "UserFile":
    """Take `user_file`'s values out of a command's."""
    from mapapsp_core.abstain.files.reading import UserFile

    columns = given.pop("columns")
    return UserFile(given.pop("file"), given.pop("encoding"), columns and columns.split(","))


def chosen_cluster(ray: str | None, workers: int | None, device: str) -> Cluster | None:
    """The cluster that those options name, if any."""
    if workers and not ray:
        raise click.UsageError("--workers needs --ray")
    return Cluster(ray, workers, use_gpus=device != "cpu") if ray else None


def check_output(
    out: Path,
    *inputs: Path | None,
    endings: Collection[str] = (),
    is_ours: Callable[[Path], bool] = is_sealed,
) -> None:
    """Refuse an --out that is an input, holds anything of the user's, or cannot be written."""
    if endings and out.suffix.lower() not in endings:
        raise ValueError(f"{out} must end in one of {', '.join(endings)}")
    if out.exists() and any(out.samefile(path) for path in inputs if path):
        raise ValueError(f"--out would overwrite {out}, which is an input")
    if out.exists() and out.stat().st_size and not is_ours(out):
        raise ValueError(
            f"--out would overwrite {out}, which this command did not write, or which has been "
            "edited since: choose another name, or delete it"
        )
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise OSError(f"{out} cannot be written: {error.strerror}") from error
