"""Our own score for captions: do the captions that fit the image use the answer's words?

It is the consensus caption of Devlin et al. (arXiv:1505.04467), used to abstain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, as_votes, voters
from mapapsp_core.method.naming import MemoryChoice, Score
from mapapsp_core.method.scores import Floats, cosines
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.vectors import Vectors

RECIPE = 1  # raise this with any change below, so that saved thresholds and terms are refused
NEEDS_WORDS = (
    "the consensus score needs a memory's words, and the snapshot or a bare `Memory` has only "
    "vectors: run `mapapsp memory build` on your captions, and give its folder as the memory"
)

# All constants were chosen on the sample's validation part, with SigLIP B/16.
_VOTERS, _NEAREST, _TEMPERATURE = 50, 15, 0.02
_WEIGHT, _USUAL_AGREEMENT, _USUAL_FIT = 0.5, 0.37, 0.10
_COVERS = 0.05, 0.09  # the fit at which the memory starts to count, and counts in full
_SAMPLE = 30_000  # captions, at most, that say how rare an n-gram is


@dataclass(frozen=True)
class Consensus(Score):
    """The cosine of the image and its caption, plus the caption's agreement with the memory.

    Attributes:
        memory: A name such as `in_domain`, or a folder.
    """

    kind = "consensus"
    title = "Consensus"
    memory: MemoryChoice = "in_domain"

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        memory = items.memory(self.memory)
        if memory.folder or (term := items.consensus_term(self.memory)) is None:
            if items.sentences is None:
                raise ValueError("the consensus score needs the items' `sentences`")
            term = _wording(memory).term(items.images, items.sentences)
        direct = cosines(items.images, items.texts[:, None])
        parts = {"cosine": direct, "memory_term": term[:, None]}
        found = of_candidates(items, direct[:, 0] + term, direct, in_full, **parts)
        near = [of_neighbours(*_voters(memory, items.images))] if in_full else []
        return pd.concat([found, *near])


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

    def term(self, images: Vectors, sentences: Sequence[str]) -> Floats:
        """What the memory adds to each of n cosines. It is 0 if no caption fits the image."""
        found, weights = _voters(self._memory, images)
        entries, votes = as_votes(found.rows, weights)
        own, theirs = self._count(sentences), self._count(self._captions(entries))
        shared = [w(own).multiply(votes @ w(theirs)).sum(axis=1).A1 for w in self._weighings]
        fit = found.similarities[:, :_NEAREST].mean(axis=1, dtype=np.float64)
        evidence = np.sqrt(shared).mean(axis=0) - _USUAL_AGREEMENT - (fit - _USUAL_FIT)
        return np.asarray(_WEIGHT * np.interp(fit, _COVERS, (0, 1)) * evidence)

    def blind_term(self, sentences: Sequence[str]) -> Floats:
        """A control that ignores the image: the agreement with all of the memory's captions."""
        own = self._count(sentences)
        shared = [w(own) @ w(self._sample).mean(axis=0).A1 for w in self._weighings]
        return np.asarray(_WEIGHT * np.sqrt(shared).mean(axis=0))


@lru_cache(maxsize=1)
def _wording(memory: Memory) -> Wording:
    """Kept, because a scorer asks again for each batch."""
    if memory.folder is None:
        raise ValueError(NEEDS_WORDS)
    return Wording(memory, memory.folder.captions)


def _voters(memory: Memory, images: Vectors) -> tuple[Neighbours, Floats]:
    return voters(memory, images, memory.encoder, _VOTERS, _TEMPERATURE)
