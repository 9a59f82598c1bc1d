"""Assemble the memory that a benchmark is scored with. A name always means the same one."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.derived import Neighbourhood, Selection
from mapapsp_core.method.memory import Memory, StoredMemory
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.method.naming import LARGE
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.search_cache import SearchCache
from mapapsp_core.store.folder import (
    Entry,
    NotComputedError,
    classes_entry,
    large_entry,
)
from mapapsp_core.store.manifests import DatasetSpec, EncoderSpec
from mapapsp_core.store.tables import Table
from mapapsp_core.study.workspace import Workspace


@dataclass(frozen=True)
class BenchmarkMemory:
    """A memory, with a row for each entry: its `source`, `image_id`, `digest`, `label`."""

    memory: Memory
    entries: pd.DataFrame
    size: int  # above the rows of `entries`, if the memory is only a neighbourhood
    stand_ins: tuple[str, ...] = ()

    def subset(self, rows: NDArray[np.intp], cache: SearchCache | None = None) -> "BenchmarkMemory":
        """The entries at these rising positions."""
        memory, entries = Selection([(self.memory, rows)], cache), self.entries.iloc[rows]
        return replace(self, memory=memory, entries=entries.reset_index(drop=True), size=len(rows))

    def with_images(self) -> "BenchmarkMemory":
        """The entries that have an image."""
        return self.subset(self.memory.image_rows, SearchCache())


def source_specs(work: Workspace, spec: DatasetSpec, name: str) -> list[DatasetSpec]:
    """The data sets whose memory parts make up the memory `name` for the data set `spec`."""
    generic, own = work.profile.generic_memories, spec.in_domain_memory or spec.name
    kinds: dict[str, list[str | None]] = {
        "out_of_domain": [*generic],
        "in_domain": [own],
        "mixed": [*spec.mixed_memory] or [*generic, own],
        "default": list(dict.fromkeys([*generic, *(s.name for s in work.of_task("captioning"))])),
        "mismatched": [spec.mismatched_memory],
        "related": [spec.related_memory],
    }
    name = name.removeprefix(LARGE)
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


def own_source(work: Workspace, memory: Memory | str | Path) -> BenchmarkMemory:
    """A user's memory, or its folder."""
    if not isinstance(memory, Memory):
        stamp = Path(memory).resolve(), Path(memory, MANIFEST).stat().st_mtime_ns
        memory = work.kept(stamp, partial(Memory.open, memory, backend=work.backend))
    if (folder := memory.folder) and EncoderSpec(
        **folder.encoder
    ).identity == work.encoder.identity:
        # One checkpoint may go by two names.
        renamed = partial(StoredMemory, folder, memory.backend, work.encoder.name, SearchCache())
        memory = work.kept(("own", memory), renamed)
    elif folder or memory.encoder != work.encoder.name:
        raise NotComputedError(f"the memory comes from another encoder, {memory.encoder}")
    return BenchmarkMemory(memory, pd.DataFrame(index=pd.RangeIndex(len(memory))), len(memory))


def small_source(work: Workspace, spec: DatasetSpec, prompt: str | None) -> BenchmarkMemory:
    """A data set's memory part. Labelled images have their class's prompt as their caption."""
    key = "small", spec.model_dump_json(), prompt
    return work.kept(key, lambda: _read_small(work, spec, prompt))


def shared_source(
    work: Workspace, spec: DatasetSpec, source: BenchmarkMemory, encoders: tuple[str, ...]
) -> BenchmarkMemory:
    """The labelled images of `source` that each of these encoders has embedded."""

    def cut() -> BenchmarkMemory:
        is_shared = source.entries["image_id"].isin(work.shared_images(spec, encoders))
        return source.subset(np.flatnonzero(is_shared), SearchCache())

    return work.kept(("shared", source.memory, encoders), cut)


def without_images(work: Workspace, source: BenchmarkMemory, spec: DatasetSpec) -> BenchmarkMemory:
    """The entries of `source` that come from no image of the data set `spec`."""

    def cut() -> BenchmarkMemory:
        ids = work.table(Entry(spec.name, "images")).rows["image_id"]
        is_own = source.entries["image_id"].isin(ids)
        return source.subset(np.flatnonzero(~is_own), SearchCache()) if is_own.any() else source

    return work.kept(("without", source.memory, spec.name), cut)


def large_source(work: Workspace, spec: DatasetSpec, queries: DatasetSpec) -> BenchmarkMemory:
    """What the large memory behind `spec` holds for the images of `queries`."""
    key = "large", spec.name, queries.name, *work.profile.large_memories[spec.name]
    try:
        return work.kept(key, partial(_read_large, work, spec, queries))
    except NotComputedError as error:
        advice = f'Or name a memory without `{LARGE}`, as in `scores.MaPapsp("out_of_domain")`'
        raise NotComputedError(f"{error}. {advice}") from error


def neighbourhood(
    work: Workspace, spec: DatasetSpec, found: pd.DataFrame, retrieved: Table
) -> Neighbourhood:
    """One data set's share of a large memory's neighbours."""
    images = work.table(Entry(spec.name, "images"))
    found = found[found["image_id"].isin(images.rows["image_id"])]
    if not len(ids := pd.Index(found["image_id"].unique())):
        raise NotComputedError("the large memory was searched before this data set was added")
    queries = images.vectors["vector"][pd.Index(images.rows["image_id"]).get_indexer(ids)]
    rows = np.searchsorted(retrieved.rows["position"], found["position"]).reshape(len(ids), -1)
    near = Neighbours(rows, found["similarity"].to_numpy().reshape(rows.shape))
    return Neighbourhood(retrieved.vectors["vector"], queries, near, work.encoder.name)


def large_stand_ins(work: Workspace, memory: str) -> tuple[str, ...]:
    """How a large memory differs from the paper's."""
    specs = map(work.profile.dataset, work.profile.large_memories[memory])
    notes = (spec.memory_stand_in for spec in specs if spec.name in work.profile.streamed)
    return tuple(dict.fromkeys(filter(None, notes)))


def joined(work: Workspace, sources: list[BenchmarkMemory]) -> BenchmarkMemory:
    """Several sources as one. It is searched by image only if all of them are."""
    if len(sources) == 1:
        return sources[0]
    memories = tuple(source.memory for source in sources)
    memory = work.kept(memories, lambda: Selection.joining(memories))
    return BenchmarkMemory(
        memory,
        pd.concat([source.entries for source in sources], ignore_index=True),
        sum(source.size for source in sources),
        tuple(note for source in sources for note in source.stand_ins),
    )


def _read_small(work: Workspace, spec: DatasetSpec, prompt: str | None) -> BenchmarkMemory:
    make = partial(
        Memory,
        encoder=work.encoder.name,
        backend=work.backend,
        usual_side="image" if spec.prompts else "text",
        cache=SearchCache(work.shared_folder),
    )
    if spec.task == "memory":
        table = work.table(Entry(spec.name, "captions"))
        entries, memory = table.rows.assign(digest=None), make(table.vectors["vector"])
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
        memory = make(texts, own if len(own) else None, image_rows=pictured)
    entries = entries.reindex(columns=["image_id", "digest", "label"]).assign(source=spec.name)
    stand_ins = _small_stand_ins(work, spec)
    return BenchmarkMemory(memory, entries.reset_index(drop=True), len(entries), stand_ins)


def _small_stand_ins(work: Workspace, spec: DatasetSpec) -> tuple[str, ...]:
    if not (part := work.profile.partial_encoders.get(work.encoder.name)):
        return (spec.memory_stand_in,) if spec.memory_stand_in else ()
    if spec.prompts:
        return (f"the memory holds only {part.shots} labelled images of each class",)
    return (f"the memory holds only the captions that {work.profile.encoder().title} retrieved",)


def _read_large(work: Workspace, spec: DatasetSpec, queries: DatasetSpec) -> BenchmarkMemory:
    found = work.table(large_entry(work.profile, spec.name, "neighbours"))
    if work.is_partial:
        retrieved = _captions_as_retrieved(work, spec)
        stand_ins = _small_stand_ins(work, spec)
    else:
        retrieved = work.table(large_entry(work.profile, spec.name, "retrieved"))
        stand_ins = large_stand_ins(work, spec.name)
    if any(found.provenance[key] != retrieved.provenance[key] for key in ("data", "entries")):
        raise NotComputedError("the large memory is being searched again")
    memory = neighbourhood(work, queries, found.rows, retrieved)
    entries = retrieved.rows.reindex(columns=["image_id", "digest", "label", "source"])
    return BenchmarkMemory(memory, entries, retrieved.provenance["entries"], stand_ins)


def _captions_as_retrieved(work: Workspace, spec: DatasetSpec) -> Table:
    """A partial encoder's neighbours are rows of its only memory."""
    table = work.table(Entry(spec.name, "captions"))
    rows = table.rows.assign(position=table.rows.index, source=spec.name)
    return Table(rows, table.vectors, table.provenance | {"entries": len(rows)})
