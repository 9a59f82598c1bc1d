"""Rule-based hard negatives for Eq. 8: the predicted caption, with its nouns replaced."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, tee, zip_longest
from typing import Any

import inflect

from mapapsp_core.extract import lexicon
from mapapsp_core.extract.reading import parser

RULES = ("all_nouns", "one_noun", "same_kind")

_ENGLISH = inflect.engine()
# Nouns that are part of a preposition: "in front of", "on top of".
_PREPOSITION_NOUNS = {"front", "top", "back", "side", "middle"}
# Nouns that only count what follows: "a couple of dogs are".
_QUANTITY_NOUNS = {"bunch", "couple", "crowd", "flock", "group", "herd", "lot", "number", "pair"}
_MODIFIERS = ("compound", "nmod", "amod")
_SEVERAL = ("couple of", "group of", "herd of")  # captioners write "a herd of zebra"
_GENDERED = ("man", "woman", "boy", "girl")
_ATTEMPTS = 50


def hard_negatives(
    captions: Sequence[str], count: int = 3, seed: int = 0, rule: str = "all_nouns"
) -> list[list[str]]:
    """`count` different negatives for each caption, whatever else is in the batch.

    `all_nouns` replaces every noun at random, as the paper does, and `one_noun` a single one.
    `same_kind` swaps one noun for an everyday one of its kind, so the result reads as English.
    A new noun is never a synonym or hypernym of any noun in the caption, and agrees in
    number with the one it replaces. A caption with no noun gets bare noun phrases ("a kettle").
    """
    if rule not in RULES:
        raise ValueError(f"rule must be one of {', '.join(RULES)}, not {rule!r}")
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    parsed = parser().pipe(" ".join(caption.split()) for caption in captions)
    return [_negatives_of(doc, count, random.Random(f"{seed} {doc.text}"), rule) for doc in parsed]


def _negatives_of(doc: Any, count: int, rng: random.Random, rule: str) -> list[str]:
    nouns = [token for token in doc if _is_replaceable(token)]
    negatives: dict[str, None] = {}
    if rule == "same_kind":
        negatives = dict.fromkeys(_same_kind(doc, nouns, rng)[:count])
    for _ in range(_ATTEMPTS * count):
        if len(negatives) == count:
            return list(negatives)
        if not nouns:
            negatives[_ENGLISH.a(rng.choice(lexicon.count_nouns()))] = None
        else:
            targets = nouns if rule == "all_nouns" else [rng.choice(nouns)]
            negatives[_rewrite(doc, {t.i: _substitute(t, nouns, rng) for t in targets})] = None
    raise ValueError(f"could not make {count} different negatives for {doc.text!r}")


def _same_kind(doc: Any, nouns: list[Any], rng: random.Random) -> list[str]:
    """Every swap within a kind, the nouns taking turns; then the first noun as an animal."""
    heads = [noun for noun in nouns if noun.dep_ not in _MODIFIERS or noun.head not in nouns]
    as_animal = [text for head in heads[:1] for text in _swaps(head, nouns, rng, like="dog")]
    if any(token.lower_ in ("his", "her") for token in doc):  # no "a man waves her hand"
        heads = [head for head in heads if head.lemma_.lower() not in _GENDERED]
    swaps = [_swaps(head, nouns, rng) for head in rng.sample(heads, len(heads))]
    return list(dict.fromkeys(text for text in chain(*zip_longest(*swaps), as_animal) if text))


def _swaps(head: Any, nouns: list[Any], rng: random.Random, like: str = "") -> list[str]:
    """The caption with a noun, and the nouns that qualify it, replaced by each of its kind."""
    doc, start, name = head.doc, head.i, head.lemma_.lower()
    if start and lexicon.kinds_of(pair := f"{doc[start - 1].lower_} {name}"):  # "hot dog"
        start, name = start - 1, pair
    while start and doc[start - 1].dep_ == "compound":
        start -= 1
    plural = head.tag_ in ("NNS", "NNPS") or doc[start - 2 : start].text in _SEVERAL
    counted = plural or _takes_count_noun(head)
    either = not plural and any(child.lower_ == "the" for child in head.children)
    kinds = [k for k in lexicon.kinds_of(like or name) if either or counted != ("mass" in k)]
    groups = [names.split("/") for kind in kinds[:1] for names in kind["words"]]
    words = [names[0] for names in groups if not any(_may_be_true(n, name, nouns) for n in names)]
    rng.shuffle(words)
    new = [_ENGLISH.plural_noun(word) if plural else word for word in words]
    dropped = dict.fromkeys(range(start + 1, head.i + 1), "")
    return [_rewrite(doc, {start: word} | dropped) for word in new]


def _may_be_true(word: str, replaced: str, nouns: list[Any]) -> bool:
    present = [replaced, *(noun.lemma_.lower() for noun in nouns)]
    return lexicon.implied_by(replaced, word) or any(lexicon.implied_by(word, n) for n in present)


def _is_replaceable(token: Any) -> bool:
    """Whether a token is a noun that names something, and not a part of the grammar."""
    if token.pos_ not in ("NOUN", "PROPN") or not token.is_alpha:
        return False
    word, before = token.lower_, token.doc[max(token.i - 1, 0) : token.i]
    after = token.doc[token.i + 1 : token.i + 2].text.lower()
    if after == "of":
        in_preposition = word in _PREPOSITION_NOUNS and before.text.lower() in ("in", "on")
        return not (in_preposition or word in _QUANTITY_NOUNS)
    # The tagger often takes the participle in "a zebra standing" for a noun.
    if word.endswith("ing") and any(other.pos_ in ("NOUN", "PROPN") for other in before):
        return lexicon.names_a_thing(word)
    return (word, after) != ("close", "up")


def _substitute(token: Any, nouns: list[Any], rng: random.Random) -> str:
    present = {form for noun in nouns for form in (noun.lower_, noun.lemma_.lower())}
    plural = token.tag_ in ("NNS", "NNPS")
    pool = lexicon.count_nouns() if plural or _takes_count_noun(token) else lexicon.MASS_NOUNS
    drawn = rng.sample(pool, min(len(pool), _ATTEMPTS))
    untrue, again = tee(w for w in drawn if not any(lexicon.implied_by(w, n) for n in present))
    # A hyponym might still be true of the image. It is the last resort, as for "an object".
    unrelated = (w for w in untrue if not any(lexicon.implied_by(noun, w) for noun in present))
    word = next(unrelated, next(again))
    return _ENGLISH.plural_noun(word) if plural else word


def _takes_count_noun(token: Any) -> bool:
    """Whether a singular noun has an article or the like, or only modifies another noun."""
    if token.dep_ in _MODIFIERS:
        return True
    marks = [child for child in token.children if child.dep_ in ("det", "poss", "nummod")]
    return any(mark.lower_ not in ("some", "any", "no") for mark in marks)


def _rewrite(doc: Any, new_nouns: dict[int, str]) -> str:
    return "".join(_words(doc, new_nouns))


def _words(doc: Any, new_nouns: dict[int, str]) -> Iterator[str]:
    for token in doc:
        word = new_nouns.get(token.i, token.text)
        if token.lower_ in ("a", "an") and token.i + 1 in new_nouns:
            word = _ENGLISH.a(new_nouns[token.i + 1]).split()[0]
        if word != token.text and token.is_title:
            word = word.capitalize()
        next_is_dropped = new_nouns.get(token.i + 1) == ""
        yield word if next_is_dropped else word + token.whitespace_
