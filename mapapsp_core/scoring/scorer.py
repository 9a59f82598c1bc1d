"""`Scorer`: a confidence for each row of a table of predictions."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mapapsp_core.data.manifests import Task, choose
from mapapsp_core.data.user_files import read_user_table
from mapapsp_core.data.user_table import UserTable, column_key
from mapapsp_core.devices import search_backend
from mapapsp_core.files import digest
from mapapsp_core.method.consensus import NEEDS_WORDS
from mapapsp_core.method.fused import labelled_images
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.method.scores import USUAL_K, Parts
from mapapsp_core.method.search import check_k
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.scoring.classes import DEFAULT_PROMPT, check_named, class_sentence, read_classes
from mapapsp_core.scoring.embedding import Embedder
from mapapsp_core.scoring.items import Item, Layout
from mapapsp_core.scoring.memories import (
    SNAPSHOT_MEMORIES,
    NamedMemory,
    find_encoder,
    snapshot_memory,
)
from mapapsp_core.scoring.methods import Method
from mapapsp_core.scoring.thresholds import load_threshold
from mapapsp_core.scoring.truth import with_losses

if TYPE_CHECKING:
    from mapapsp_core.models.encoders import Encoder

_ADDED_COLUMNS = ("score", "accept", "reason", "truncated", "in memory", "problem", "scorer")


class Scorer:
    """Scores captions, class labels or chosen sentences against their images.

    Args:
        memory: A `Memory`, the folder of one, or `cc3m`, `coco` or `flickr8k` for the snapshot's
            captions of that data set. The default is all three.
        method: `fused`, `consensus`, `papsp`, `contrastive`, `proxy` or `ma_papsp`.
        task: `captioning`, `classification` or `matching`. The default is classification if there
            are `classes`, and otherwise captioning.
        classes: The class names, a file of them, or a folder of class folders.
        prompt: The sentence that a class is embedded as, with `{name}` for its name.
        encoder: A name, a Hub id or a YAML file. The default is the memory's.
        k: Neighbours in the paper's proxy: 15, or 5 for classification.
        temperature: Of the paper's contrastive score.
        search: The side of the memory that the paper's proxy searches, `text` or `image`. The
            default is `image` for classes with labelled images, and otherwise `text`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    """

    def __init__(
        self,
        memory: Memory | str | Path | None = None,
        *,
        method: str = "fused",
        task: Task | None = None,
        classes: str | Path | Sequence[str] | None = None,
        prompt: str = DEFAULT_PROMPT,
        encoder: str | None = None,
        k: int | None = None,
        temperature: float = 0.01,
        search: Modality | None = None,
        device: str = "auto",
    ) -> None:
        self._classes = [] if classes is None else read_classes(classes)
        task = task or ("classification" if self._classes else "captioning")
        usual_k = choose(USUAL_K, task, "task")
        if (task == "classification") != bool(self._classes):
            raise ValueError("classification needs its classes, and no other task takes any")
        if self._classes:
            check_named(self._classes, prompt)
        self._sentences = [class_sentence(prompt, name) for name in self._classes]
        self._device, self._snapshot = device, SNAPSHOT_MEMORIES
        if memory in SNAPSHOT_MEMORIES and not Path(str(memory), MANIFEST).exists():
            memory, self._snapshot = None, (str(memory),)
        if isinstance(memory, str | Path):
            memory = Memory.open(memory, backend=search_backend(device))
        if method == "consensus" and task != "captioning":
            raise ValueError(f"the consensus score is only for captions: for {task}, take `fused`")
        if method == "consensus" and not (memory and memory.folder):
            raise ValueError(NEEDS_WORDS)
        self._own_memory, self._spec = memory, find_encoder(encoder, memory)
        other_encoder = self._spec.identity != find_encoder(None).identity
        if (method, task) == ("fused", "classification") and other_encoder and not memory:
            method, temperature = "contrastive", 0.01  # which it equals, with no labelled images
        self._method = Method(method, task, usual_k if k is None else k, temperature, search)

    @cached_property
    def signature(self) -> str:
        """Names everything that the scores depend on. A saved threshold must bear the same."""
        memory = self._memory and self._memory.fingerprint
        parts = [self._method.identity, self._spec.identity, sorted(self._sentences), memory]
        return f"{self._method.name}-{self._method.task}-{digest(parts)[:12]}"

    def score(
        self,
        source: Any,
        *,
        images: str | Path | None = None,
        threshold: str | Path | None = None,
        image_column: str | None = None,
        prediction_column: str | None = None,
        references: Any = None,
        beta: float = 0.6,
        resume: str | Path | None = None,
    ) -> pd.DataFrame:
        """The rows of `source`, with `score` and the other columns that `mapapsp score` adds.

        A row that cannot be scored keeps its place, with no score and the reason in `problem`.

        Args:
            source: A CSV, TSV, Excel, JSON, JSON Lines or Parquet file, a data frame, a
                `datasets.Dataset` or a list of dictionaries, with `image` and `prediction`.
                Matching also needs one or more `alternative` columns.
            images: The folder that paths start from. The default is the file's own.
            threshold: A file from `mapapsp calibrate --out`. It adds the column `accept`.
            image_column: Another name for `image`.
            prediction_column: Another name for `prediction`.
            references: The truth, which adds each row's `loss`: reference captions, such as COCO's
                annotations or a mapping to lists, or a table of labels, or class folders.
            beta: A caption with a lower CIDEr is an error.
            resume: A file to keep the vectors in, so that a second run embeds only what is new.
        """
        guarantee = load_threshold(Path(threshold), self.signature) if threshold else None
        layout = self._layout(images, image_column, prediction_column)
        table = with_losses(read_user_table(source, layout.columns[1]), layout, references, beta)
        blank = {
            "score": np.nan,
            "reason": "",
            "truncated": False,
            "in_memory": False,
            "problem": "",
        }
        added = pd.DataFrame(blank | {"scorer": self.signature}, range(len(table.rows)))
        problems: dict[int, str] = {}
        for rows, items, vectors in self._embed(table, layout, problems, resume):
            for name, column in self._columns(items, vectors).items():
                added.loc[rows, name] = column
        for row, problem in problems.items():
            added.loc[row, "problem"] = f"{table.rows[row].place}: {problem}"
        if guarantee:
            added.insert(1, "accept", guarantee.accepts(added["score"]))
        scored = _as_frame(table).join(added)
        return scored.set_axis(source.index) if isinstance(source, pd.DataFrame) else scored

    def explain(
        self,
        source: Any,
        row: int = 1,
        *,
        images: str | Path | None = None,
        image_column: str | None = None,
        prediction_column: str | None = None,
    ) -> dict[str, Any]:
        """Why one row, counted from 1, has its score: its `neighbours` and its `negatives`."""
        layout = self._layout(images, image_column, prediction_column)
        table = read_user_table(source, layout.columns[1])
        if not 1 <= row <= len(table.rows):
            raise ValueError(f"there is no row {row}: {table.name} has {len(table.rows)}")
        one = replace(table, rows=[table.rows[row - 1]])
        ((_, (item,), predictions),) = self._embed(one, layout, {})
        return self._method.explain(predictions, self._classes or item.texts, self._memory)

    def _columns(self, items: list[Item], vectors: Items) -> dict[str, Any]:
        found: dict[str, Any] = {}
        score = self._method.score
        vectors = self._method.ready(vectors, self._memory)
        if named := self._memory:
            found["in_memory"] = named.holds([item.image for item in items], vectors.images)
        parts = score.parts(vectors)
        return found | {
            "score": score.combined(parts, vectors),
            "reason": [
                _reason(parts, n, self._classes or i.texts, i.chosen) for n, i in enumerate(items)
            ],
            "truncated": [
                not self._classes and any(self._encoder.truncated(i.texts)) for i in items
            ],
        }

    def _layout(self, images: str | Path | None, image: str | None, text: str | None) -> Layout:
        return Layout(
            Path(images) if images else None, image, text, self._method.task, self._classes
        )

    def _embed(
        self, table: UserTable, layout: Layout, problems: dict[int, str], resume: Any = None
    ) -> Iterator[tuple[list[int], list[Item], Items]]:
        """Batches of the rows that can be scored. `problems` gets the reasons for the others."""
        found = dict(enumerate(layout.items(table)))
        problems |= {row: fault for row, fault in found.items() if isinstance(fault, str)}
        if items := {row: item for row, item in found.items() if isinstance(item, Item)}:
            items = self._method.with_negatives(items)
            embedder = Embedder(
                self._encoder, self._spec, self._class_vectors, resume or "", problems
            )
            for rows, predictions in embedder.batches(items):
                own = [items[row] for row in rows]
                yield rows, own, replace(predictions, sentences=[item.texts[0] for item in own])
        if len(problems) == len(found):
            first = f"{table.rows[0].place}: {problems[0]}"
            raise ValueError(f"no row of {table.name} can be scored; {first}")

    @cached_property
    def _memory(self) -> NamedMemory | None:
        if not self._method.needs_memory:
            return None
        named = self._own_memory and NamedMemory(self._own_memory)
        named = named or snapshot_memory(self._snapshot, self._spec, search_backend(self._device))
        if k := self._method.score.settings.get("k"):
            side = self._method.search or named.memory.usual_search(self._method.task)
            check_k(k, len(named.memory.pairs()[0] if side == "image" else named.memory))
        return named

    @cached_property
    def _encoder(self) -> "Encoder":
        from mapapsp_core.models.encoders import load_encoder

        return load_encoder(self._spec, self._device)

    @cached_property
    def _class_vectors(self) -> Vectors | None:
        if not self._sentences:
            return None
        if cut := sum(self._encoder.truncated(self._sentences)):
            raise ValueError(f"{cut} class sentences are too long for the encoder to read whole")
        vectors = self._encoder.embed_texts(self._sentences)
        if self._own_memory and self._method.name == "fused":
            known = len(set(labelled_images(self._own_memory, vectors)[1]))
            if known < len(vectors):
                message = "the memory has images of %d of the %d classes: was its prompt the same?"
                logging.getLogger(__name__).warning(message, known, len(vectors))
        return vectors


def _reason(parts: Parts, row: int, texts: list[str], chosen: int) -> str:
    """The parts of an answer's score, and of its closest rival's."""

    def said(n: int) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {p[row, n]:z.3f}" for name, p in parts.items())

    fit = sum(part[row] for part in parts.values())
    if "proxy_cosine" in parts:
        fit = parts["proxy_cosine"][row]
    rivals = [n for n in np.argsort(-fit)[:2] if n != chosen]
    return said(chosen) + "".join(f"; closest rival '{texts[n]}': {said(n)}" for n in rivals[:1])


def _as_frame(table: UserTable) -> pd.DataFrame:
    """A column whose name is taken gets `input_` before it, so that nothing is overwritten."""
    names: list[str] = []
    for name in table.header:
        while name in names or column_key(name) in _ADDED_COLUMNS:
            name = f"input_{name}"
        names.append(name)
    return pd.DataFrame([row.cells for row in table.rows], columns=names, dtype=object)
