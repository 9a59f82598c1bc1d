"""Tell a text that can be scored from a model's raw output, a loop, or another language."""

import re
from functools import cache
from typing import Any

from mapapsp_core.method.words import split_sentences

# What a model's raw output holds beside its answer: a tag or a special token, a tokenizer's mark
# for a space, a printed structure, or a chat.
_RAW_OUTPUT = re.compile(
    r"""<[/|\uff5c]?[^\W\d][^<>\s]*>|\[/?(INST|CLS|SEP|PAD|UNK)\]|(?-i:\u0120)|\u2581|```"""
    r"""|^\[?\{\s*['"]|\bassistant ?(:|\n)|^question:.*\banswer:""",
    re.IGNORECASE | re.DOTALL,
)
_REFUSAL = re.compile(r"(i'm |i am )?sorry\b|i('m| am)? (can't|cannot|unable|not able)\b")
_LOOP = re.compile(r"\b((?:\w+ ){1,40}?)\1{3,}")
_WORD = re.compile(r"[a-z\u00df-\u024f]+|[^\W\d_]")  # a letter of another script counts as one
_QUOTED = re.compile(r'"[^"]*"')  # a sign may say anything
_NEAR_ENGLISH = ("de", "es", "fr", "it", "nl", "pt")  # their words are often English ones too


def raw_output(text: str) -> str:
    """Why a text is more than an answer, if it is."""
    raw = _RAW_OUTPUT.search(text.strip())
    return f"is a model's raw output, with {raw[0]!r}: keep only the answer" if raw else ""


def no_caption(text: str) -> str:
    """Why a text cannot be checked against an image, if it cannot."""
    if not any(map(str.isalpha, text := text.lower())):
        return "has no words: decode the model's output into text"
    if _REFUSAL.match(text):
        return "is a refusal, and says nothing of the image"
    if loop := _LOOP.search("".join(f"{word} " for word in re.findall(r"\w+", text))):
        return f"is a loop, which repeats {loop[1].strip()[:60]!r}: generate it again"
    if any(map(_is_foreign, split_sentences(_QUOTED.sub(" ", text)))):
        return "is not in English, and only English is checked: translate it"
    return ""


def _is_foreign(sentence: str) -> bool:
    """Whether most of its words are not English, or another language knows clearly more."""
    words = {*_WORD.findall(sentence)}
    if (unknown := len(_dictionary("en").unknown(words))) < 2:
        return False
    others = (len(_dictionary(language).unknown(words)) for language in _NEAR_ENGLISH)
    return unknown > max(2, 0.6 * len(words)) or any(count <= unknown - 2 for count in others)


@cache
def _dictionary(language: str) -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(language)
