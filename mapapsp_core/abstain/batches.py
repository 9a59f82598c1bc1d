"""From the rows of a user's table to batches of embedded `Items`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from mapapsp_core.abstain.embedding import Embedder
from mapapsp_core.abstain.files.table import UserTable
from mapapsp_core.abstain.items import Item, Layout
from mapapsp_core.method.items import Items, Sentences
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.vectors import Vectors, spans, unit
from mapapsp_core.method.words import split_sentences, things_in

_SCORED_AT_ONCE = 4096
TOO_LONG = "a text is longer than the encoder reads, so its end would go unchecked: shorten it"


@dataclass(frozen=True)
class Batch:
    """Rows that have the same number of candidates."""

    rows: list[int]
    items: Items
    sources: list[Item]
    digests: list[str]  # of the images' pixels
    texts: list[list[str]]  # each row's candidates, and any negatives that a score has asked for


@dataclass
class Batcher:
    """Embeds one table. `problems` gets the reason for each row that no batch holds."""

    table: UserTable
    layout: Layout
    embedder: Embedder
    encoder: str
    classes: Vectors | None  # which replace each row's own texts
    thing_vectors: Callable[[], Vectors]
    takes_long_texts: bool  # if the score reads them by sentence
    problems: dict[int, str] = field(default_factory=dict)

    def batches(self, size: int = _SCORED_AT_ONCE) -> Iterator[Batch]:
        """Every row that can be scored."""
        alike: dict[int, dict[int, Item]] = defaultdict(dict)
        for row, item in enumerate(self.layout.items(self.table)):
            if isinstance(item, str):
                self.problems[row] = item
            else:
                alike[len(item.texts)][row] = item
        for items in alike.values():
            pairs = list(items.items())
            some = (self._batch(dict(pairs[span])) for span in spans(len(pairs), size))
            yield from filter(None, some)

    def problem(self, row: int) -> str:
        """Why a row has no score, and where it is."""
        return f"{self.table.rows[row].place}: {self.problems[row]}"

    def _batch(self, items: dict[int, Item]) -> Batch | None:
        candidates = self._candidates(items) if self.classes is None else {}
        wanted = {row: item.image for row, item in items.items() if row not in self.problems}
        if not (images := self.embedder.images(wanted, self.problems)):
            return None
        rows = [row for row in items if row not in self.problems]
        sources = [items[row] for row in rows]
        texts = [self.layout.classes or item.texts for item in sources]
        found = Items(
            images.vectors["vector"],
            np.stack([candidates[row] for row in rows]) if self.classes is None else self.classes,
            np.array([item.chosen for item in sources]),
            self.encoder,
            self.layout.task,
            ids=[str(row + 1) for row in rows],
            sentences=[item.texts[0] for item in sources],
            columns=self._columns(rows),
            _source=_OwnSource(self, [item.texts[0] for item in sources], texts),
        )
        return Batch(rows, found, sources, [*images.rows["digest"]], texts)

    def _candidates(self, items: dict[int, Item]) -> dict[int, Vectors]:
        found = self.embedder.texts([text for item in items.values() for text in item.texts])
        is_cut = found.rows["truncated"].to_numpy().reshape(len(items), -1).any(axis=1)
        is_cut &= not self.takes_long_texts
        self.problems |= {row: TOO_LONG for row, cut in zip(items, is_cut, strict=True) if cut}
        return dict(zip(items, np.split(found.vectors["vector"], len(items)), strict=True))

    def _sentences(self, captions: list[str]) -> Sentences:
        each = [*map(split_sentences, captions)]
        texts = [*chain(*each)]
        return Sentences(
            np.repeat(np.arange(len(each)), [*map(len, each)]),
            self._read_whole(texts),
            [*map(things_in, texts)],
            np.array([len(text.split()) for text in texts]),
        )

    def _read_whole(self, texts: list[str]) -> Vectors:
        """A sentence that is too long for the encoder gets the mean of its halves' vectors."""
        found = self.embedder.texts(texts)
        vectors, cut = found.vectors["vector"], np.flatnonzero(found.rows["truncated"])
        if len(cut):
            halves = self._read_whole([half for n in cut for half in _halves(texts[n])])
            vectors[cut] = unit(halves[::2] + halves[1::2], "the halves of a sentence")
        return vectors

    def _columns(self, rows: list[int]) -> pd.DataFrame:
        places, table = self.layout.other_columns(self.table), self.table
        cells = [[table.rows[row].cells[place] for place in places] for row in rows]
        return pd.DataFrame(cells, columns=[table.header[p] for p in places]).apply(_as_numbers)

    def _with_negatives(
        self, texts: list[list[str]], rule: str, count: int | None = None
    ) -> Vectors:
        from mapapsp_core.extract.negatives import hard_negatives

        if self.layout.task != "captioning":
            raise ValueError("only captions have negatives")
        captions = [own[0] for own in texts]
        made = hard_negatives(captions, count or 3, rule=rule)
        texts[:] = [[caption, *own] for caption, own in zip(captions, made, strict=True)]
        vectors = self.embedder.texts([*chain(*texts)]).vectors["vector"]
        return vectors.reshape(len(texts), -1, vectors.shape[1])


@dataclass
class _OwnSource:
    """The `Source` of one batch. The scorer gives its memory."""

    batcher: Batcher
    answers: list[str]
    texts: list[list[str]]

    def memory(self, choice: Any) -> Memory:
        raise ValueError(f"these items have no memory {choice!r}")

    def candidates(self, kind: str, count: int | None) -> Vectors:
        return self.batcher._with_negatives(self.texts, kind, count)

    def sentences(self) -> Sentences:
        return self._read

    def thing_vectors(self) -> Vectors:
        return self.batcher.thing_vectors()

    def consensus_term(self, choice: Any) -> Any:
        return None

    @cached_property
    def _read(self) -> Sentences:
        return self.batcher._sentences(self.answers)


def _halves(text: str) -> tuple[str, str]:
    """Cut at a space, if there is one shortly before the middle."""
    middle = len(text) // 2
    at = max(text.rfind(" ", middle // 2, middle + 1), 0) or middle
    return text[:at], text[at:].lstrip()


def _as_numbers(column: pd.Series) -> pd.Series:
    """A CSV file's cells are all text."""
    try:
        return pd.to_numeric(column)
    except (ValueError, TypeError):
        return column
