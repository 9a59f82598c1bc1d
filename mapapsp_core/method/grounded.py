"""Our own score for false captions: is each thing that a caption names likely to be there?

The captions that fit an image say which things such images hold. Each named thing gets a chance
from them and from its own cosine with the image. The score is the log of the chance that all are
there, plus the cosine of the sentence that fits least, which also covers all other words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import log_expit, softmax

from mapapsp_core.method.explaining import of_candidates, of_neighbours
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, as_votes, voters
from mapapsp_core.method.naming import MemoryChoice, Score
from mapapsp_core.method.scores import Floats, cosines
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.words import things

RECIPE = 1  # raise this with any change below or to the things, so that thresholds are refused

# All constants were chosen on the sample's validation part, with SigLIP B/16.
SENTENCE_WEIGHT = 5.0
_VOTERS, _NEAREST, _TEMPERATURE = 100, 15, 0.02
# Logistic regressions for a thing's being there: with the memory, and from the image alone.
_SUPPORT, _COSINE, _FREQUENCY, _OFFSET = 0.62, 7.0, 0.39, 5.36
_COSINE_ALONE, _OFFSET_ALONE = 19.0, 0.62
_LEAST_SUPPORT, _LEAST_FREQUENCY = 1e-3, 1e-5
_COVERS = 0.03, 0.06  # the nearest captions' cosine at which they start to count, and count in full
_KNOWN = 2  # uses of a thing or its synonyms, from which the memory counts in full
_SAMPLE = 100_000  # captions, at most, that say how frequent a thing is


@dataclass(frozen=True)
class Grounded(Score):
    """Checks each sentence of a caption, and each thing that it names.

    Attributes:
        memory: A name such as `default` or `in_domain`, or a folder. With None, or with a memory
            that has no words, each thing is checked against the image alone.
        sentence_weight: Of the least sentence's cosine. The usual one is 5.
    """

    kind = "grounded"
    title = "Grounded"
    memory: MemoryChoice | None = "default"
    sentence_weight: float | None = None

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        """Also each `sentence`, scored as a caption of its own, and each `thing`'s `chance`."""
        sentences, named = items.by_sentence(), _incidence(items.nouns).tocoo()
        memory = None if self.memory is None else items.memory(self.memory)
        logs = log_expit(_log_odds(items, named.row, named.col, memory))
        names = np.array(things())[named.col]
        log_of = dict(zip(zip(named.row, names, strict=True), logs, strict=True))
        each = zip(sentences.item, sentences.nouns, strict=True)
        own = [sum(log_of[item, noun] for noun in nouns) for item, nouns in each]
        weight = SENTENCE_WEIGHT if self.sentence_weight is None else self.sentence_weight
        fits = cosines(items.images[sentences.item], sentences.vectors[:, None])[:, 0]
        least, total = least_of_each(fits, sentences.item), np.bincount(named.row, logs, len(items))
        parts = {"cosine": least[:, None], "things_term": total[:, None]}
        by_sentence = {"item": sentences.item, "score": weight * fits + own, "cosine": fits}
        by_thing = {"item": named.row, "text": names, "chance": np.exp(logs)}
        frames = [
            of_candidates(items, weight * least + total, least[:, None], in_full, **parts),
            pd.DataFrame(by_sentence).assign(role="sentence"),
            pd.DataFrame(by_thing).assign(role="thing").sort_values(["item", "chance"]),
        ]
        near = [of_neighbours(*_voters(memory, items))] if in_full and memory else []
        return pd.concat([*frames, *near])


def least_of_each(values: Floats, item: NDArray[np.intp]) -> Floats:
    """The least value of each item, in order."""
    return np.asarray(pd.Series(values).groupby(item).min())


def _log_odds(
    items: Items, item: NDArray[np.intp], thing: NDArray[np.intp], memory: Memory | None
) -> Floats:
    """That each `thing` is in the image of its `item`."""
    if not len(item):
        return np.zeros(0)
    vectors = items.thing_vectors()
    cosine = cosines(items.images[item], vectors[thing][:, None])[:, 0]
    alone = _COSINE_ALONE * cosine + _OFFSET_ALONE
    if memory is None or memory.nouns_at is None:
        return alone
    distinct, which = np.unique(thing, return_inverse=True)
    synonyms = softmax(cosines(vectors[distinct], vectors) / _TEMPERATURE, axis=1)
    found, weights = _voters(memory, items)
    entries, votes = as_votes(found.rows, weights)
    support = (votes @ _incidence(memory.nouns_at(entries)) @ synonyms.T)[item, which]
    counts, sampled = _counts(memory)
    uses = (synonyms @ counts)[which]
    informed = _SUPPORT * np.log(support + _LEAST_SUPPORT) + _COSINE * cosine + _OFFSET
    informed += _FREQUENCY * np.log(uses / sampled + _LEAST_FREQUENCY)
    covered = np.interp(found.similarities[:, :_NEAREST].mean(axis=1), _COVERS, (0, 1))
    trust = covered[item] * np.minimum(uses / _KNOWN, 1)
    return np.asarray(trust * informed + (1 - trust) * alone)


def _voters(memory: Memory, items: Items) -> tuple[Neighbours, Floats]:
    return voters(memory, items.images, items.encoder, _VOTERS, _TEMPERATURE)


@lru_cache(maxsize=4)
def _counts(memory: Any) -> tuple[Floats, int]:
    """How many of some of a memory's captions name each thing, and how many those are."""
    rows = np.arange(0, len(memory), 1 + len(memory) // _SAMPLE)
    return np.asarray(_incidence(memory.nouns_at(rows)).sum(axis=0)).ravel(), len(rows)


def _incidence(nouns: Sequence[Sequence[str]]) -> Any:
    """A sparse row for each list of nouns, with a 1 in the column of each."""
    number = {name: column for column, name in enumerate(things())}
    columns = [number[noun] for own in nouns for noun in own]
    starts = np.cumsum([0, *map(len, nouns)])
    return csr_matrix((np.ones(len(columns)), columns, starts), (len(nouns), len(number)))

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
COUNTS = ("one", "two", "three", "four", "five", "six")
