"""Read the entries of a new memory, a shard at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mapapsp_core.abstain.classes import DEFAULT_PROMPT, check_named, class_sentence
from mapapsp_core.abstain.files.images import ImageFinder, image_name, stem_and_ending
from mapapsp_core.abstain.files.reading import user_tables
from mapapsp_core.abstain.files.table import CAPTION_COLUMNS, IMAGE_COLUMNS, LABEL_COLUMNS, has_any
from mapapsp_core.abstain.items import MAX_CHARACTERS, texts_in
from mapapsp_core.abstain.memories import origin_by_name
from mapapsp_core.data.images import ImageSource, UnreadableImageError, pixel_digest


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
            finder = ImageFinder(folder)
            labels = has_any([table.header[text]], LABEL_COLUMNS)
            if prompt := self.prompt or (DEFAULT_PROMPT if labels else ""):
                check_named(table.texts(texts), prompt)
            found: list[NewEntry | str] = []
            for row in table.rows:
                cell = None if image is None else row.cells[image]
                own = row.fault or self._entries(texts_in(row, [text]), cell, finder, prompt)
                found += [f"{row.place}: {own}"] if isinstance(own, str) else own
            yield found

    def _entries(
        self, texts: list[str], cell: Any, finder: ImageFinder, prompt: str
    ) -> list[NewEntry] | str:
        if not 0 < max(map(len, texts), default=0) <= MAX_CHARACTERS:
            return f"the caption must be a text of 1 to {MAX_CHARACTERS:,} characters"
        try:
            image, name, origin = self._image(cell, finder)
        except UnreadableImageError as error:
            return str(error)
        if not prompt:
            return [NewEntry(text, image, name, origin) for text in texts]
        return [NewEntry(class_sentence(prompt, text), image, name, origin, text) for text in texts]

    def _image(self, cell: Any, finder: ImageFinder) -> tuple[ImageSource | None, str, str]:
        """The image to keep, its name and its origin."""
        if cell is None or (isinstance(cell, str) and not cell):
            return None, "", ""
        try:
            origin = pixel_digest(image := finder.find(cell))
        except UnreadableImageError:
            if self.images is not False:
                raise
            return None, "", origin_by_name(stem_and_ending(image_name(cell))[0])
        if self.images is False:
            return None, "", origin
        return image, image.name if isinstance(image, Path) else "embedded", origin
