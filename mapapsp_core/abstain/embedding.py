"""Embed a user's images and texts through the cache, so that none is embedded twice."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mapapsp_core.data.images import ImageSource
from mapapsp_core.extract import embedding
from mapapsp_core.files import digest
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.manifests import EncoderSpec
from mapapsp_core.store.tables import Table


class Embedder:
    """Keeps its vectors in `folder`. `encoder` is called only when one is missing."""

    def __init__(self, spec: EncoderSpec, encoder: Callable[[], Any], folder: Path) -> None:
        self.inner = embedding.Embedder(spec, folder, bits=32, load=lambda _: encoder())

    def texts(self, texts: Sequence[str]) -> Table:
        """A row for each text, which says if it was `truncated`."""
        return self.inner.texts(texts)

    def images(self, images: Mapping[int, ImageSource], problems: dict[int, str]) -> Table | None:
        """A row for each image that can be read, with its `digest`. `problems` gets the others."""
        found, unreadable = self.inner.images([*images.values()])
        rows = [*images]
        problems |= {rows[n]: f"unreadable image: {why}" for n, why in unreadable.items()}
        return found


def class_vectors(spec: EncoderSpec, encoder: Callable[[], Any], sentences: list[str]) -> Vectors:
    """Kept between runs in the user's cache, if the encoder is pinned to a commit of the Hub."""
    with TemporaryDirectory() as scratch:
        embedder, found = Embedder(spec, encoder, Path(scratch)).inner, None
        if re.fullmatch("[0-9a-f]{40}", spec.revision or "") and not Path(spec.model).exists():
            with suppress(OSError, RuntimeError):
                cache = Path(os.environ.get("MAPAPSP_CACHE") or Path.home() / ".cache" / "mapapsp")
                kept = replace(embedder, cache=cache / "classes" / digest(sentences))
                found = kept.texts(sentences)
        found = found or embedder.texts(sentences)
    if cut := found.rows["truncated"].sum():
        raise ValueError(f"{cut} class sentences are too long for the encoder to read whole")
    return found.vectors["vector"]
