"""Find the image that a cell of a user's table names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image

from mapapsp_core.data.images import ImageSource, UnreadableImageError, image_endings, image_files


class ImageFinder:
    """Looks under `folder`, and forgives paths that were written on another system."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listing = cache(_listing)
        self._taken_for: dict[Path, PureWindowsPath] = {}

    def find(self, cell: Any) -> ImageSource:
        """A cell may hold a path, a name with no ending, a COCO id, or the image itself."""
        if isinstance(cell, list | tuple) and len(cell) == 1:
            cell = cell[0]
        if isinstance(cell, Mapping):  # as `datasets` stores an image
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes | Image.Image):
            return cell
        if isinstance(cell, BytesIO):
            return cell.getvalue()
        if isinstance(cell, np.ndarray):
            return self.find(cell[0]) if cell.shape == (1,) else _from_array(cell)
        if not (text := "" if cell is None else str(cell).strip()):
            raise UnreadableImageError("the image is empty")
        if re.match(r"\w\w+://", text):
            raise UnreadableImageError(f"{text} is an address: download the image first")
        if re.match(r"data:|[\w+/]{300}", text):
            raise UnreadableImageError(
                "the image is in base64: save it as a file, and give its path"
            )
        try:
            name = re.sub(r"#\d+$", "", text)  # Flickr8k numbers an image's captions so
            found = self._by_path(text) or self._by_path(name) or self._by_id(name)
        except (OSError, RuntimeError) as error:
            raise UnreadableImageError(f"{text[:100]!r} is not a path") from error
        if not found:
            raise UnreadableImageError(f"no image {text} in {self.folder.resolve()}")
        return found

    def _by_path(self, text: str) -> Path | None:
        if (path := self.folder / Path(text).expanduser()).is_file():
            return path
        windows = PureWindowsPath(text)
        if not windows.anchor:
            return self._loosely(windows.parts)
        # A whole path from another machine may end in one that is under the folder.
        endings = (self._loosely(windows.parts[n:]) for n in range(1, len(windows.parts)))
        found = next(filter(None, endings), None)
        if found and (first := self._taken_for.setdefault(found, windows)) != windows:
            raise UnreadableImageError(f"{text} and {first} cannot both be {found}")
        return found

    def _loosely(self, parts: tuple[str, ...]) -> Path | None:
        """Windows ignores case, and macOS spells accents another way."""
        path = self.folder
        for part in parts:
            if (path / part).exists():
                path /= part
            elif len(alike := self._listing(path).get(_plain(part), [])) == 1:
                path = alike[0]
            else:
                return None
        return path if path.is_file() else None

    def _by_id(self, text: str) -> Path | None:
        if len(found := self._ids.get(image_id(text), [])) > 1:
            raise UnreadableImageError(f"{found[0].name} and {found[1].name} both have id {text}")
        return found[0] if found else None

    @cached_property
    def _ids(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in image_files(self.folder, "*"):
            found[image_id(path.stem)].append(path)
        return found


def image_id(stem: str) -> str:
    """A file's name without its ending, or the number in one like COCO_val2014_000000000042."""
    number = re.fullmatch(r"(?:COCO_\w+_)?0*(\d+)", stem)
    return number[1] if number else _plain(stem)


def path_key(path: str) -> str:
    """The same for the ways in which one path may be typed."""
    return _plain(re.sub(r"^\./|#\d+$", "", path.strip().replace("\\", "/")))


def image_name(cell: Any) -> str:
    """The name of the file that a cell points to, with no folder. An embedded image has none."""
    if isinstance(cell, Mapping):
        cell = cell.get("path")
    return PureWindowsPath(str(cell).strip()).name if isinstance(cell, str | int | Path) else ""


def stem_and_ending(name: str) -> tuple[str, str]:
    """A name may hold dots, so only an image's ending is split off."""
    stem, dot, ending = re.sub(r"#\d+$", "", name).rpartition(".")
    is_ending = (dot + ending).lower() in image_endings()
    return (stem, ending.lower()) if is_ending else (stem + dot + ending, "")


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableImageError(
            f"an array must hold uint8 in the shape (height, width, 3), and this one holds "
            f"{pixels.dtype} in the shape {pixels.shape}"
        )
    return Image.fromarray(pixels)


def _listing(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in folder.iterdir() if folder.is_dir() else ():
        found[_plain(path.name)].append(path)
    return found


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
