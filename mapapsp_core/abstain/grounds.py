"""Say which sentence and which things of a caption the grounded score doubts."""

from typing import Any

import numpy as np

from mapapsp_core.method.grounded import Grounded, Grounds
from mapapsp_core.method.items import Items
from mapapsp_core.method.words import split_sentences

_DOUBTFUL = 0.75  # a thing with a lower chance is named


def grounds_of(
    score: Grounded, found: Grounds, items: Items
) -> list[dict[str, list[dict[str, Any]]]]:
    """For each caption, its `sentences` in order, and its `things` from the least supported."""
    numbers = iter(zip(score.sentence_scores(found), found.cosines, strict=True))
    return [
        {
            "sentences": [
                {"text": text, "score": float(own), "cosine": float(cosine)}
                for text, (own, cosine) in zip(split_sentences(caption), numbers, strict=False)
            ],
            "things": [
                {"text": name, "chance": float(np.exp(chances[name]))}
                for name in sorted(chances, key=chances.__getitem__)
            ],
        }
        for caption, chances in zip(items.sentences or [], found.chances, strict=True)
    ]


def doubts(grounds: dict[str, list[dict[str, Any]]]) -> dict[str, str]:
    """The columns that the grounded score adds to a row."""
    sentences, things = grounds["sentences"], grounds["things"]
    place = int(np.argmin([sentence["score"] for sentence in sentences]))
    reason = f"cosine {sentences[place]['cosine']:z.3f}"
    if len(sentences) > 1:
        reason = f"sentence {place + 1} of {len(sentences)} is least supported, with {reason}"
    least = "".join(f"; '{thing['text']}' has chance {thing['chance']:.2f}" for thing in things[:3])
    return {
        "reason": reason + (least or "; it names no thing that can be checked"),
        "weakest_sentence": sentences[place]["text"],
        "doubtful": ", ".join(thing["text"] for thing in things if thing["chance"] < _DOUBTFUL),
    }
