"""Assemble the memory that a benchmark is scored with, and note how a score used it."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.data.manifests import DatasetSpec, EncoderSpec
from mapapsp_core.features.store import Entry, NotComputedError, classes_entry, large_entry
from mapapsp_core.features.tables import Table
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.shards import BorrowedVectors
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.method.wrappers import Cached, Joined, Neighbourhood, Subset, Wrapper
from mapapsp_core.study.workspace import Workspace


@dataclass(frozen=True)
class Source:
    """A memory, with a row for each entry: its `source`, `image_id`, `digest`, `label`."""

    memory: Memory
    entries: pd.DataFrame
    size: int  # above the rows of `entries`, if the memory is only a neighbourhood
    stand_ins: tuple[str, ...] = ()
    side: Modality | None = None  # that is usually searched

    def subset(self, rows: NDArray[np.intp]) -> "Source":
        """The entries at these rising positions."""
        memory, entries = Subset(self.memory, rows), self.entries.iloc[rows]
        return replace(self, memory=memory, entries=entries.reset_index(drop=True), size=len(rows))

    def cached_subset(self, rows: NDArray[np.intp]) -> "Source":
        """A `subset` that many scores will search."""
        part = self.subset(rows)
        return replace(part, memory=Cached(part.memory))

    def with_images(self) -> "Source":
        """The entries that have an image."""
        return self.cached_subset(self.memory._image_rows)


class Retrieval(Wrapper):
    """A small, complete memory. A large one answers in its place wherever a neighbourhood can."""

    def __init__(self, name: str, small: Source, large: Source | None = None) -> None:
        super().__init__(small.memory)
        self.name, self.small, self.large = name, small, large
        self.used = small  # the last to answer
        self.searched: Modality | None = None

    @property
    def entries(self) -> pd.DataFrame:
        """A row for each row number that `neighbours` can give."""
        sources = filter(None, [self.small, self.large])
        return pd.concat([source.entries for source in sources], ignore_index=True)

    def usual_search(self, task: str) -> Modality:
        return self.small.side or super().usual_search(task)

    def neighbours(
        self, queries: ArrayLike, k: int, *, encoder: str, search: Modality = "text"
    ) -> Neighbours:
        memory = self._answering(queries, k, search, search == "image")
        found = memory.neighbours(queries, k, encoder=encoder, search=search)
        # The large memory's entries are numbered after the small one's.
        first = 0 if self.used is self.small else len(self)
        return Neighbours(found.rows + first, found.similarities)

    def proxy(
        self,
        queries: ArrayLike,
        k: int,
        *,
        encoder: str,
        search: Modality = "text",
        average: Modality = "text",
    ) -> Vectors:
        memory = self._answering(queries, k, search, "image" in (search, average))
        return memory.proxy(queries, k, encoder=encoder, search=search, average=average)

    def texts_at(self, rows: NDArray[np.intp]) -> Vectors:
        rows = np.asarray(rows)
        is_large = rows >= len(self)
        texts = self.inner.texts_at(np.where(is_large, 0, rows) if self.large else rows)
        if self.large and is_large.any():
            texts = np.array(texts)
            texts[is_large] = self.large.memory.texts_at(rows[is_large] - len(self))
        return texts

    def _answering(self, queries: ArrayLike, k: int, search: Modality, paired: bool) -> Memory:
        self.searched, self.used = search, self.small
        if paired and not self.has_images:
            raise NotComputedError("this setting needs images, and the memory has none")
        if self.large and not paired and _can_answer(self.large.memory, queries, k):
            self.used = self.large
        return self.used.memory


def source_specs(work: Workspace, spec: DatasetSpec, name: str) -> list[DatasetSpec]:
    """The data sets whose memory parts make up the memory `name` for the data set `spec`."""
    generic, own = work.profile.generic_memories, spec.in_domain_memory or spec.name
    kinds: dict[str, list[str | None]] = {
        "out_of_domain": [*generic],
        "in_domain": [own],
        "mixed": [*spec.mixed_memory] or [*generic, own],
        "mismatched": [spec.mismatched_memory],
        "related": [spec.related_memory],
    }
    known = [*kinds, *(n for n, other in work.profile.datasets.items() if other.task != "matching")]
    if name not in known:
        raise ValueError(
            f"{name!r} is not a known memory or a memory's folder; choose from: {', '.join(known)}"
        )
    sources = kinds.get(name, [name])
    if not set(sources) <= work.profile.datasets.keys():
        raise NotComputedError(f"the profile has no {name} memory for this data set")
    return [work.profile.dataset(str(source)) for source in sources]


def is_folder(name: str | Path) -> bool:
    """Whether `name` is a memory on disk."""
    return Path(name, MANIFEST).is_file()


def own_source(work: Workspace, memory: Memory | str | Path) -> Source:
    """A user's memory, or its folder."""
    if not isinstance(memory, Memory):
        stamp = Path(memory).resolve(), Path(memory, MANIFEST).stat().st_mtime_ns
        opened = partial(Memory.open, memory, backend=work.backend)
        return work.kept(stamp, lambda: own_source(work, opened()))
    if memory.folder and EncoderSpec(**memory.folder.encoder).identity == work.encoder.identity:
        memory.encoder = work.encoder.name  # one checkpoint may go by two names
    elif memory.folder or memory.encoder != work.encoder.name:
        raise NotComputedError(f"the memory comes from another encoder, {memory.encoder}")
    return Source(Cached(memory), pd.DataFrame(index=pd.RangeIndex(len(memory))), len(memory))


def small_source(work: Workspace, spec: DatasetSpec, prompt: str | None) -> Source:
    """A data set's memory part. Labelled images have their class's prompt as their caption."""
    key = "small", spec.model_dump_json(), prompt
    return work.kept(key, lambda: _read_small(work, spec, prompt))


def shared_source(
    work: Workspace, spec: DatasetSpec, source: Source, encoders: tuple[str, ...]
) -> Source:
    """The labelled images of `source` that each of these encoders has embedded."""

    def cut() -> Source:
        is_shared = source.entries["image_id"].isin(work.shared_images(spec, encoders))
        return source.cached_subset(np.flatnonzero(is_shared))

    return work.kept(("shared", source.memory, encoders), cut)


def large_source(work: Workspace, spec: DatasetSpec, queries: DatasetSpec) -> Source | None:
    """What the large memory behind `spec` holds for the images of `queries`, if it is stored."""
    if queries not in work.profile.served_by(spec.name):
        return None
    try:
        key = "large", spec.name, queries.name, *work.profile.large_memories[spec.name]
        return work.kept(key, partial(_read_large, work, spec, queries))
    except NotComputedError:
        return None


def neighbourhood(
    work: Workspace, spec: DatasetSpec, found: pd.DataFrame, retrieved: Table
) -> tuple[Neighbourhood, pd.DataFrame]:
    """One data set's share of a large memory's neighbours, and a row for each of its entries."""
    images = work.table(Entry(spec.name, "images"))
    found = found[found["image_id"].isin(images.rows["image_id"])]
    if not len(ids := pd.Index(found["image_id"].unique())):
        raise NotComputedError("the large memory was searched before this data set was added")
    positions, rows = np.unique(found["position"], return_inverse=True)
    places = np.searchsorted(retrieved.rows["position"], positions)
    queries = images.vectors["vector"][pd.Index(images.rows["image_id"]).get_indexer(ids)]
    similarities = found["similarity"].to_numpy().reshape(len(ids), -1)
    near = Neighbours(rows.reshape(similarities.shape), similarities)
    texts = BorrowedVectors([(retrieved.vectors["vector"], places)])
    memory = Neighbourhood(texts, queries, near, work.encoder.name)
    return memory, retrieved.rows.iloc[places].reset_index(drop=True)


def large_stand_ins(work: Workspace, memory: str) -> tuple[str, ...]:
    """How a large memory differs from the paper's."""
    specs = map(work.profile.dataset, work.profile.large_memories[memory])
    notes = (spec.memory_stand_in for spec in specs if spec.name in work.profile.streamed)
    return tuple(dict.fromkeys(filter(None, notes)))


def joined(work: Workspace, sources: list[Source]) -> Source:
    """Several sources as one. It is searched by image only if all of them are."""
    if len(sources) == 1:
        return sources[0]
    memories = tuple(source.memory for source in sources)
    return Source(
        work.kept(memories, lambda: Joined(memories)),
        pd.concat([source.entries for source in sources], ignore_index=True),
        sum(source.size for source in sources),
        tuple(note for source in sources for note in source.stand_ins),
        "image" if all(source.side == "image" for source in sources) else "text",
    )


def _read_small(work: Workspace, spec: DatasetSpec, prompt: str | None) -> Source:
    if spec.task == "memory":
        table = work.table(Entry(spec.name, "captions"))
        entries = table.rows.assign(digest=None)
        memory = Memory(table.vectors["vector"], encoder=work.encoder.name, backend=work.backend)
    else:
        images = work.table(Entry(spec.name, "images"))
        entries = images.rows.reset_index(names="image").query("role == 'memory'")
        if spec.task == "classification":
            prompt = prompt or next(iter(spec.prompts))
            classes = work.table(classes_entry(spec.name, prompt, spec.prompts[prompt]))
            texts = classes.vectors["vector"][entries["label"]]
        else:
            table = work.table(Entry(spec.name, "captions"))
            entries = table.rows.merge(entries, on="image_id", how="left")
            texts = table.vectors["vector"]
        pictured = np.flatnonzero(entries["image"].notna())
        own = images.vectors["vector"][entries["image"].iloc[pictured].to_numpy(np.intp)]
        memory = Memory(
            texts,
            own if len(own) else None,
            image_rows=pictured,
            encoder=work.encoder.name,
            backend=work.backend,
        )
    entries = entries.reindex(columns=["image_id", "digest", "label"]).assign(source=spec.name)
    stand_ins = _small_stand_ins(work, spec)
    side: Modality = "image" if spec.prompts else "text"
    return Source(Cached(memory), entries.reset_index(drop=True), len(entries), stand_ins, side)


def _small_stand_ins(work: Workspace, spec: DatasetSpec) -> tuple[str, ...]:
    if not (part := work.profile.partial_encoders.get(work.encoder.name)):
        return (spec.memory_stand_in,) if spec.memory_stand_in else ()
    if spec.prompts:
        return (f"the memory holds only {part.shots} labelled images of each class",)
    return (f"the memory holds only the captions that {work.profile.encoder().title} retrieved",)


def _read_large(work: Workspace, spec: DatasetSpec, queries: DatasetSpec) -> Source:
    found = work.table(large_entry(work.profile, spec.name, "neighbours"))
    if work.is_partial:
        retrieved = _captions_as_retrieved(work, spec)
        stand_ins = _small_stand_ins(work, spec)
    else:
        retrieved = work.table(large_entry(work.profile, spec.name, "retrieved"))
        stand_ins = large_stand_ins(work, spec.name)
    if any(found.provenance[key] != retrieved.provenance[key] for key in ("data", "entries")):
        raise NotComputedError("the large memory is being searched again")
    memory, entries = neighbourhood(work, queries, found.rows, retrieved)
    entries = entries.reindex(columns=["image_id", "digest", "label", "source"])
    size = retrieved.provenance["entries"]
    return Source(memory, entries, size, stand_ins, "text")


def _captions_as_retrieved(work: Workspace, spec: DatasetSpec) -> Table:
    """A partial encoder's neighbours are rows of its only memory."""
    table = work.table(Entry(spec.name, "captions"))
    rows = table.rows.assign(position=table.rows.index, source=spec.name)
    return Table(rows, table.vectors, table.provenance | {"entries": len(rows)})


def _can_answer(memory: Memory, queries: ArrayLike, k: int) -> bool:
    parts = memory.parts if isinstance(memory, Joined) else [memory]
    return all(part.can_answer(queries, k) for part in parts if isinstance(part, Neighbourhood))
