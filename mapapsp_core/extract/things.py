"""Draw up the list of things that the grounded score checks, from captions and WordNet alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import inflect

from mapapsp_core.extract.lexicon import ancestors, wordnet
from mapapsp_core.extract.negatives import parser

_LEAST_USES, _LEAST_NOUN_SHARE, _SENSES = 8, 0.15, 2
_ALIVE_OR_FOOD = {
    *("animal.n.01", "food.n.01", "food.n.02", "person.n.01", "people.n.01"),
    *("plant.n.02", "plant_part.n.01"),
}
# Made by people, but a setting, a surface or a depiction, and not a thing in the picture.
_SETTINGS = {
    *("structure.n.01", "way.n.06", "facility.n.01", "surface.n.01", "location.n.01"),
    *("representation.n.02", "art.n.01", "decoration.n.01", "opening.n.10", "fabric.n.01"),
}
_HEADER = """\
# The things that the grounded score checks: a name, and then its other forms.
# `mapapsp data things` writes this file from WordNet 3.0 and the default memory's captions.
"""


def list_of_things(captions: Iterable[str]) -> str:
    """The text of `things.txt`: the captions' frequent nouns that WordNet files under things."""
    forms, plural = _frequent_nouns(captions), inflect.engine().plural_noun
    names = sorted(filter(is_thing, forms))
    taken, lines = set(names), []
    for name in names:
        others = sorted((forms[name] | {plural(name)}) - taken)
        taken.update(others)
        lines.append(",".join([name, *others]) + "\n")
    return _HEADER + "".join(lines)


def is_thing(noun: str) -> bool:
    """Whether one of its commonest senses is alive, edible or made, and its first no setting."""
    senses = [*map(ancestors, wordnet().synsets(noun.replace(" ", "_"), "n")[:_SENSES])]
    if not senses or senses[0] & _SETTINGS:
        return False
    return any(s & _ALIVE_OR_FOOD or ("artifact.n.01" in s and not s & _SETTINGS) for s in senses)


def _frequent_nouns(captions: Iterable[str]) -> dict[str, set[str]]:
    """The forms of each noun, and of each pair of words that WordNet knows as one."""
    uses: Counter[str] = Counter()
    as_noun: dict[str, Counter[str]] = defaultdict(Counter)
    for doc in parser().pipe(map(str.lower, captions), disable=["parser"]):
        for form, name in _readings(doc):
            uses[form] += 1
            as_noun[form].update([name] if name else [])
    forms = defaultdict(set)
    for form, names in as_noun.items():
        if names.total() >= _LEAST_NOUN_SHARE * uses[form]:
            forms[names.most_common(1)[0][0]].add(form)
    return {n: own for n, own in forms.items() if sum(uses[form] for form in own) >= _LEAST_USES}


def _readings(doc: Any) -> Iterable[tuple[str, str | None]]:
    """Each word and known pair, with its singular if it is used as a noun."""

    def singular(word: Any) -> str | None:
        return str(word.lemma_) if word.pos_ in ("NOUN", "PROPN") else None

    yield from ((word.text, singular(word)) for word in doc if word.is_alpha and len(word) > 1)
    for first, last in pairwise(doc):
        name = f"{first.text} {singular(last)}"
        if first.is_alpha and last.is_alpha and wordnet().lemmas(name.replace(" ", "_"), "n"):
            yield f"{first.text} {last.text}", name
