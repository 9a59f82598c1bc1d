"""The one memory of a scorer: a folder, an object, or the snapshot's captions."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.abstain.files.images import image_id
from mapapsp_core.data.images import ImageSource
from mapapsp_core.files import digest
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.method.naming import LARGE
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import Entry, Store
from mapapsp_core.store.manifests import EncoderSpec, load_profile
from mapapsp_core.store.tables import Table

SNAPSHOT_MEMORIES: tuple[str, ...] = ("cc3m", "coco", "flickr8k")
_ROLES = ("default", "in_domain", "out_of_domain", "mixed")  # which a scorer's memory fills
_BENCHMARK_FILE = re.compile(r"(?:COCO_\w+_)?(\d{12})|(\d{8,})(?:_[\da-f]{10})?")
_SAME_IMAGE = 0.999  # a cosine


class ChosenMemory:
    """A user's memory, on disk or not, with what a scorer needs to sign and explain its scores."""

    exists = True

    def __init__(self, memory: Memory, encoder: str | None) -> None:
        self.memory, self.encoder = memory, find_encoder(encoder, memory)
        self.name = str(memory.folder.path) if memory.folder else None  # as `Scorer` takes it
        self.has_words, self._place = bool(memory.folder), _place(memory)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between memories that could give different scores."""
        if folder := (memory := self.memory).folder:
            return digest([[shard.key for shard in folder.shards], memory.is_approximate])
        arrays = [memory.texts_at(np.arange(len(memory)))]
        arrays += memory.pairs() if memory.has_images else []
        return sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def describe(self, rows: NDArray[np.intp]) -> list[str]:
        """The caption of each entry, or else what names it."""
        folder = self.memory.folder
        return folder.captions(rows) if folder else [f"entry {row}" for row in rows]

    def is_meant_by(self, choice: Any) -> bool:
        """Whether a score that asks for `choice` asks for this one."""
        is_role = isinstance(choice, str) and choice.removeprefix(LARGE) in _ROLES
        return is_role or _place(choice) == self._place

    def check(self, choice: Any) -> None:
        """A name means one memory, and this one does not answer in another's place."""
        if not self.is_meant_by(choice):
            raise ValueError(
                f"the score asks for the memory {choice!r}, which is not this scorer's. Give the "
                f"scorer a memory's folder, or one of {', '.join(SNAPSHOT_MEMORIES)}, and let "
                "the score ask for `in_domain`"
            )

    def holds(
        self, images: Sequence[ImageSource], digests: Sequence[str], vectors: Vectors
    ) -> NDArray[np.bool_]:
        """Whether each image gave entries to it: by its file's name, its pixels or its vector."""
        stems = [getattr(image, "stem", "") for image in images]
        names = zip(digests, map(origin_by_name, stems), map(_benchmark_id, stems), strict=True)
        known = np.array([not self._origins.isdisjoint(own) for own in names])
        return np.asarray(known | (self._likeness(vectors) > _SAME_IMAGE))

    @cached_property
    def _origins(self) -> set[str]:
        """The names and pixel digests of the images that gave entries."""
        return self.memory.folder.origins() if self.memory.folder else set()

    def _likeness(self, images: Vectors) -> NDArray[np.floating]:
        """Each image's highest cosine with those of them that have a vector."""
        if not (memory := self.memory).has_images:
            return np.zeros(len(images))
        found = memory.neighbours(images, 1, encoder=memory.encoder, search="image")
        return found.similarities[:, 0]


class SnapshotMemory(ChosenMemory):
    """The captions of one of the snapshot's data sets, or all three. It is read on first use."""

    def __init__(self, name: str | None, encoder: str | None, backend: str) -> None:
        self.name, self.has_words, self._place = name, False, name
        self.encoder, self._backend = find_encoder(encoder), backend
        self._names, self._store = (name,) if name else SNAPSHOT_MEMORIES, _snapshot()
        self.exists = self.encoder.identity == self._store.encoder.identity

    @cached_property
    def memory(self) -> Memory:  # type: ignore[override]
        vectors = _caption_vectors(self._readable)
        return Memory(vectors, encoder=self.encoder.name, backend=self._backend)

    @cached_property
    def fingerprint(self) -> str:
        return digest([table.provenance for table in self._captions])

    def describe(self, rows: NDArray[np.intp]) -> list[str]:
        return [f"a caption of {self._ids[row]}" for row in rows]

    @cached_property
    def _origins(self) -> set[str]:
        return set(self._ids)

    def _likeness(self, images: Vectors) -> NDArray[np.floating]:
        return np.asarray((images @ self._images.T).max(axis=1, initial=0))

    @property
    def _readable(self) -> tuple[str, ...]:
        if not self.exists:
            raise ValueError(
                f"the snapshot's memory comes from another encoder than {self.encoder.name}: "
                "make your own with `mapapsp memory build`"
            )
        return self._names

    @cached_property
    def _captions(self) -> list[Table]:
        return [self._store.read(Entry(n, "captions"), with_vectors=False) for n in self._readable]

    @cached_property
    def _ids(self) -> list[str]:
        return [id_ for table in self._captions for id_ in table.rows["image_id"]]

    @cached_property
    def _images(self) -> Vectors:
        """The vectors that the snapshot has of its captions' images, in any data set."""
        specs = load_profile("sample").datasets.values()
        entries = (Entry(spec.name, "images") for spec in specs if spec.task == "captioning")
        tables = [*map(self._store.read, entries)]
        is_own = [id_ in self._origins for table in tables for id_ in table.rows["image_id"]]
        return np.concatenate([table.vectors["vector"] for table in tables]).compress(is_own, 0)


def choose_memory(given: Any, asked: Any, encoder: str | None, backend: str) -> ChosenMemory:
    """The memory that a scorer is `given`, or else the one that its score has `asked` for."""
    is_one = isinstance(asked, Memory) or asked in SNAPSHOT_MEMORIES or _is_folder(asked)
    memory = asked if is_one and (given is None or _place(given) == _place(asked)) else given
    if memory is None or (memory in SNAPSHOT_MEMORIES and not _is_folder(memory)):
        return SnapshotMemory(memory, encoder, backend)
    own = memory if isinstance(memory, Memory) else Memory.open(memory, backend=backend)
    return ChosenMemory(own, encoder)


def origin_by_name(stem: str) -> str:
    """How a memory knows an image whose file it never saw."""
    return f"name:{image_id(stem)}"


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


def _snapshot() -> Store:
    profile = load_profile("sample")
    return Store(profile.store, profile.encoder())


@lru_cache(maxsize=1)  # scorers that are compared share them
def _caption_vectors(names: tuple[str, ...]) -> Vectors:
    tables = (_snapshot().read(Entry(name, "captions")) for name in names)
    vectors = np.concatenate([table.vectors["vector"] for table in tables])
    vectors.flags.writeable = False
    return vectors


def _benchmark_id(stem: str) -> str | None:
    name = _BENCHMARK_FILE.fullmatch(stem)
    return name and (f"coco/{int(name[1])}" if name[1] else f"flickr/{name[2]}")


def _is_folder(name: Any) -> bool:
    return isinstance(name, str | Path) and Path(name, MANIFEST).exists()


def _place(choice: Any) -> Any:
    """The same for a stored memory and any path to its folder."""
    if isinstance(choice, Memory) and choice.folder:
        return choice.folder.path.resolve()
    return Path(choice).resolve() if _is_folder(choice) else choice
