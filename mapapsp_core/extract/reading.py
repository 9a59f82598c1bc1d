"""Read what a sentence claims: that a thing is there, is not there, has a colour or a count."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from mapapsp_core.method.grounded import COLOURS, COUNTS
from mapapsp_core.method.words import listed_nouns

_SAME = {"grey": "gray", **{str(number): word for number, word in enumerate(COUNTS, 1)}}
_DENYING = {"no", "neither", "nor", "not", "n't", "never", "without"}
_TO_HOLD = {"be", "have", "contain", "show", "include", "see", "wear", "hold", "carry"}
_TO_BE_SEEN = {"visible", "present", "seen", "shown", "there"}
_PORTIONS = {"piece", "slice", "pair", "bunch", "body", "mix", "set", "row", "stack", "pile"}
_OF_THE_VIEW = {
    *("picture", "frame", "closeup", "selfie", "foreground", "backdrop"),
    *("surrounding", "landscape", "cityscape", "setup", "decor"),
}
_TOWARDS = {"at", "to", "toward", "towards", "into", "for", "from", "face"}


class Claim(NamedTuple):
    """Its `kind` is `thing`, `denial`, `colour` or `count`. Only a `thing` has no `value`."""

    kind: str
    thing: str  # in the singular
    written: str  # its name as the sentence has it
    value: str = ""


def read_claims(sentences: Iterable[str]) -> list[list[Claim]]:
    """Each sentence's claims, once each and in the order of its words."""
    return [
        [*dict.fromkeys(claim for word in doc if _is_thing(word) for claim in _claims_about(word))]
        for doc in parser().pipe(sentences)
    ]


@cache
def parser() -> Any:
    """spaCy's small English pipeline."""
    import spacy

    try:
        return spacy.load("en_core_web_sm", exclude=["ner"])
    except OSError as error:
        raise OSError("reading captions needs `python -m spacy download en_core_web_sm`") from error


def things_in(claims: Iterable[Claim]) -> list[str]:
    """Those that are said to be there, once each and in alphabetical order."""
    return sorted({claim.thing for claim in claims if claim.kind == "thing"})


def _claims_about(noun: Any) -> Iterator[Claim]:
    name = _name(noun)
    written = " ".join([*name.split()[:-1], noun.lower_])
    if _is_denied(noun):
        # "No red cars" and "no other cars" allow cars.
        if not any(word.dep_ in ("amod", "relcl", "acl") for word in _modifiers(noun, name)):
            yield Claim("denial", name, written, "no")
        return
    yield Claim("thing", name, written)
    said = [*_modifiers(noun, name), *_predicates(noun)]
    said += [other for word in said for other in word.conjuncts]
    values = [_SAME.get(word.lower_, word.lower_) for word in said]
    if len(colours := {*values} & {*COLOURS}) == 1:  # "black and white" is no rival of either
        yield Claim("colour", name, written, colours.pop())
    # "One man sits, and another stands" and "at least two" are no counts.
    for word, value in zip(said, values, strict=True):
        if value in COUNTS[1:] and word.dep_ == "nummod" and not any(word.children):
            yield Claim("count", name, written, value)


def _is_thing(word: Any) -> bool:
    if word.pos_ not in ("NOUN", "PROPN") or not word.is_alpha or len(word) < 2:
        return False
    if word.dep_ == "compound" and _is_thing(word.head):  # the "dog" of "dog bed"
        return False
    if word.lower_ in COLOURS and (word.dep_ in ("amod", "compound") or _is_predicate(word)):
        return False
    if word.lemma_ in _PORTIONS and any(child.lower_ == "of" for child in word.rights):
        return False
    if word.lemma_ in _OF_THE_VIEW or (word.lemma_ == "camera" and word.head.lemma_ in _TOWARDS):
        return False
    return _pair(word) in listed_nouns() or word.lemma_.lower() not in listed_nouns()


def _name(noun: Any) -> str:
    before = noun.doc[max(noun.i - 1, 0)]
    is_part = before.dep_ == "compound" and before.head == noun and before.is_alpha
    is_pair = _pair(noun) in listed_nouns() or (is_part and before.lower_ not in COLOURS)
    return _pair(noun) if is_pair else str(noun.lemma_.lower())


def _pair(noun: Any) -> str:
    """The noun in the singular, after the word before it."""
    return f"{noun.nbor(-1).lower_ if noun.i else ''} {noun.lemma_.lower()}"


def _modifiers(noun: Any, name: str) -> list[Any]:
    """The words that describe it, and are no part of its name."""
    kinds = "amod", "nummod", "compound", "nmod", "relcl", "acl"
    return [w for w in noun.children if w.dep_ in kinds and w.lower_ not in name.split()]


def _predicates(noun: Any) -> list[Any]:
    """The "red" of "the cup is red", but not of "the cup is not red"."""
    beside = [*noun.head.children] if noun.dep_ == "nsubj" else []
    return [] if _has_denial(noun.head) else [word for word in beside if word.dep_ == "acomp"]


def _is_predicate(word: Any) -> bool:
    """The "orange" of "the coffee is a deep orange", but not of "there is an orange"."""
    subjects = (one for one in word.head.children if one.dep_ == "nsubj")
    return word.dep_ in ("attr", "acomp") and any(one.pos_ == "NOUN" for one in subjects)


def _is_denied(noun: Any) -> bool:
    head = noun.head
    if any(word.lower_ in _DENYING for word in noun.lefts):
        return True
    if noun.dep_ == "conj" and head.pos_ in ("NOUN", "PROPN"):  # "no cat or dog"
        has_article = any(word.dep_ in ("det", "nummod") for word in noun.lefts)
        has_or = any(w.lower_ in ("or", "nor") for one in noun.conjuncts for w in one.rights)
        return _is_denied(head) and (has_or or not has_article)
    if noun.dep_ == "pobj":  # "without a hat", "no sign of a dog"
        return head.lower_ == "without" or (head.lower_ == "of" and _is_denied(head.head))
    if noun.dep_ in ("attr", "dobj"):  # "there is not a dog", "he does not wear a hat"
        return head.lemma_ in _TO_HOLD and _has_denial(head)
    is_seen = any(word.lower_ in _TO_BE_SEEN for word in (head, *head.rights))
    return noun.dep_ in ("nsubj", "nsubjpass") and is_seen and _has_denial(head)


def _has_denial(verb: Any) -> bool:
    return any(word.dep_ == "neg" for word in verb.children)
