"""Assemble the retrieval set that a benchmark is scored with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.data.overlap import check_no_overlap
from mapapsp_core.experiments.benchmarks import Benchmark, class_prompts
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.vectors import Vectors


@dataclass(frozen=True)
class RetrievalSet:
    """A memory, what its entries are, and the side of it that queries are compared with."""

    memory: Memory
    entries: pd.DataFrame  # image_id, and for entries with an image its digest and label
    search: Modality
    stand_ins: tuple[str, ...]


def memory_sources(work: Workspace, spec: DatasetSpec, name: str) -> list[DatasetSpec]:
    """The data sets whose memory parts make up the memory `name` for the data set `spec`."""
    generic, own = work.profile.generic_memory, spec.in_domain_memory or spec.name
    kinds = {"out_of_domain": [generic], "in_domain": [own], "mixed": [generic, own]}
    kinds |= {n: [n] for n, other in work.profile.datasets.items() if other.task != "matching"}
    if name not in kinds:
        raise ValueError(f"{name!r} is not a known memory; choose from: {', '.join(kinds)}")
    return [work.profile.dataset(source) for source in kinds[name]]


def load_memory(work: Workspace, benchmark: Benchmark, name: str) -> RetrievalSet:
    """The memory `name`, checked to hold none of the benchmark's images."""
    sources = memory_sources(work, benchmark.spec, name)
    frames, texts, images = zip(*(_entries(work, source) for source in sources), strict=True)
    entries = pd.concat(frames, ignore_index=True)
    check_no_overlap(_fingerprints(entries), _fingerprints(benchmark.items))
    image_rows = np.flatnonzero(entries["digest"].notna())
    memory = Memory(
        np.concatenate(texts),
        np.concatenate(images) if len(image_rows) else None,
        image_rows=image_rows,
        encoder=work.encoder.name,
        backend="auto" if work.device == "cpu" else f"torch:{work.device}",
    )
    # All images of a class share one caption, so only their pixels can tell them apart.
    labelled = all(source.task == "classification" for source in sources)
    stand_ins = tuple(source.memory_stand_in for source in sources if source.memory_stand_in)
    return RetrievalSet(memory, entries, "image" if labelled else "text", stand_ins)


def _entries(work: Workspace, source: DatasetSpec) -> tuple[pd.DataFrame, Vectors, Vectors]:
    """One source's entries, their caption vectors, and the image vectors of those with one."""
    if source.task == "memory":
        captions = work.table(Entry(source.name, "captions"))
        texts = captions.vectors["vector"]
        return captions.rows.assign(digest=None), texts, texts[:0]
    images = work.table(Entry(source.name, "images"))
    entries = images.rows.reset_index(names="row").query("role == 'memory'")
    if source.task == "classification":
        texts = class_prompts(work, source).vectors["vector"][entries["label"].to_numpy()]
    else:
        captions = work.table(Entry(source.name, "captions"))
        entries = captions.rows.merge(entries, on="image_id", how="left")
        texts = captions.vectors["vector"]
    return entries, texts, images.vectors["vector"][entries["row"].dropna().to_numpy(np.intp)]


def _fingerprints(rows: pd.DataFrame) -> dict[str, str | None]:
    pairs = zip(rows["image_id"].tolist(), rows["digest"].tolist(), strict=True)
    return {id_: digest if isinstance(digest, str) else None for id_, digest in pairs}
