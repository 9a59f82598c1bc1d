"""Embed a user's images and texts through the cache, so that none is embedded twice."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from mapapsp_core.data.images import (
    ImageSource,
    UnreadableImageError,
    digest_of,
    open_image,
    pixel_digest,
)
from mapapsp_core.devices import saved_at_a_time
from mapapsp_core.extract.cache import OutputCache
from mapapsp_core.extract.feeding import Feed
from mapapsp_core.extract.job import PREPROCESSING
from mapapsp_core.files import digest
from mapapsp_core.method.vectors import Vectors, spans
from mapapsp_core.store.manifests import EncoderSpec
from mapapsp_core.store.tables import StoreError, Table, read_table, write_table

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

_COMMIT = re.compile("[0-9a-f]{40}")
_NO_CACHE = StoreError, OSError, RuntimeError  # absent or damaged, read-only, or no home folder


class Embedder:
    """Keeps its vectors in `folder`. `encoder` is called only when one is missing.

    They are computed in float32 on every device, so a threshold applies as it was made.
    """

    def __init__(self, spec: EncoderSpec, encoder: Callable[[], "Encoder"], folder: Path) -> None:
        self._encoder, self._folder = encoder, folder
        self._images, self._texts = (
            OutputCache(folder, {"encoder": spec.identity, "mode": mode}, bits=32)
            for mode in ("image", "text")
        )

    def texts(self, texts: Sequence[str]) -> Table:
        """A row for each text, which says if it was `truncated`."""
        keys = [*map(digest, texts)]
        inputs = dict(zip(keys, texts, strict=True))
        for some, vectors, cut in self._missing(self._texts, inputs, Feed.of_texts):
            self._texts.save(some, Table(pd.DataFrame({"truncated": cut}), {"vector": vectors}, {}))
        return self._texts.gather(keys)

    def images(self, images: Mapping[int, ImageSource], problems: dict[int, str]) -> Table | None:
        """A row for each image that can be read, with its `digest`. `problems` gets the others."""
        keys, faults = {row: _key(image) for row, image in images.items()}, dict[str, str]()
        sources = {key: images[row] for row, key in keys.items()}
        for some, vectors, notes in self._missing(self._images, sources, _image_feed):
            noted = dict(zip(some, notes, strict=True))
            faults |= {k: f"unreadable image: {n}" for k, n in noted.items() if type(n) is not str}
            if digests := {key: note for key, note in noted.items() if key not in faults}:
                rows = pd.DataFrame({"digest": [*digests.values()]})
                self._images.save([*digests], Table(rows, {"vector": vectors}, {}))
        problems |= {row: faults[key] for row, key in keys.items() if key in faults}
        readable = [key for key in keys.values() if key not in faults]
        return self._images.gather(readable) if readable else None

    def _missing(
        self, cache: OutputCache, inputs: dict[str, Any], feed: Callable[["Encoder"], Feed]
    ) -> Iterator[tuple[list[str], Vectors, list[Any]]]:
        """Embed what `cache` lacks: the keys, vectors and notes of each batch."""
        try:
            missing = cache.missing(list(inputs))
        except StoreError as error:
            raise ValueError(
                f"the vectors saved in {self._folder} are damaged: delete it"
            ) from error
        if not missing:
            return
        size = saved_at_a_time(str((encoder := self._encoder()).device))
        batches = [missing[span] for span in spans(len(missing), size)]
        found = feed(encoder).run(([inputs[k] for k in b] for b in batches), len(missing))
        with tqdm(total=len(missing), disable=None, delay=2, leave=False) as bar:
            for keys, (vectors, notes) in zip(batches, found, strict=True):
                yield keys, vectors, notes
                bar.update(len(keys))


def class_vectors(
    spec: EncoderSpec, encoder: Callable[[], "Encoder"], sentences: list[str]
) -> Vectors:
    """Kept between runs in the user's cache, if the encoder is pinned to a commit of the Hub."""
    is_pinned = _COMMIT.fullmatch(spec.revision or "") and not Path(spec.model).exists()
    name = f"classes/{digest([spec.identity, PREPROCESSING, sentences])}.parquet"
    if is_pinned:
        with suppress(*_NO_CACHE):
            values = read_table(_user_cache() / name).rows["value"]
            return np.array(values, np.float32).reshape(len(sentences), -1)
    if cut := sum(encoder().truncated(sentences)):
        raise ValueError(f"{cut} class sentences are too long for the encoder to read whole")
    vectors = encoder().embed_texts(sentences)
    if is_pinned:
        with suppress(*_NO_CACHE):  # as plain values, which come back to the bit
            table = Table(pd.DataFrame({"value": vectors.ravel()}), {}, {})
            write_table(_user_cache() / name, table)
    return vectors


def _user_cache() -> Path:
    return Path(os.environ.get("MAPAPSP_CACHE") or Path.home() / ".cache" / "mapapsp")


def _image_feed(encoder: "Encoder") -> Feed:
    """Each note is the digest of the image's pixels, or the error of opening it."""

    def prepare(sources: Sequence[ImageSource]) -> tuple[list[Any], list[Any]]:
        rows, notes = [], list[str | Exception]()
        for source in sources:
            try:
                image = open_image(source)
            except UnreadableImageError as error:
                notes.append(error)
            else:
                rows.append(encoder.prepare_images([image])[0])
                notes.append(digest_of(image))
        return rows, notes

    return Feed.of_images(encoder, prepare=prepare)


def _key(image: ImageSource) -> str:
    if isinstance(image, Path):
        return digest([str(image.resolve()), image.stat().st_size, image.stat().st_mtime_ns])
    try:
        return sha256(image).hexdigest() if isinstance(image, bytes) else pixel_digest(image)
    except UnreadableImageError:
        return f"unreadable {id(image)}"  # opening it again says why
