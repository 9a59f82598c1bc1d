"""A GenEval-style check (Ghosh et al., 2023): are the objects that the claim names there?"""

from collections.abc import Collection, Sequence
from typing import Any

from mapapsp_core.extract.baselines.tools import Answer, Tools
from mapapsp_core.extract.reading import parser

_PRESENT, _COUNTED = 0.3, 0.9  # GenEval's detection thresholds
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_PEOPLE = "man woman boy girl child kid baby people guy lady player skier surfer skateboarder"
# Everyday words for COCO's classes, and the names that some checkpoints give them.
_ALIASES = dict.fromkeys(_PEOPLE.split(), "person") | {
    "aeroplane": "airplane",
    "ball": "sports ball",
    "bike": "bicycle",
    "diningtable": "dining table",
    "doughnut": "donut",
    "fridge": "refrigerator",
    "jet": "airplane",
    "kitten": "cat",
    "motorbike": "motorcycle",
    "phone": "cell phone",
    "plane": "airplane",
    "pottedplant": "potted plant",
    "puppy": "dog",
    "racket": "tennis racket",
    "racquet": "tennis racket",
    "sofa": "couch",
    "table": "dining table",
    "television": "tv",
    "tvmonitor": "tv",
}


def geneval(claims: Sequence[Answer], tools: Tools) -> list[float]:
    """1 if each named object is detected, in the stated number if there is one; else 0.

    A claim that names none of the detector's classes passes. Colours and positions go unchecked.
    """
    classes = {_usual(name) for name in tools["detector"].names.values()}

    def holds(claim: Answer, name: str, count: int | None) -> bool:
        found = [*map(_usual, tools.objects(claim, _COUNTED if count else _PRESENT))]
        return found.count(name) == count if count else name in found

    return [
        float(all(holds(claim, *need) for need in requirements(claim.text, classes)))
        for claim in claims
    ]


def requirements(text: str, classes: Collection[str]) -> list[tuple[str, int | None]]:
    """The classes that `text` names, each with the number that it gives, if any."""
    found = []
    for token in parser()(text.lower()):
        if token.pos_ in ("NOUN", "PROPN") and token.dep_ not in ("compound", "amod"):
            with_modifier = f"{token.doc[max(token.i - 1, 0)].text} {token.lemma_}"
            names = (_usual(word) for word in (with_modifier, token.lemma_, token.text))
            if name := next((name for name in names if name in classes), None):
                found.append((name, _count(token)))
    named = [name for name, _ in found]
    # In "two men and a boy", neither phrase counts all the people.
    return [*dict.fromkeys((n, count if named.count(n) == 1 else None) for n, count in found)]


def _usual(name: str) -> str:
    return _ALIASES.get(name, name)


def _count(noun: Any) -> int | None:
    return next((_NUMBERS[c.text] for c in noun.children if c.text in _NUMBERS), None)
