"""`Scorer`: a confidence for each row of a table of predictions."""

import json
import os
import shutil
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import pandas as pd

from mapapsp_core.abstain import methods, reasons, signatures
from mapapsp_core.abstain.batches import Batch, EmbeddedTable
from mapapsp_core.abstain.classes import DEFAULT_PROMPT, check_named, class_sentence, read_classes
from mapapsp_core.abstain.columns import beside_own_columns, scored_table
from mapapsp_core.abstain.files.reading import encoded, read_user_table
from mapapsp_core.abstain.files.table import UserTable
from mapapsp_core.abstain.items import Layout
from mapapsp_core.abstain.memories import choose_memory
from mapapsp_core.abstain.sentences import sentence_table, trimmed_captions
from mapapsp_core.abstain.thresholds import BY_SENTENCE, UNSIGNED, SavedThreshold
from mapapsp_core.abstain.truth import with_truth
from mapapsp_core.devices import has_half, resolve_device, search_backend
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.files import digest
from mapapsp_core.method.classes import class_model
from mapapsp_core.method.consensus import NEEDS_WORDS, Consensus
from mapapsp_core.method.fused import ENOUGH_IMAGES, Fused
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, Modality
from mapapsp_core.method.naming import Score, settings_of, with_defaults
from mapapsp_core.method.scores import (
    USUAL_K,
    USUAL_TEMPERATURE,
    AnyScore,
    Contrastive,
    Papsp,
    checked_scores,
)
from mapapsp_core.method.search import check_k
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.manifests import Task, choose

_MOST_CLASSES_RECORDED = 100  # in each row's settings, if they were given as a list


class Scorer:
    """Scores captions, class labels or chosen sentences against their images.

    Args:
        memory: A `Memory`, the folder of one, or `cc3m`, `coco` or `flickr8k` for the snapshot's
            captions of that data set. The default is all three.
        method: Any function of `Items`, or its name as `module:function`. Or one of ours:
            `grounded`, `fused`, `consensus`, `papsp`, `contrastive`, `proxy` or `ma_papsp`. The
            default is `grounded` for captions, `fused` for classes and `contrastive` for matching.
            It must judge each item alone, as it sees a batch.
            It gets `memory` as `in_domain`, `out_of_domain`, `mixed` or
            `default`, and may name no other.
        task: `captioning`, `classification` or `matching`. The default is classification if there
            are `classes`, and otherwise captioning.
        classes: The class names, a file of them, or a folder of class folders.
        prompt: The sentence that a class is embedded as, with `{name}` for its name.
        encoder: A name, a Hub id or a YAML file. The default is the memory's.
        k: Neighbours in the paper's proxy: 15, or 5 for classification.
        temperature: Of the paper's contrastive score.
        search: The side of the memory that the paper's proxy searches, `text` or `image`. The
            default is `image` for classes with labelled images, and otherwise `text`.
        precision: The bits that the encoders compute in: 16, where the device is faster so, or 32.
            A threshold is applied at its own.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        encoding: Of every text file that it reads, if that is not Unicode.
    """

    def __init__(
        self,
        memory: Memory | str | Path | None = None,
        *,
        method: str | AnyScore | None = None,
        task: Task | None = None,
        classes: str | Path | Sequence[str] | None = None,
        prompt: str = DEFAULT_PROMPT,
        encoder: str | None = None,
        k: int | None = None,
        temperature: float = USUAL_TEMPERATURE,
        search: Modality | None = None,
        precision: int = 16,
        device: str = "auto",
        encoding: str | None = None,
    ) -> None:
        self._classes = [] if classes is None else read_classes(classes, encoding)
        self._task = task or ("classification" if self._classes else "captioning")
        usual_k = choose(USUAL_K, self._task, "task")
        if (self._task == "classification") != bool(self._classes):
            raise ValueError("classification needs its classes, and no other task takes any")
        if self._classes:
            check_named(self._classes, prompt)
        self._sentences = [class_sentence(prompt, name) for name in self._classes]
        if precision not in (16, 32):
            raise ValueError(f"precision must be 16 or 32, not {precision!r}")
        self._device, self._encoding, self._precision = resolve_device(device), encoding, precision
        self._user_cache = os.path.expanduser(os.environ.get("MAPAPSP_CACHE") or "~/.cache/mapapsp")
        self._loaded: dict[Any, Any] = {}  # the encoders, which all of its embedders share
        score = methods.find_score(method or methods.DEFAULTS[self._task])
        score = with_defaults(
            score, k=usual_k if k is None else k, temperature=temperature, search=search
        )
        asked = settings_of(score).get("memory")
        self._memory = choose_memory(memory, asked, encoder, search_backend(device))
        if asked is not None:
            self._memory.check(asked)
        self._score = self._fitting(score)
        self._settings = _recorded(
            self._score,
            memory=self._memory.name,
            task=task,
            classes=classes if isinstance(classes, str | Path) else self._classes,
            prompt=prompt if self._classes else None,
            encoder=encoder,
        )

    @classmethod
    def from_threshold(cls, threshold: str | Path, **settings: Any) -> Self:
        """The scorer that a saved threshold was made for. A function must be given as `method`."""
        saved = SavedThreshold.read(Path(threshold))
        given = saved.settings_with(settings)
        given.setdefault("method", saved.method)  # a file of version 1 has no settings
        return cls(**given)

    @property
    def signature(self) -> str:
        """Names everything that the scores depend on. A saved threshold must bear the same."""
        return self._signature([])

    def score(
        self,
        source: Any,
        *,
        images: str | Path | None = None,
        threshold: str | Path | None = None,
        image_column: str | None = None,
        prediction_column: str | None = None,
        references: Any = None,
        beta: float | None = None,
        resume: str | Path | None = None,
        sentences: bool = False,
    ) -> pd.DataFrame:
        """The rows of `source`, with `score` and the other columns that `mapapsp score` adds.

        A row that cannot be scored keeps its place, with no score and the reason in `problem`.

        Args:
            source: A CSV, TSV, Excel, JSON, JSON Lines or Parquet file, a data frame, a
                `datasets.Dataset` or a list of dictionaries, with `image` and `prediction`.
                Matching also needs one or more `alternative` columns.
            images: The folder that paths start from. The default is the file's own.
            threshold: A file from `mapapsp calibrate --out`. It adds the column `accept`. One
                that was made from sentences also adds each caption, `trimmed` to those accepted.
            image_column: Another name for `image`.
            prediction_column: Another name for `prediction`.
            references: The truth, which adds each row's `loss`: reference captions, such as COCO's
                annotations or a mapping to lists, or a table of labels, or class folders.
            beta: A caption with a lower CIDEr is an error. The default, 0.6, needs enough
                references.
            resume: A folder to keep every vector in. The user's cache keeps only the latest.
            sentences: Give a row for each sentence of a caption.
        """
        saved = SavedThreshold.read(Path(threshold)) if threshold else None
        by_sentence = sentences or bool(saved and saved.is_for_sentences)
        if references is not None and by_sentence:
            raise ValueError("references judge whole captions: give sentences a `loss` column")

        given, layout = self._read(source, images, image_column, prediction_column)
        given, truth = with_truth(given, layout, encoded(references, self._encoding), beta)
        table = sentence_table(given, layout) if by_sentence else given
        signature = self._signature([table.header[n] for n in layout.other_columns(table)])
        if saved:
            saved.check(signature, sentences)

        precision = saved.settings.get("precision", 32) if saved else self._precision
        embedded = self._embedded(table, layout, precision, resume)
        is_judged = bool(truth) or table.has("loss")
        found = [self._scores(batch, is_judged) for batch in embedded.batches()]

        scored = scored_table(embedded, truth, found, saved)
        if by_sentence and not sentences:
            scored = beside_own_columns(given, trimmed_captions(given, layout, scored))
        scored["scorer"] = signature + BY_SENTENCE * by_sentence
        used = {"precision": 16 if embedded.embedder.half else 32}
        scored["scorer_settings"] = json.dumps(self._settings | used, default=str)
        keeps_index = isinstance(source, pd.DataFrame) and not sentences
        return scored.set_axis(source.index) if keeps_index else scored

    def items(
        self,
        source: Any,
        *,
        images: str | Path | None = None,
        image_column: str | None = None,
        prediction_column: str | None = None,
    ) -> Items:
        """The embedded rows of `source`, as a score sees them. Those with a problem are absent."""
        return self._one_batch(*self._read(source, images, image_column, prediction_column)).items

    def explain(
        self,
        source: Any,
        row: int = 1,
        *,
        images: str | Path | None = None,
        image_column: str | None = None,
        prediction_column: str | None = None,
    ) -> dict[str, Any]:
        """Why one row, counted from 1, has its score: its `neighbours`, `things` and so on."""
        table, layout = self._read(source, images, image_column, prediction_column)
        if not 1 <= row <= len(table.rows):
            raise ValueError(f"there is no row {row}: {table.name} has {len(table.rows)}")
        one = self._one_batch(replace(table, rows=[table.rows[row - 1]]), layout)
        if not methods.is_shipped(self._score):
            return {"score": float(self._scores(one, False)["score"].iloc[0])}
        return reasons.explanation(self._score.explain(one.items, in_full=True), one, self._memory)

    def _read(
        self, source: Any, images: str | Path | None, image: str | None, prediction: str | None
    ) -> tuple[UserTable, Layout]:
        folder = Path(images) if images else None
        layout = Layout(folder, image, prediction, self._task, self._classes)
        return read_user_table(encoded(source, self._encoding), layout.columns[1]), layout

    def _embedded(self, table: UserTable, layout: Layout, bits: int, cache: Any) -> EmbeddedTable:
        whole = isinstance(self._score, Grounded)  # which reads long texts by sentence
        given = (
            self._embedder(bits, cache),
            self._memory,
            self._class_vectors,
        )
        return EmbeddedTable(table, layout, *given, whole, resumes=bool(cache))

    def _scores(self, batch: Batch, with_plain_scores: bool) -> pd.DataFrame:
        """The columns that each row of a batch gets."""
        items, source, score = batch.items, batch.source, self._score
        found: dict[Any, Any] = {"image_digest": source.digests}
        if methods.is_shipped(score):
            found |= reasons.columns(score.explain(items), batch).to_dict("list")
        else:
            name = methods.name_of(score)
            found["score"] = checked_scores(name, score(items), len(items), "this batch")
        if source.gave_memory:
            found["in_memory"] = self._memory.holds(source.images, source.digests, items.images)
        if with_plain_scores:
            found["plain_cosine"] = Papsp()(items)
            found |= {} if self._task == "captioning" else {"plain_softmax": Contrastive()(items)}
        return pd.DataFrame(found, batch.rows)

    def _one_batch(self, table: UserTable, layout: Layout) -> Batch:
        embedded = self._embedded(table, layout, self._precision, None)
        if not (batches := list(embedded.batches(len(table.rows)))):
            raise ValueError(f"no row of {table.name} can be scored; {embedded.problem(0)}")
        if len(batches) > 1:
            raise ValueError("the rows have different numbers of alternatives: give those of one")
        return batches[0]

    def _embedder(self, precision: int, cache: str | Path | None = None) -> Embedder:
        folder, half = Path(cache or mkdtemp()), precision == 16 and has_half(self._device)
        how: dict[str, Any] = {"half": half, "bits": 32, "loaded": self._loaded}
        recent = Path(self._user_cache, "vectors.sqlite")
        embedder = Embedder(self._memory.encoder, folder, self._device, recent=recent, **how)
        if not cache:  # it lasts as long as any items that may yet ask for negatives
            weakref.finalize(embedder, shutil.rmtree, folder, ignore_errors=True)
        return embedder

    def _fitting(self, score: AnyScore) -> AnyScore:
        """`score`, if it suits the task and the memory."""
        if isinstance(score, Consensus | Grounded) and self._task != "captioning":
            raise ValueError(
                f"the {score.kind} score is only for captions: for {self._task}, take `fused`"
            )
        if isinstance(score, Consensus) and not self._memory.has_words:
            raise ValueError(NEEDS_WORDS)
        if isinstance(score, Fused) and self._classes and not self._memory.exists:
            return Contrastive(USUAL_TEMPERATURE)  # which it equals, with no labelled images
        return score

    def _signature(self, columns: list[str]) -> str:
        """A function is known by its values for some fixed items, which have these `columns`."""
        score, memory = self._score, self._fingerprint
        name = f"{methods.name_of(score)}-{self._task}"
        if methods.is_shipped(score):
            method = signatures.by_settings(score, self._task) + ["faded"] * self._has_thin_classes
        else:
            method = [signatures.by_values(score, *items, columns) for items in self._fixed_items]
        parts = [method, self._memory.encoder.identity, sorted(self._sentences), memory]
        return f"{name}-{digest(parts)[:12] if any(method) else UNSIGNED}"

    @cached_property
    def _fingerprint(self) -> str | None:
        """The memory's, if the score can use one. One that is too small is refused."""
        settings = settings_of(self._score)
        is_used = settings.get("memory") if isinstance(self._score, Score) else self._memory.exists
        if is_used and (k := settings.get("k")):
            memory = self._memory.memory
            side = settings.get("search") or memory.usual_search(self._task)
            check_k(k, memory.image_count if side == "image" and memory.has_images else len(memory))
        return self._memory.fingerprint if is_used else None

    @cached_property
    def _has_thin_classes(self) -> bool:
        """Whether the class term fades for any class. A memory of other classes is an error."""
        if not (isinstance(self._score, Fused) and self._memory.memory.has_images):
            return False
        if (prompts := self._class_vectors) is None:
            return False
        if not len(counts := class_model(self._memory.memory, prompts).counts):
            raise ValueError(
                f"the memory has images, but none under a sentence such as {self._sentences[0]!r}: "
                "give it the same classes and --prompt as here"
            )
        return bool(counts.min() < ENOUGH_IMAGES)

    @cached_property
    def _fixed_items(self) -> list[tuple[Items, Items]]:
        table, layout = self._read(signatures.fixed_rows(self._classes), None, None, None)
        memory = self._memory.memory if self._fingerprint else None
        return signatures.fixed_items(self._embedded(table, layout, 32, None), memory)

    @cached_property
    def _class_vectors(self) -> Vectors | None:
        """In 32 bits, since a memory's classes are known by vectors that all but equal these."""
        if not self._sentences:
            return None
        found = self._embedder(32).texts(self._sentences)
        if cut := found.rows["truncated"].sum():
            raise ValueError(f"{cut} class sentences are too long for the encoder to read whole")
        return found.vectors["vector"]


def _recorded(score: AnyScore, classes: Any, **given: Any) -> dict[str, Any]:
    """The arguments that make the same scorer again. A function is only named."""
    own = settings_of(score) if methods.is_shipped(score) else {}
    given |= {name: own.get(name) for name in ("k", "temperature", "search")}
    given["method" if methods.is_shipped(score) else "function"] = methods.name_of(score)
    if not isinstance(classes, list) or 0 < len(classes) <= _MOST_CLASSES_RECORDED:
        given["classes"] = classes
    return {name: v for name, v in given.items() if v is not None}
