"""What a score sees: embedded images and answers, and nothing that says which are right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.vectors import Vectors

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sentences:
    """The s sentences of some captions, in order.

    Attributes:
        item: Shape (s,): the number of each one's caption.
        vectors: Shape (s, d).
        nouns: The things that each one names.
        words: Shape (s,): the length of each.
    """

    item: NDArray[np.intp]
    vectors: Vectors
    nouns: Sequence[Sequence[str]]
    words: NDArray[np.intp]


class Source(Protocol):
    """Fetches what only some scores ask for. A benchmark has one, and so has a `Scorer`."""

    def memory(self, choice: Any) -> Memory: ...
    def candidates(self, kind: str, count: int | None) -> Vectors: ...
    def sentences(self) -> Sentences: ...
    def claims(self) -> "pd.DataFrame": ...
    def consensus_term(self, choice: Any) -> NDArray[np.float64] | None: ...


@dataclass(frozen=True, repr=False)
class Items:
    """A predictor's answers for n images, each among c candidates. Vectors have length 1.

    Attributes:
        images: Shape (n, d).
        candidates: Shape (n, c, d), or (c, d) when all images share them, as class prompts do.
            A caption's other candidates are its hard negatives.
        chosen: Shape (n,): which candidate is the answer.
        encoder: The name of the encoder that made the vectors.
        task: `captioning`, `classification` or `matching`.
        ids: A text that names each item. For your own file, it is the row's number, from 1. A
            labelled image's name may hold its class, so there it is a digest of the name.
        sentences: The answers' words. A benchmark has them for classes and for our own models'
            captions, and for the rest once `data` names the folder of data sets.
        columns: For your own file, its other columns, less the truth.
    """

    images: Vectors
    candidates: Vectors
    chosen: NDArray[np.intp]
    encoder: str
    task: str = "captioning"
    ids: Sequence[str] | None = field(default=None, kw_only=True)
    columns: "pd.DataFrame | None" = field(default=None, kw_only=True)
    sentences: Sequence[str] | None = field(default=None, kw_only=True)
    _source: Source | None = field(default=None, kw_only=True)
    _only_memory: Memory | Callable[[], Memory] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.chosen)

    def __repr__(self) -> str:
        return f"Items({len(self):,} {self.task} answers, embedded by {self.encoder})"

    def memory(self, choice: Any) -> Memory:
        """A `Memory` by its name or folder, as in `items.memory("in_domain")`."""
        only = self._only_memory
        if isinstance(choice, Memory) and (only is not None or self._source is None):
            return choice  # a benchmark would check its encoder, and note it in the results
        if only is None:
            return self._fetch(f"the memory {choice!r}: pass a `Memory`").memory(choice)
        return only if isinstance(only, Memory) else only()

    def with_memory(self, memory: Memory | Callable[[], Memory]) -> "Items":
        """The same items, for which every name gives this memory, or what this function returns."""
        return replace(self, _only_memory=memory)

    def candidates_with(self, kind: str, count: int | None = None) -> Vectors:
        """Captions' candidates with another kind and number of negatives, (n, c, d)."""
        return self._fetch("negatives: give at least one negative").candidates(kind, count)

    def by_sentence(self) -> Sentences:
        """The captions' sentences. A caption's own vector is only of its first 64 tokens."""
        return self._fetch("sentences").sentences()

    def claims(self) -> "pd.DataFrame":
        """A row for each claim of each caption, and what SigLIP 2 sees of it.

        `item` and `sentence` number its caption, and its row of `by_sentence()`. Its `kind` is
        `thing`, `denial`, `colour` or `count`. It has a `thing`, that name as `written`, and a
        `value` such as "no", "green" or "four". Its `cosine` stands against its `rival`'s, and
        `window` numbers the part of the image that most shows the thing.
        """
        return self._fetch("claims").claims()

    def consensus_term(self, choice: Any) -> NDArray[np.float64] | None:
        """What a benchmark's store keeps in place of its memory's words."""
        is_own = self._source is None or self._only_memory is not None
        return None if is_own else self._fetch("words").consensus_term(choice)

    @property
    def texts(self) -> Vectors:
        """The answers' own vectors, (n, d)."""
        if self.candidates.ndim == 2:
            return self.candidates[self.chosen]
        return self.candidates[np.arange(len(self)), self.chosen]

    @property
    def nouns(self) -> list[list[str]]:
        """The things that each caption names, once each and in alphabetical order."""
        sentences, named = self.by_sentence(), [set[str]() for _ in range(len(self))]
        for item, nouns in zip(sentences.item, sentences.nouns, strict=True):
            named[item].update(nouns)
        return [*map(sorted, named)]

    def _fetch(self, what: str) -> Source:
        if self._source is None:
            raise ValueError(f"only the items of a benchmark or a `Scorer` can fetch {what}")
        return self._source
