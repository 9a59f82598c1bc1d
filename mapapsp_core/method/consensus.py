"""Our own score for captions: do the captions that fit the image use the answer's words?

It is the consensus caption of Devlin et al. (arXiv:1505.04467), used to abstain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.constants import Constants, Tunable, ramp, shipped
from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, as_votes, voters
from mapapsp_core.method.naming import MemoryChoice
from mapapsp_core.method.scores import Floats, cosines
from mapapsp_core.method.search import CannotAnswerError, Neighbours
from mapapsp_core.method.search_cache import SearchCache
from mapapsp_core.method.vectors import Vectors

RECIPE = 1  # raise this with any change below or to its constants: the store holds its terms
NEEDS_WORDS = (
    "the consensus score needs a memory's words, and the snapshot or a bare `Memory` has only "
    "vectors: run `mapapsp memory build` on your captions, and give its folder as the memory"
)

_SHIPPED = shipped()["consensus"]["captioning"]
_SAMPLE = 30_000  # captions, at most, that say how rare an n-gram is


@dataclass(frozen=True)
class Consensus(Tunable):
    """The cosine of the image and its caption, plus the caption's agreement with the memory.

    Attributes:
        memory: A name such as `in_domain`, or a folder.
    """

    kind = "consensus"
    title = "Consensus"
    also_tuned_with: ClassVar = {"captioning": ("out_of_domain", "related")}
    memory: MemoryChoice = "in_domain"

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        memory, c = items.memory(self.memory), self.constants_for("captioning")
        if memory.folder or (term := items.consensus_term(self.memory)) is None:
            if items.sentences is None:
                raise ValueError("the consensus score needs the items' `sentences`")
            term = _wording(memory).term(items.images, items.sentences, c)
        elif self.constants:
            raise CannotAnswerError(f"the store's terms have the shipped constants: {NEEDS_WORDS}")
        direct = cosines(items.images, items.texts[:, None])
        parts = {"cosine": direct, "memory_term": term[:, None]}
        found = of_candidates(items, direct[:, 0] + term, direct, in_full, **parts)
        near = [of_neighbours(*_voters(memory, items.images, c))] if in_full else []
        return pd.concat([found, *near])


class WordedMemory(Memory):
    """Caption vectors with their text, in RAM."""

    def __init__(self, texts: Vectors, captions: Sequence[str], encoder: str) -> None:
        super().__init__(texts, encoder=encoder, cache=SearchCache())
        self.captions = np.array(captions, object)


class Wording:
    """A memory with its words. `captions` gives the text of some of its entries."""

    def __init__(self, memory: Memory, captions: Callable[[NDArray[np.intp]], Sequence[str]]):
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

        self._memory, self._captions = memory, captions
        # Hashed, so that an n-gram which the memory lacks still counts against a sentence.
        how = {"ngram_range": (1, 3), "token_pattern": r"\w+", "alternate_sign": False}
        self._count = HashingVectorizer(**how).transform
        self._sample = self._count(captions(np.arange(0, len(memory), 1 + len(memory) // _SAMPLE)))
        self._weighings = [lambda counts: counts, TfidfTransformer().fit(self._sample).transform]

    def term(self, images: Vectors, sentences: Sequence[str], c: Constants = _SHIPPED) -> Floats:
        """What the memory adds to each of n cosines. It is 0 if no caption fits the image."""
        found, weights = _voters(self._memory, images, c)
        entries, votes = as_votes(found.rows, weights)
        own, theirs = self._count(sentences), self._count(self._captions(entries))
        shared = [w(own).multiply(votes @ w(theirs)).sum(axis=1).A1 for w in self._weighings]
        fit = found.similarities[:, : c["image_neighbours"]].mean(axis=1, dtype=np.float64)
        evidence = np.sqrt(shared).mean(axis=0) - fit - c["usual_evidence"]
        covered = ramp(fit, c["image_fit_from"], c["image_fit_span"])
        return np.asarray(c["weight"] * covered * evidence)

    def blind_term(self, sentences: Sequence[str]) -> Floats:
        """A control that ignores the image: the agreement with all of the memory's captions."""
        own = self._count(sentences)
        shared = [w(own) @ w(self._sample).mean(axis=0).A1 for w in self._weighings]
        return np.asarray(_SHIPPED["weight"] * np.sqrt(shared).mean(axis=0))


@lru_cache(maxsize=1)
def _wording(memory: Memory) -> Wording:
    """Kept, because a scorer asks again for each batch."""
    if isinstance(memory, WordedMemory):
        return Wording(memory, lambda rows: [*memory.captions[rows]])
    if memory.folder is None:
        raise ValueError(NEEDS_WORDS)
    return Wording(memory, memory.folder.captions)


def _voters(memory: Memory, images: Vectors, c: Constants) -> tuple[Neighbours, Floats]:
    return voters(memory, images, memory.encoder, c["voters"], c["vote_temperature"])
