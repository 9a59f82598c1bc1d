"""Plan each caption's consensus term, so that the book needs no one's words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from mapapsp_core.data.records import EVALUATION_ROLES
from mapapsp_core.extract.answers import answers_of
from mapapsp_core.extract.plans import Plan, ReadDataset
from mapapsp_core.files import digest
from mapapsp_core.method.consensus import Wording
from mapapsp_core.method.memory import Memory
from mapapsp_core.store.folder import Entry, consensus_entry
from mapapsp_core.store.tables import read_table

_LARGEST = 1_000_000  # captions in a memory, since all are held at once


def plan_consensus(source: ReadDataset) -> Iterator[Plan]:
    """For each captioner, a column for each memory in the store, and one for the blind control."""
    spec, store, generic = source.spec, source.store, source.profile.generic_memories
    if spec.task != "captioning" or spec.purpose not in ("main", "truth"):
        return
    if store.encoder.name in source.profile.partial_encoders:
        return  # its tables of captions hold what was retrieved, and not these memories' texts
    own = spec.in_domain_memory or spec.name
    mixed = spec.mixed_memory or [*generic, own]
    memories = {}
    for names in [own], generic, mixed, [spec.related_memory], [spec.mismatched_memory]:
        parts = [_entries(source, str(name)) for name in names if name in source.others]
        stored = sum(store.path(entry).exists() for entry, _, _ in parts) == len(names)
        if stored and 0 < sum(len(texts) for _, _, texts in parts) <= _LARGEST:
            memories["+".join(map(str, names))] = parts

    @cache
    def wording(name: str) -> Wording:
        vectors = [store.read(entry).vectors["vector"][rows] for entry, rows, _ in memories[name]]
        texts = np.array([text for _, _, texts in memories[name] for text in texts], object)
        return Wording(Memory(np.concatenate(vectors), encoder=""), lambda rows: [*texts[rows]])

    def terms(answers: pd.DataFrame) -> pd.DataFrame:
        table, texts = store.read(Entry(spec.name, "images")), [*answers["text"]]
        places = pd.Index(table.rows["image_id"]).get_indexer(pd.Index(answers["image_id"]))
        found = {n: wording(n).term(table.vectors["vector"][places], texts) for n in memories}
        found |= {"blind": wording(own).blind_term(texts)} if own in memories else {}
        return pd.DataFrame(found).round(5).astype(np.float32)

    images = read_table(store.path(Entry(spec.name, "images")), with_vectors=False)
    inputs = digest([images.provenance, {n: [p[2] for p in memories[n]] for n in memories}])
    for name, every in answers_of(source).items():
        answers = every[every["image_id"].isin(images.rows["image_id"])].reset_index(drop=True)
        answers = answers.filter(["id", "image_id", "text"])
        entry, made_from = consensus_entry(spec.name, name), digest([inputs, [*answers["text"]]])
        yield Plan(entry, answers.drop(columns="text"), {}, {}, partial(terms, answers), made_from)


def _entries(source: ReadDataset, name: str) -> tuple[Entry, list[int], list[str]]:
    """A memory's table of text vectors, and each entry's row in it and text."""
    other = replace(source, spec=source.profile.dataset(name), data=source.others[name])
    if other.spec.prompts:
        labels = [picture.label for picture in other.data.pictures if picture.role == "memory"]
        texts = other.class_texts()
        return other.classes, labels, [texts[label] for label in labels]
    evaluated = {p.id for p in source.data.pictures if p.role in EVALUATION_ROLES}
    captions = enumerate(other.data.memory_captions())
    kept = {row: caption.text for row, caption in captions if caption.image_id not in evaluated}
    return Entry(name, "captions"), [*kept], [*kept.values()]
