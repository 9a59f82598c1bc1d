"""Assemble the retrieval set that a benchmark is scored with."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.data.overlap import check_no_overlap
from mapapsp_core.experiments.benchmarks import Benchmark, class_prompts
from mapapsp_core.experiments.caching_memory import CachingMemory, SampledMemory
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry, NotComputedError
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.vectors import Vectors

_NO_IMAGE = -1


@dataclass(frozen=True)
class RetrievalSet:
    """A memory's entries, and the side of them that queries are compared with."""

    entries: pd.DataFrame  # source, image_id, digest, label; `text` and `image` index the arrays
    texts: Vectors
    images: Vectors
    search: Modality
    stand_ins: tuple[str, ...]
    encoder: str
    backend: str
    whole: "RetrievalSet | None" = None  # that this is a random sample of

    @cached_property
    def memory(self) -> CachingMemory:
        """The entries, ready to search."""
        image = self.entries["image"].to_numpy()
        rows = np.flatnonzero(image != _NO_IMAGE)
        memory = (SampledMemory if self.whole else CachingMemory)(
            _take(self.texts, self.entries["text"].to_numpy()),
            _take(self.images, image[rows]) if len(rows) else None,
            image_rows=rows,
            encoder=self.encoder,
            backend=self.backend,
        )
        memory.joins = tuple(np.flatnonzero(np.diff(self.entries["source"])) + 1)
        if self.whole and isinstance(memory, SampledMemory):
            memory.whole = self.whole.memory
            memory.positions = self.whole.entries.index.get_indexer(self.entries.index)
        return memory

    def subset(self, keep: ArrayLike) -> "RetrievalSet":
        """The entries that a mask, or a list of positions, picks."""
        return replace(self, entries=self.entries.iloc[np.asarray(keep)])

    def with_images(self) -> "RetrievalSet":
        """The entries that have an image."""
        return self.subset(self.entries["image"] != _NO_IMAGE)

    def sample(self, share: float, rng: np.random.Generator) -> "RetrievalSet":
        """A random share of the entries. With one seed, a larger sample contains a smaller."""
        size = len(self.entries)
        return replace(
            self.subset(np.sort(rng.permutation(size)[: round(share * size)])), whole=self
        )


def memory_sources(work: Workspace, spec: DatasetSpec, name: str) -> list[DatasetSpec]:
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
        raise ValueError(f"{name!r} is not a known memory; choose from: {', '.join(known)}")
    sources = kinds.get(name, [name])
    if not set(sources) <= work.profile.datasets.keys():
        raise NotComputedError(f"the profile has no {name} memory for this data set")
    return [work.profile.dataset(str(source)) for source in sources]


def usual_search(sources: list[DatasetSpec]) -> Modality:
    """All images of a class share one caption, so only their pixels can tell them apart."""
    return "image" if all(source.prompts for source in sources) else "text"


def load_memory(work: Workspace, benchmark: Benchmark, name: str) -> RetrievalSet:
    """The memory `name`, checked to hold none of the benchmark's images."""
    sources = memory_sources(work, benchmark.spec, name)
    frames: list[pd.DataFrame] = []
    texts: list[Vectors] = []
    images: list[Vectors] = []
    for number, source in enumerate(sources):
        rows, own_texts, own_images = _entries(work, source, benchmark)
        rows["text"] += sum(map(len, texts))
        rows["image"] = (rows["image"] + sum(map(len, images))).fillna(_NO_IMAGE).astype(np.intp)
        frames.append(rows.assign(source=number))
        texts.append(own_texts)
        images.append(own_images)
    entries = pd.concat(frames, ignore_index=True)
    check_no_overlap(_fingerprints(entries), _fingerprints(benchmark.items))
    return RetrievalSet(
        entries,
        _joined(texts),
        _joined(images),
        search=usual_search(sources),
        stand_ins=tuple(source.memory_stand_in for source in sources if source.memory_stand_in),
        encoder=work.encoder.name,
        backend=work.backend,
    )


def _entries(
    work: Workspace, source: DatasetSpec, benchmark: Benchmark
) -> tuple[pd.DataFrame, Vectors, Vectors]:
    """One source's entries, and the text and image vectors that they point to."""
    if source.task == "memory":
        captions = work.table(Entry(source.name, "captions"))
        texts = captions.vectors["vector"]
        entries = captions.rows.reset_index(names="text").assign(digest=None, image=np.nan)
        return entries, texts, texts[:0]
    images = work.table(Entry(source.name, "images"))
    entries = images.rows.reset_index(names="image").query("role == 'memory'")
    if source.task == "classification":
        own = source == benchmark.spec
        table = class_prompts(work, source, benchmark.prompt if own else None)
        entries = entries[~entries["label"].isin(benchmark.unknown_classes if own else ())]
        entries = entries.assign(text=entries["label"])
    else:
        table = work.table(Entry(source.name, "captions"))
        entries = table.rows.reset_index(names="text").merge(entries, on="image_id", how="left")
    return entries, table.vectors["vector"], images.vectors["vector"]


def _take(vectors: Vectors, rows: NDArray[np.intp]) -> Vectors:
    """`vectors[rows]`, with no copy if that is all of them."""
    return vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows]


def _joined(parts: list[Vectors]) -> Vectors:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _fingerprints(rows: pd.DataFrame) -> dict[str, str | None]:
    digests = rows["digest"].to_numpy(object, na_value=None)
    return dict(zip(rows["image_id"].to_numpy(object), digests, strict=True))
