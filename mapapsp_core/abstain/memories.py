"""The memory that a scorer is given: a folder, an object, or the snapshot's captions."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.abstain.batches import Batch
from mapapsp_core.abstain.files.images import image_id
from mapapsp_core.files import digest
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.method.naming import settings_of
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.method.words import listed
from mapapsp_core.store.folder import LEXICON, Entry, Store, things_entry
from mapapsp_core.store.manifests import EncoderSpec, load_profile

SNAPSHOT_MEMORIES: tuple[str, ...] = ("cc3m", "coco", "flickr8k")
_BENCHMARK_FILE = re.compile(r"(?:COCO_\w+_)?(\d{12})|(\d{8,})(?:_[\da-f]{10})?")
_SAME_IMAGE = 0.999  # a cosine


@dataclass(frozen=True)
class NamedMemory:
    """A memory, with what a scorer needs to sign and explain its scores."""

    memory: Memory
    ids: list[str] | None = None  # of the snapshot's entries, whose text is not stored
    provenance: object = None

    @cached_property
    def fingerprint(self) -> str:
        """Differs between memories that could give different scores."""
        memory = self.memory
        if memory.folder:
            return digest([[shard.key for shard in memory.folder.shards], memory.is_approximate])
        if self.provenance:
            return digest(self.provenance)
        arrays = [memory.texts_at(np.arange(len(memory)))]
        arrays += memory.pairs() if memory.has_images else []
        return sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def holds(self, batch: Batch) -> NDArray[np.bool_]:
        """Whether each image gave entries to it: by its vector, its pixels or its file's name."""
        stems = [getattr(source.image, "stem", "") for source in batch.sources]
        names = zip(
            batch.digests, map(origin_by_name, stems), map(_benchmark_id, stems), strict=True
        )
        known = np.array([not self._origins.isdisjoint(own) for own in names])
        if not (memory := self.memory).has_images:
            return known
        found = memory.neighbours(batch.items.images, 1, encoder=memory.encoder, search="image")
        return np.asarray(known | (found.similarities[:, 0] > _SAME_IMAGE))

    @cached_property
    def _origins(self) -> set[str]:
        return self.memory.folder.origins() if self.memory.folder else set(self.ids or ())

    def describe(self, rows: NDArray[np.intp]) -> list[str]:
        """The caption of each entry, or else its id."""
        if self.memory.folder:
            return self.memory.folder.captions(rows)
        return [f"a caption of {self.ids[row]}" if self.ids else f"entry {row}" for row in rows]


@dataclass(frozen=True)
class ChosenMemory:
    """A user's own memory, or else some of the snapshot's, which is read on first use."""

    name: str | None
    own: Memory | None
    encoder: EncoderSpec
    backend: str

    @classmethod
    def of(cls, memory: Any, score: AnyScore, encoder: str | None, backend: str) -> "ChosenMemory":
        """`memory`, or else the folder or `Memory` that a shipped score was made with."""
        asked = settings_of(score).get("memory")
        if isinstance(asked, Memory) or (memory is None and _is_folder(asked)):
            memory = asked
        if memory is None or (memory in SNAPSHOT_MEMORIES and not _is_folder(memory)):
            return cls(memory, None, find_encoder(encoder), backend)
        own = memory if isinstance(memory, Memory) else Memory.open(memory, backend=backend)
        name = str(own.folder.path) if own.folder else None
        return cls(name, own, find_encoder(encoder, own), backend)

    @property
    def exists(self) -> bool:
        """The snapshot's captions serve only its own encoder."""
        return self.own is not None or self.encoder.identity == find_encoder(None).identity

    @property
    def has_words(self) -> bool:
        """Whether its captions' text is known."""
        return bool(self.own and self.own.folder)

    @cached_property
    def named(self) -> NamedMemory:
        """The memory itself."""
        if self.own is not None:
            return NamedMemory(self.own)
        names = (self.name,) if self.name else SNAPSHOT_MEMORIES
        return snapshot_memory(names, self.encoder, self.backend)

    def for_scores(self) -> Memory:
        """What `items.memory` gives."""
        return self.named.memory


def origin_by_name(stem: str) -> str:
    """How a memory knows an image whose file it never saw."""
    return f"name:{image_id(stem)}"


def _benchmark_id(stem: str) -> str | None:
    name = _BENCHMARK_FILE.fullmatch(stem)
    return name and (f"coco/{int(name[1])}" if name[1] else f"flickr/{name[2]}")


def _is_folder(name: Any) -> bool:
    return isinstance(name, str | Path) and Path(name, MANIFEST).exists()


def find_encoder(encoder: str | None, memory: Memory | None = None) -> EncoderSpec:
    """The named encoder, or else the memory's, or else the snapshot's."""
    profile = load_profile("sample")
    if memory is None:
        return profile.encoder(encoder)
    own = EncoderSpec(**memory.folder.encoder) if memory.folder else None
    if encoder and own is None and memory.encoder == (named := profile.encoder(encoder)).name:
        return named
    own = own or profile.encoder(memory.encoder)
    if encoder:
        check_encoder(own, profile.encoder(encoder))
    return own


def check_encoder(of_memory: EncoderSpec, named: EncoderSpec) -> None:
    """Vectors of two encoders cannot be compared."""
    if of_memory.identity != named.identity:
        raise ValueError(
            f"the memory comes from another encoder: it was made by {of_memory.name}, "
            f"and not by {named.name} ({named.model})"
        )


def snapshot_memory(names: tuple[str, ...], encoder: EncoderSpec, backend: str) -> NamedMemory:
    """The memory captions of some of the snapshot's data sets."""
    profile = load_profile("sample")
    if encoder.identity != profile.encoder().identity:
        raise ValueError(
            f"the snapshot's memory comes from another encoder than {encoder.name}: "
            "make your own with `mapapsp memory build`"
        )
    store = Store(profile.store, profile.encoder())
    tables = [store.read(Entry(name, "captions")) for name in names]
    vectors = np.concatenate([table.vectors["vector"] for table in tables])

    @cache
    def nouns() -> "pd.Series[str]":
        return pd.concat(store.read(things_entry(name, "nouns")).rows["nouns"] for name in names)

    return NamedMemory(
        Memory(
            vectors,
            encoder=encoder.name,
            backend=backend,
            nouns_at=lambda rows: listed(nouns().iloc[rows]),
        ),
        [id_ for table in tables for id_ in table.rows["image_id"]],
        [table.provenance for table in tables],
    )


def snapshot_things(encoder: EncoderSpec) -> Vectors | None:
    """The vectors of the things that can be checked, if the snapshot has this encoder's."""
    profile = load_profile("sample")
    if encoder.identity != profile.encoder().identity:
        return None
    table = Store(profile.store, profile.encoder()).read(things_entry(LEXICON, "things"))
    return table.vectors["vector"]
