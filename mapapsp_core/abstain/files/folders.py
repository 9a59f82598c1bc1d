"""A user's folders: one for each class, or the shards of one table."""

from collections.abc import Iterator
from pathlib import Path

from mapapsp_core.abstain.files.table import UserRow
from mapapsp_core.data.images import image_files

_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


def class_folders(folder: Path) -> list[Path]:
    """The folders in `folder` that are not hidden. A data set's splits are no classes."""
    found = sorted(path for path in folder.iterdir() if path.is_dir() and _is_shown(path.name))
    splits = [path for path in found if path.name.lower() in _SPLITS]
    # A "train" that holds images, among other classes, is a vehicle.
    if splits and (splits == found or not all(image_files(path, "*") for path in splits)):
        raise ValueError(f"its folders are splits, and not classes: give one, such as {splits[0]}")
    return found


def labelled_rows(folder: Path) -> Iterator[UserRow]:
    """Each image in a class's folder, with that folder's name as its label."""
    for own in class_folders(folder):
        for path in image_files(own, "**/*"):
            if all(map(_is_shown, (image := path.relative_to(folder)).parts)):
                _refuse_sidecar(path)
                yield UserRow(image.as_posix(), {"image": image.as_posix(), "label": own.name})


def parquet_files(folder: Path) -> list[Path]:
    """The Parquet files in `folder`, which must be of one split."""
    files = sorted(path for path in folder.glob("*.parquet") if _is_shown(path.name))
    if len(splits := sorted({path.stem.split("-")[0] for path in files} & _SPLITS)) > 1:
        raise ValueError(f"it holds the splits {', '.join(splits)}: give the files of one")
    return files


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _refuse_sidecar(image: Path) -> None:
    if (text := image.with_suffix(".txt")).exists():
        raise ValueError(
            f"{text.name} lies beside {image.name}. If such files are captions, put them in a "
            "table with the columns image and caption. If the folders are classes, move them away"
        )
