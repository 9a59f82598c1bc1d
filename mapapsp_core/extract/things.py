"""Draw up, from WordNet alone, the nouns that name no thing, so that a user needs no WordNet."""

from typing import Any

from mapapsp_core.extract.lexicon import ancestors, uses_of, wordnet

_LEAST_SHARE = 0.15  # of a noun's uses that mean a thing
_ALIVE_OR_FOOD = {
    *("animal.n.01", "food.n.01", "food.n.02", "person.n.01", "people.n.01"),
    *("plant.n.02", "plant_part.n.01"),
}
_LIFELESS = {
    *("artifact.n.01", "sign.n.02", "coin.n.01", "sense_organ.n.01"),
    *("natural_object.n.01", "geological_formation.n.01", "body_of_water.n.01"),
}
# A room, a road, a surface or a depiction, and not a thing in one part of the picture.
_SETTINGS = {
    *("area.n.05", "way.n.06", "facility.n.01", "surface.n.01", "location.n.01"),
    *("representation.n.02", "opening.n.10"),
}
_HEADER = """\
# A single word names no visible thing. Every other noun is checked.
# A pair of words names one thing, though its first word is an adjective or its last is listed.
# `mapapsp data nouns` writes this file from WordNet 3.0 (copyright 2006, Princeton University).
"""


def list_of_nouns() -> str:
    """The text of `nouns.txt`."""
    names = sorted(name for name in wordnet().all_lemma_names("n") if name.isascii())
    others = {name for name in names if name.isalpha() and not is_thing(name)}
    # A tagger may take a common adjective or adverb for a noun.
    common = {n for pos in "ar" for n in wordnet().all_lemma_names(pos) if _is_used(n, pos)}
    others |= {name for name in common - {*names} if name.isalpha()}
    pairs = [
        " ".join(words)
        for words in (name.split("_") for name in names)
        if len(words) == 2 and all(map(str.isalpha, words))
        if (words[1] in others or wordnet().lemmas(words[0], "a")) and is_thing("_".join(words))
    ]
    return _HEADER + "".join(f"{line}\n" for line in [*sorted(others), *pairs])


def is_thing(noun: str) -> bool:
    """Whether enough of its uses in WordNet's corpus mean something that can be pointed at."""
    uses = [(1 + uses_of(one), _is_thing(one.synset())) for one in wordnet().lemmas(noun, "n")]
    return sum(n for n, thing in uses if thing) >= _LEAST_SHARE * sum(n for n, _ in uses)


def _is_used(word: str, part_of_speech: str) -> bool:
    return any(map(uses_of, wordnet().lemmas(word, part_of_speech)))


def _is_thing(sense: Any) -> bool:
    above = ancestors(sense)
    is_kind = not sense.instance_hypernyms()  # and not one person or place
    return is_kind and bool(above & _ALIVE_OR_FOOD or (above & _LIFELESS and not above & _SETTINGS))
