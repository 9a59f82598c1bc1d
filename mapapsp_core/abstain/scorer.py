"""`Scorer`: a confidence for each row of a table of predictions."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from mapapsp_core.abstain import methods, reasons
from mapapsp_core.abstain.batches import Batch, Batcher
from mapapsp_core.abstain.classes import DEFAULT_PROMPT, check_named, class_sentence, read_classes
from mapapsp_core.abstain.columns import beside_own_columns, scored_table
from mapapsp_core.abstain.embedding import Embedder, class_vectors
from mapapsp_core.abstain.files.reading import encoded, read_user_table
from mapapsp_core.abstain.files.table import UserTable
from mapapsp_core.abstain.items import Layout
from mapapsp_core.abstain.memories import ChosenMemory, NamedMemory, snapshot_things
from mapapsp_core.abstain.sentences import sentence_table, trimmed_captions
from mapapsp_core.abstain.thresholds import BY_SENTENCE, SavedThreshold, load_threshold
from mapapsp_core.abstain.truth import with_truth
from mapapsp_core.devices import search_backend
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
from mapapsp_core.method.words import thing_prompts
from mapapsp_core.selective.guarantee import Guarantee
from mapapsp_core.store.manifests import Task, choose

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

_MOST_CLASSES_RECORDED = 100  # in each row's settings, if they were given as a list


class Scorer:
    """Scores captions, class labels or chosen sentences against their images.

    Args:
        memory: A `Memory`, the folder of one, or `cc3m`, `coco` or `flickr8k` for the snapshot's
            captions of that data set. The default is all three.
        method: Any function of `Items`, or its name as `module:function`. Or one of ours:
            `grounded`, `fused`, `consensus`, `papsp`, `contrastive`, `proxy` or `ma_papsp`. The
            default is `grounded` for captions, and else `fused`. Whichever memory it asks for by
            name, it gets `memory`. It must judge each item alone, as it sees a batch.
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
        device: str = "auto",
        encoding: str | None = None,
    ) -> None:
        same: dict[str, Any] = {"task": task, "classes": classes, "prompt": prompt, "k": k}
        same |= {"encoder": encoder, "temperature": temperature, "search": search, "device": device}
        self._again = partial(Scorer, memory, encoding=encoding, **same)
        self._classes = [] if classes is None else read_classes(classes, encoding)
        self._task = task or ("classification" if self._classes else "captioning")
        usual_k = choose(USUAL_K, self._task, "task")
        if (self._task == "classification") != bool(self._classes):
            raise ValueError("classification needs its classes, and no other task takes any")
        if self._classes:
            check_named(self._classes, prompt)
        self._sentences = [class_sentence(prompt, name) for name in self._classes]
        self._device, self._encoding = device, encoding
        self._default = methods.DEFAULTS[self._task] if method is None else None
        score = methods.find_score(method or methods.DEFAULTS[self._task])
        self._chosen = ChosenMemory.of(memory, score, encoder, search_backend(device))
        k = usual_k if k is None else k
        score = with_defaults(score, k=k, temperature=temperature, search=search)
        self._score = self._fitting(score)
        self._given = {
            "memory": self._chosen.name,
            "task": task,
            "classes": classes if isinstance(classes, str | Path) else self._classes,
            "prompt": prompt if self._classes else None,
            "encoder": encoder,
        }

    @classmethod
    def from_threshold(cls, threshold: str | Path, **settings: Any) -> Self:
        """The scorer that a saved threshold was made for. A function must be given as `method`."""
        return cls(**SavedThreshold.read(Path(threshold)).settings_with(settings))

    @cached_property
    def signature(self) -> str:
        """Names everything that the scores depend on. A saved threshold must bear the same."""
        method = methods.identity(self._score, self._task) + ["faded"] * self._has_thin_classes()
        memory = self._memory and self._memory.fingerprint
        parts = [method, self._chosen.encoder.identity, sorted(self._sentences), memory]
        return f"{methods.name_of(self._score)}-{self._task}-{digest(parts)[:12]}"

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
            resume: A folder to keep the vectors in, so that a second run embeds only what is new.
            sentences: Give a row for each sentence of a caption.
        """
        saved = SavedThreshold.read(Path(threshold)) if threshold else None
        scorer = self._as_for(saved)
        is_trimmed = bool(saved and saved.is_for_sentences) and not sentences
        signature = scorer.signature + BY_SENTENCE * (sentences or is_trimmed)
        guarantee = load_threshold(Path(threshold), signature) if threshold else None
        layout = self._layout(images, image_column, prediction_column)
        references = encoded(references, self._encoding)
        if references is not None and (sentences or is_trimmed):
            raise ValueError("references judge whole captions: give sentences a `loss` column")
        table, truth = with_truth(self._read(source, layout), layout, references, beta)
        rows = sentence_table(table, layout) if sentences or is_trimmed else table
        scored = scorer._scored(rows, layout, truth, guarantee, resume)
        if is_trimmed:
            scored = beside_own_columns(table, trimmed_captions(table, layout, scored))
        settings = _recorded(scorer._score, **self._given)
        scored = scored.assign(scorer=signature, scorer_settings=settings)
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
        layout = self._layout(images, image_column, prediction_column)
        return self._one_batch(self._read(source, layout), layout).items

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
        layout = self._layout(images, image_column, prediction_column)
        table = self._read(source, layout)
        if not 1 <= row <= len(table.rows):
            raise ValueError(f"there is no row {row}: {table.name} has {len(table.rows)}")
        one = self._one_batch(replace(table, rows=[table.rows[row - 1]]), layout)
        if not methods.is_shipped(self._score):
            return {"score": float(self._columns(one, False)["score"].iloc[0])}
        return reasons.explanation(self._score.explain(one.items, in_full=True), one, self._memory)

    def _as_for(self, saved: SavedThreshold | None) -> "Scorer":
        """With no method named, a threshold is applied with the one that it was made for."""
        if saved and saved.method and self._default not in (None, saved.method):
            return self._again(method=saved.method)
        return self

    def _scored(
        self,
        table: UserTable,
        layout: Layout,
        truth: dict[str, Any],
        guarantee: Guarantee | None,
        resume: str | Path | None,
    ) -> pd.DataFrame:
        is_judged = bool(truth) or table.has("loss")
        with self._batcher(table, layout, resume) as batcher:
            found = [self._columns(batch, is_judged) for batch in batcher.batches()]
        return scored_table(batcher, truth, found, guarantee)

    def _fitting(self, score: AnyScore) -> AnyScore:
        """`score`, if it suits the task and the memory."""
        if isinstance(score, Consensus | Grounded) and self._task != "captioning":
            raise ValueError(
                f"the {score.kind} score is only for captions: for {self._task}, take `fused`"
            )
        if isinstance(score, Grounded) and not self._chosen.exists:
            return replace(score, memory=None)
        if isinstance(score, Consensus) and not self._chosen.has_words:
            raise ValueError(NEEDS_WORDS)
        if isinstance(score, Fused) and self._classes and not self._chosen.exists:
            return Contrastive(USUAL_TEMPERATURE)  # which it equals, with no labelled images
        return score

    def _read(self, source: Any, layout: Layout) -> UserTable:
        return read_user_table(encoded(source, self._encoding), layout.columns[1])

    def _layout(self, images: str | Path | None, image: str | None, text: str | None) -> Layout:
        return Layout(Path(images) if images else None, image, text, self._task, self._classes)

    @contextmanager
    def _batcher(self, table: UserTable, layout: Layout, folder: Any = None) -> Iterator[Batcher]:
        self.signature  # noqa: B018 - a memory that does not fit is refused before any work
        with TemporaryDirectory() as scratch:
            spec = self._chosen.encoder
            embedder = Embedder(spec, lambda: self._encoder, Path(folder or scratch))
            things = cache(partial(self._thing_vectors, embedder))
            whole = isinstance(self._score, Grounded)  # which reads long texts by sentence
            yield Batcher(table, layout, embedder, spec.name, self._class_vectors, things, whole)

    def _thing_vectors(self, embedder: Embedder) -> Vectors:
        stored = snapshot_things(self._chosen.encoder)
        return embedder.texts(thing_prompts()).vectors["vector"] if stored is None else stored

    def _one_batch(self, table: UserTable, layout: Layout) -> Batch:
        with self._batcher(table, layout, self._scratch.name) as batcher:
            batches = list(batcher.batches(len(table.rows)))
        if not batches:
            raise ValueError(f"no row of {table.name} can be scored; {batcher.problem(0)}")
        if len(batches) > 1:
            raise ValueError("the rows have different numbers of alternatives: give those of one")
        return replace(batches[0], items=batches[0].items.with_memory(self._chosen.for_scores))

    def _columns(self, batch: Batch, with_plain_scores: bool) -> pd.DataFrame:
        asked: list[NamedMemory] = []

        def memory() -> Memory:
            asked.append(self._chosen.named)
            return asked[0].memory

        items, score = batch.items.with_memory(memory), self._score
        found: dict[str, Any] = {"image_digest": batch.digests}
        if methods.is_shipped(score):
            found |= reasons.columns(score.explain(items), batch).to_dict("list")
        else:
            name = methods.name_of(score)
            found["score"] = checked_scores(name, score(items), len(items), "this batch")
        if asked:
            found["in_memory"] = asked[0].holds(batch)
        if with_plain_scores:
            found["plain_cosine"] = Papsp()(items)
            found |= {} if self._task == "captioning" else {"plain_softmax": Contrastive()(items)}
        return pd.DataFrame(found, batch.rows)

    def _has_thin_classes(self) -> bool:
        """Whether the class term fades for any class. A memory of other classes is an error."""
        if not (isinstance(self._score, Fused) and self._classes and self._chosen.own):
            return False
        if not self._chosen.own.has_images or (prompts := self._class_vectors) is None:
            return False
        if not len(counts := class_model(self._chosen.own, prompts).counts):
            raise ValueError(
                f"the memory has images, but none under a sentence such as {self._sentences[0]!r}: "
                "give it the same classes and --prompt as here"
            )
        return bool(counts.min() < ENOUGH_IMAGES)

    @cached_property
    def _memory(self) -> NamedMemory | None:
        """The memory, if the score can use one."""
        if not isinstance(score := self._score, Score):
            return self._chosen.named if self._chosen.exists else None
        if settings_of(score).get("memory") is None:
            return None
        memory = self._chosen.named.memory
        if k := settings_of(score).get("k"):
            side = settings_of(score)["search"] or memory.usual_search(self._task)
            check_k(k, memory.image_count if side == "image" and memory.has_images else len(memory))
        return self._chosen.named

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        """For the vectors of `items`, which may yet ask for negatives."""
        return TemporaryDirectory()

    @cached_property
    def _encoder(self) -> "Encoder":
        from mapapsp_core.extract.models.encoders import load_encoder

        return load_encoder(self._chosen.encoder, self._device)

    @cached_property
    def _class_vectors(self) -> Vectors | None:
        if not self._sentences:
            return None
        return class_vectors(self._chosen.encoder, lambda: self._encoder, self._sentences)


def _recorded(score: AnyScore, classes: Any, **given: Any) -> str:
    """JSON of the arguments that make the same scorer again. A function is only named."""
    own = settings_of(score) if methods.is_shipped(score) else {}
    given |= {name: own.get(name) for name in ("k", "temperature", "search")}
    given["method" if methods.is_shipped(score) else "function"] = methods.name_of(score)
    if not isinstance(classes, list) or 0 < len(classes) <= _MOST_CLASSES_RECORDED:
        given["classes"] = classes
    return json.dumps({name: v for name, v in given.items() if v is not None}, default=str)
