"""Baselines that question a vision-language model about the claim."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mapapsp_core.extract.baselines.tools import Answer, Tools
from mapapsp_core.extract.reading import parser

RATINGS = np.arange(1, 6)
_QUESTION_TOKENS, _ANSWER_TOKENS = 16, 8
_ARTICLES = {"a", "an", "the"}
_FRAMING = {"image", "photo", "picture"}  # "an image of" says nothing about the image


def vqascore(claims: Sequence[Answer], tools: Tools) -> list[float]:
    """VQAScore (Lin et al., 2024): P(Yes) among all tokens, for their question."""
    asked = [(c, f"Does this figure show {c.quoted}? Please answer yes or no.") for c in claims]
    return list(tools.ask(asked, ("Yes", "No"))[:, 0])


def rating(claims: Sequence[Answer], tools: Tools) -> list[float]:
    """LVLM-as-judge: the expected rating from 1 to 5. A single digit would tie most claims."""
    scale = "Rate how well it fits the image, from 1 (wrong) to 5 (exact). Answer with one digit."
    chances = tools.ask(
        [(c, f"Caption: {c.quoted}. {scale}") for c in claims], [*map(str, RATINGS)]
    )
    return list(chances @ RATINGS / chances.sum(axis=1))


def vq2(claims: Sequence[Answer], tools: Tools) -> list[float]:
    """SeeTRUE's VQ2 (Yarom et al., 2023): the mean confidence in the claim's own answers.

    Each noun phrase becomes the answer to a question. A pair is dropped if the language model
    cannot recover the answer from the text, unless that would leave the claim with none.
    """
    spans = [(n, claim, span) for n, claim in enumerate(claims) for span in answer_spans(claim)]
    language = tools["language"]
    questions = language.write(
        [f"Text: {c.quoted}. Write a question whose answer is: {span}" for _, c, span in spans],
        _QUESTION_TOKENS,
    )
    recovered = language.write(
        [f"Text: {c.quoted}. {q}" for (_, c, _), q in zip(spans, questions, strict=True)],
        _ANSWER_TOKENS,
    )
    sound = [_overlaps(span, answer) for (*_, span), answer in zip(spans, recovered, strict=True)]
    has_sound = {n for (n, *_), good in zip(spans, sound, strict=True) if good}
    kept = [
        (n, (claim, f'Is "{span}" true for "{question}" in this image? Answer yes or no.'))
        for (n, claim, span), question, good in zip(spans, questions, sound, strict=True)
        if good or n not in has_sound
    ]
    confidences = defaultdict(list)
    for (n, _), yes in zip(kept, tools.yes_against_no([asked for _, asked in kept]), strict=True):
        confidences[n].append(yes)
    return [float(np.mean(confidences[n])) for n in range(len(claims))]


def answer_spans(claim: Answer) -> list[str]:
    """The claim's noun phrases, or all of it if it has none."""
    text = claim.quoted[1:-1]
    chunks = [c for c in parser()(text).noun_chunks if c.root.pos_ != "PRON"]
    return [*dict.fromkeys(c.text for c in chunks if c.root.lower_ not in _FRAMING)] or [text]


def _overlaps(span: str, answer: str) -> bool:
    """Whether the two share enough words for an F1 of at least a half."""
    first, second = (set(re.findall(r"\w+", text.lower())) - _ARTICLES for text in (span, answer))
    return bool(first) and 4 * len(first & second) >= len(first) + len(second)
