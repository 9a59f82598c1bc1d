"""Read the entries of a new memory, a shard at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mapapsp_core.abstain.classes import DEFAULT_PROMPT, check_named, class_sentence
from mapapsp_core.abstain.files.images import ImageFinder, image_name, stem_and_ending
from mapapsp_core.abstain.files.reading import user_tables
from mapapsp_core.abstain.files.table import CAPTION_COLUMNS, IMAGE_COLUMNS, LABEL_COLUMNS, has_any
from mapapsp_core.abstain.items import MAX_CHARACTERS, texts_in
from mapapsp_core.abstain.memories import origin_by_name
from mapapsp_core.data.images import (
    ImageSource,
    UnreadableImageError,
    digest_or_error,
    pixel_digests,
)


@dataclass(frozen=True)
class NewEntry:
    """A caption, and perhaps its image. `origin` knows the image even if it is not kept."""

    caption: str
    image: ImageSource | None = None
    name: str = ""
    origin: str = ""
    label: str = ""

    @property
    def pixels(self) -> str:
        """The digest of the image that it keeps, if any."""
        return "" if self.image is None else self.origin


@dataclass(frozen=True)
class EntryReader:
    """Where a source keeps what. `images` is a folder, None for the file's, or False for none."""

    images: str | Path | bool | None = None
    caption_column: str | None = None
    image_column: str | None = None
    prompt: str | None = None

    def shards(self, source: Any, size: int) -> Iterator[list[NewEntry | str]]:
        """For each `size` rows, the entries of each or what is wrong with it."""
        texts = (self.caption_column,) if self.caption_column else CAPTION_COLUMNS + LABEL_COLUMNS
        images = (self.image_column,) if self.image_column else IMAGE_COLUMNS
        for table in user_tables(source, texts, size):
            text = table.require(texts)
            image = (table.require if self.image_column else table.find)(images)
            folder = Path(self.images) if isinstance(self.images, str | Path) else table.folder
            labels = has_any([table.header[text]], LABEL_COLUMNS)
            if prompt := self.prompt or (DEFAULT_PROMPT if labels else ""):
                check_named(table.texts(texts), prompt)
            found: list[NewEntry | str] = []
            cells = [None if image is None or row.fault else row.cells[image] for row in table.rows]
            for row, picture in zip(table.rows, self._images(cells, folder), strict=True):
                own = row.fault or _entries(texts_in(row, [text]), picture, prompt)
                found += [f"{row.place}: {own}"] if isinstance(own, str) else own
            yield found

    def _images(self, cells: list[Any], folder: Path) -> Iterator[NewEntry | str]:
        """An entry with no caption yet. Each file is decoded once, however many captions it has."""
        finder = ImageFinder(folder)
        images = [_found(finder, cell) for cell in cells]
        files = list(dict.fromkeys(image for image in images if isinstance(image, Path | bytes)))
        digests = dict(zip(files, pixel_digests(files), strict=True))
        for cell, image in zip(cells, images, strict=True):
            if image is None:
                yield NewEntry("")
            elif isinstance(image, UnreadableImageError):
                yield self._unreadable(cell, image)
            elif not isinstance(origin := _digest(image, digests), str):
                yield self._unreadable(cell, origin)
            elif self.images is False:
                yield NewEntry("", origin=origin)
            else:
                yield NewEntry("", image, getattr(image, "name", "embedded"), origin)

    def _unreadable(self, cell: Any, error: UnreadableImageError) -> NewEntry | str:
        """A memory that keeps no images can do with the name."""
        if self.images is False:
            return NewEntry("", origin=origin_by_name(stem_and_ending(image_name(cell))[0]))
        return str(error)


def _found(finder: ImageFinder, cell: Any) -> ImageSource | UnreadableImageError | None:
    """The image that a cell names, or why it cannot be found. None for an empty cell."""
    try:
        return None if cell is None or (isinstance(cell, str) and not cell) else finder.find(cell)
    except UnreadableImageError as error:
        return error


def _digest(image: ImageSource, of_files: dict[Path | bytes, Any]) -> str | UnreadableImageError:
    return of_files[image] if isinstance(image, Path | bytes) else digest_or_error(image)


def _entries(texts: list[str], picture: NewEntry | str, prompt: str) -> list[NewEntry] | str:
    if not 0 < max(map(len, texts), default=0) <= MAX_CHARACTERS:
        return f"the caption must be a text of 1 to {MAX_CHARACTERS:,} characters"
    if isinstance(picture, str):
        return picture
    if not prompt:
        return [replace(picture, caption=text) for text in texts]
    return [replace(picture, caption=class_sentence(prompt, text), label=text) for text in texts]
