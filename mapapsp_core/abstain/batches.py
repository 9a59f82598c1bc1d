"""From the rows of a user's table to batches of embedded `Items`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.abstain.files.table import UserTable
from mapapsp_core.abstain.items import Item, Layout
from mapapsp_core.abstain.memories import ChosenMemory
from mapapsp_core.data.images import ImageSource
from mapapsp_core.extract.checker import claim_cosines
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.extract.reading import Claim, read_claims, things_in
from mapapsp_core.method.items import Items, Sentences
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.vectors import Vectors, spans, unit
from mapapsp_core.method.words import split_sentences
from mapapsp_core.store.manifests import load_profile

_SCORED_AT_ONCE = 4096
TOO_LONG = "a text is longer than the encoder reads, so its end would go unchecked: shorten it"


@dataclass
class OwnSource:
    """Fetches what a score asks for beyond one batch's vectors."""

    embedder: Embedder
    chosen: ChosenMemory
    answers: list[str]  # with their line breaks
    texts: list[list[str]]  # each row's candidates, and any negatives that a score has asked for
    is_captioning: bool
    images: list[ImageSource]
    digests: list[str]  # of their pixels
    resumes: bool  # whether the embedder's cache outlasts a run that is stopped
    gave_memory: bool = False
    _sentences: Sentences | None = None

    def memory(self, choice: Any) -> Memory:
        """The scorer's, unless the score brings its own."""
        if isinstance(choice, Memory) and not self.chosen.is_meant_by(choice):
            return choice
        self.chosen.check(choice)
        self.gave_memory = True
        return self.chosen.memory

    def candidates(self, kind: str, count: int | None) -> Vectors:
        """Each caption and its negatives by the rule `kind`."""
        if not self.is_captioning:
            raise ValueError("only captions have negatives")
        made = _negatives(tuple(self.answers), count or 3, kind)
        self.texts = [[caption, *own] for caption, own in zip(self.answers, made, strict=True)]
        vectors = self.embedder.texts([*chain(*self.texts)]).vectors["vector"]
        return vectors.reshape(len(made), -1, vectors.shape[1])

    def sentences(self) -> Sentences:
        """Those of every answer."""
        if self._sentences is None:
            item, texts, claims = self._read
            words = np.array([len(text.split()) for text in texts])
            self._sentences = Sentences(item, self._whole(texts), [*map(things_in, claims)], words)
        return self._sentences

    def claims(self) -> pd.DataFrame:
        """Each one is looked for in its image, which is embedded once for all of its rows."""
        item, _, each = self._read
        claims, sentence = [*chain(*each)], np.repeat(np.arange(len(each)), [*map(len, each)])
        _, first, which = np.unique(self.digests, return_index=True, return_inverse=True)
        sample, of = load_profile("sample"), first[which][item[sentence]]
        with TemporaryDirectory() as scratch:
            kept = None if self.resumes else Path(scratch)
            checker = sample.encoder(sample.checker)
            found = claim_cosines(self.embedder, checker, claims, self.images, [*of], kept)
        rows = pd.DataFrame(claims, columns=Claim._fields).join(found)
        return rows.assign(item=item[sentence], sentence=sentence)

    def consensus_term(self, choice: Any) -> None:
        """None is stored, since a user's memory has its words."""

    @cached_property
    def _read(self) -> tuple[NDArray[np.intp], list[str], list[list[Claim]]]:
        """Each sentence's answer, text and claims."""
        each = [*map(split_sentences, self.answers)]
        texts, item = [*chain(*each)], np.repeat(np.arange(len(each)), [*map(len, each)])
        return item, texts, read_claims(texts)

    def _whole(self, texts: list[str]) -> Vectors:
        """A sentence that is too long for the encoder gets the mean of its halves' vectors."""
        found = self.embedder.texts(texts)
        vectors, cut = found.vectors["vector"], np.flatnonzero(found.rows["truncated"])
        if len(cut):
            halves = self._whole([half for n in cut for half in _halves(texts[n])])
            vectors[cut] = unit(halves[::2] + halves[1::2], "the halves of a sentence")
        return vectors


@dataclass(frozen=True)
class Batch:
    """Some embedded `rows` of a table, which have the same number of candidates."""

    rows: list[int]
    items: Items
    source: OwnSource


@dataclass
class EmbeddedTable:
    """Embeds a table a batch at a time. `problems` gets the reason for each row that none holds."""

    table: UserTable
    layout: Layout
    embedder: Embedder
    memory: ChosenMemory
    classes: Vectors | None  # which replace each row's own texts
    takes_long_texts: bool  # if the score reads them by sentence
    resumes: bool = False
    problems: dict[int, str] = field(default_factory=dict)

    def batches(self, size: int = _SCORED_AT_ONCE) -> Iterator[Batch]:
        """Every row that can be scored."""
        alike: dict[int, list[tuple[int, Item]]] = defaultdict(list)
        for row, item in enumerate(self.layout.items(self.table)):
            if isinstance(item, str):
                self.problems[row] = item
            else:
                alike[len(item.texts)].append((row, item))
        for rows in alike.values():
            some = (self._batch(dict(rows[span])) for span in spans(len(rows), size))
            yield from filter(None, some)

    def problem(self, row: int) -> str:
        """Why a row has no score, and where it is."""
        return f"{self.table.rows[row].place}: {self.problems[row]}"

    def _batch(self, items: dict[int, Item]) -> Batch | None:
        candidates = self._candidates(items) if self.classes is None else {}
        rows = [row for row in items if row not in self.problems]
        images, unreadable = self.embedder.images([items[row].image for row in rows])
        self.problems |= {rows[n]: f"unreadable image: {why}" for n, why in unreadable.items()}
        if not images:
            return None
        rows = [row for row in rows if row not in self.problems]
        answers, task = [items[row].texts[0] for row in rows], self.layout.task
        texts = [self.layout.classes or items[row].texts for row in rows]
        source = OwnSource(
            *(self.embedder, self.memory, [items[row].written for row in rows], texts),
            is_captioning=task == "captioning",
            images=[items[row].image for row in rows],
            digests=[*images.rows["digest"]],
            resumes=self.resumes,
        )
        found = Items(
            images.vectors["vector"],
            np.stack([candidates[row] for row in rows]) if self.classes is None else self.classes,
            np.array([items[row].chosen for row in rows]),
            self.embedder.spec.name,
            task,
            ids=[str(row + 1) for row in rows],
            sentences=answers,
            columns=self._columns(rows),
            _source=source,
        )
        return Batch(rows, found, source)

    def _candidates(self, items: dict[int, Item]) -> dict[int, Vectors]:
        found = self.embedder.texts([text for item in items.values() for text in item.texts])
        is_cut = found.rows["truncated"].to_numpy().reshape(len(items), -1).any(axis=1)
        is_cut &= not self.takes_long_texts
        self.problems |= {row: TOO_LONG for row, cut in zip(items, is_cut, strict=True) if cut}
        return dict(zip(items, np.split(found.vectors["vector"], len(items)), strict=True))

    def _columns(self, rows: list[int]) -> pd.DataFrame:
        places, table = self.layout.other_columns(self.table), self.table
        cells = [[table.rows[row].cells[place] for place in places] for row in rows]
        return pd.DataFrame(cells, columns=[table.header[p] for p in places]).apply(_as_numbers)


@lru_cache(maxsize=1)  # scores that are compared ask for the same ones
def _negatives(captions: tuple[str, ...], count: int, rule: str) -> list[list[str]]:
    from mapapsp_core.extract.negatives import hard_negatives

    return hard_negatives(captions, count, rule=rule)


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
