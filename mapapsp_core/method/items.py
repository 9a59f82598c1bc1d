"""What a score sees: embedded images and answers, and nothing that says which are right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.method.words import things_in

if TYPE_CHECKING:
    import pandas as pd


def _given_memory(memory: Any) -> Memory:
    if not isinstance(memory, Memory):
        raise ValueError(f"{memory!r} names a benchmark's memory: pass a `Memory` for other items")
    return memory


def _no_other_negatives(kind: str, count: int | None = None) -> Vectors:
    raise ValueError(f"a contrast needs at least one negative, and these items have no {kind!r}")


def _not_read() -> Any:
    raise ValueError("only the captions of a benchmark or a `Scorer` are read by sentence")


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
        memory: Gives a `Memory` by its name or folder, as in `items.memory("in_domain")`.
        candidates_with: Gives captions' candidates with another kind and number of negatives.
        ids: A text that names each item. For your own file, it is the row's number, from 1. A
            labelled image's name may hold its class, so there it is a digest of the name.
        sentences: The answers' words. A benchmark has them for classes and for our own models'
            captions, and for the rest once `data` names the folder of data sets.
        by_sentence: Gives the captions' `Sentences`. A caption's own vector is of its first 64
            tokens, and these cover all of it.
        thing_vectors: Gives a vector for each noun in `things.txt`, in alphabetical order.
        columns: For your own file, its other columns, less the truth.
        from_benchmark: For a rival or control that is no score a user could apply: calls a
            function with the whole benchmark. None for your own files.
    """

    images: Vectors
    candidates: Vectors
    chosen: NDArray[np.intp]
    encoder: str
    task: str = "captioning"
    memory: Callable[[Any], Memory] = field(default=_given_memory, kw_only=True)
    candidates_with: Callable[[str, int | None], Vectors] = field(
        default=_no_other_negatives, kw_only=True
    )
    ids: Sequence[str] | None = field(default=None, kw_only=True)
    columns: "pd.DataFrame | None" = field(default=None, kw_only=True)
    sentences: Sequence[str] | None = field(default=None, kw_only=True)
    by_sentence: Callable[[], Sentences] = field(default=_not_read, kw_only=True)
    thing_vectors: Callable[[], Vectors] = field(default=_not_read, kw_only=True)
    from_benchmark: Callable[[Any], NDArray[Any]] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.chosen)

    def __repr__(self) -> str:
        return f"Items({len(self):,} {self.task} answers, embedded by {self.encoder})"

    def with_memory(self, memory: Memory | Callable[[], Memory]) -> "Items":
        """The same items, for which every name gives this memory, or what this function returns."""

        def find(choice: Any) -> Memory:
            if isinstance(choice, Memory):
                return choice
            return memory if isinstance(memory, Memory) else memory()

        return replace(self, memory=find, from_benchmark=None)

    @property
    def texts(self) -> Vectors:
        """The answers' own vectors, (n, d)."""
        if self.candidates.ndim == 2:
            return self.candidates[self.chosen]
        return self.candidates[np.arange(len(self)), self.chosen]

    @property
    def nouns(self) -> list[list[str]]:
        """The things that each answer names, once each and in alphabetical order."""
        if self.sentences is not None:
            return [*map(things_in, self.sentences)]
        sentences, named = self.by_sentence(), [set[str]() for _ in range(len(self))]
        for item, nouns in zip(sentences.item, sentences.nouns, strict=True):
            named[item].update(nouns)
        return [*map(sorted, named)]
