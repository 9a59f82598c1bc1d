"""Embed a user's images and texts through the cache, so that none is embedded twice."""

from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from tqdm import tqdm

from mapapsp_core.data.images import (
    ImageSource,
    UnreadableImageError,
    digest_of,
    open_image,
    pixel_digest,
)
from mapapsp_core.extract.cache import OutputCache
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import EncoderSpec
from mapapsp_core.store.tables import StoreError, Table

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

_SAVED_AT_ONCE = 32


class Embedder:
    """Keeps its vectors in `folder`. `encoder` is called only when one is missing."""

    def __init__(self, spec: EncoderSpec, encoder: Callable[[], "Encoder"], folder: Path) -> None:
        self._encoder, self._folder = encoder, folder
        self._images, self._texts = (
            OutputCache(folder, {"encoder": spec.identity, "mode": mode}, bits=32)
            for mode in ("image", "text")
        )

    def texts(self, texts: Sequence[str]) -> Table:
        """A row for each text, which says if it was `truncated`."""
        keys = [*map(digest, texts)]
        self._fill(self._texts, dict(zip(keys, texts, strict=True)), self._embed_texts)
        return self._texts.gather(keys)

    def images(self, images: Mapping[int, ImageSource], problems: dict[int, str]) -> Table | None:
        """A row for each image that can be read, with its `digest`. `problems` gets the others."""
        keys, faults = {row: _key(image) for row, image in images.items()}, dict[str, str]()
        sources = {key: images[row] for row, key in keys.items()}
        self._fill(self._images, sources, lambda some: self._embed_images(some, faults))
        problems |= {row: faults[key] for row, key in keys.items() if key in faults}
        readable = [key for key in keys.values() if key not in faults]
        return self._images.gather(readable) if readable else None

    def _fill(
        self, cache: OutputCache, inputs: dict[str, Any], embed: Callable[[dict[str, Any]], None]
    ) -> None:
        try:
            missing = cache.missing(list(inputs))
        except StoreError as error:
            raise ValueError(
                f"the vectors saved in {self._folder} are damaged: delete it"
            ) from error
        keys = iter(tqdm(missing, disable=None, delay=2, leave=False))
        while some := {key: inputs[key] for key in islice(keys, _SAVED_AT_ONCE)}:
            embed(some)

    def _embed_texts(self, some: dict[str, str]) -> None:
        encoder, texts = self._encoder(), [*some.values()]
        rows = pd.DataFrame({"truncated": encoder.truncated(texts)})
        self._texts.save([*some], Table(rows, {"vector": encoder.embed_texts(texts)}, {}))

    def _embed_images(self, some: dict[str, ImageSource], faults: dict[str, str]) -> None:
        opened = {}
        for key, source in some.items():
            try:
                opened[key] = open_image(source)
            except UnreadableImageError as error:
                faults[key] = f"unreadable image: {error}"
        if images := [*opened.values()]:
            rows = pd.DataFrame({"digest": [*map(digest_of, images)]})
            vectors = self._encoder().embed_images(images)
            self._images.save([*opened], Table(rows, {"vector": vectors}, {}))


def _key(image: ImageSource) -> str:
    if isinstance(image, Path):
        return digest([str(image.resolve()), image.stat().st_size, image.stat().st_mtime_ns])
    try:
        return sha256(image).hexdigest() if isinstance(image, bytes) else pixel_digest(image)
    except UnreadableImageError:
        return f"unreadable {id(image)}"  # opening it again says why
