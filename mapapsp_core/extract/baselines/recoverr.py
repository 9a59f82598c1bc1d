"""ReCoVERR (Srinivasan et al., 2024): look for evidence before giving up on an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mapapsp_core.extract.baselines.tools import Answer, Tools

_ENTAILED, _RELEVANT, _DETECTED = 0.9, 0.2, 0.9
_QUESTION_TOKENS, _ANSWER_TOKENS = 14, 6


@dataclass
class _Case:
    """A claim, the evidence kept for it, and what has been asked."""

    claim: Answer
    evidence: list[str]
    asked: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Clue:
    """A statement, its negation, and the yes/no question that checks it."""

    case: _Case
    check: str
    statement: str
    negation: str


def recoverr(
    claims: Sequence[Answer], tools: Tools, rounds: int = 10, questions: int = 10, risk: float = 0.2
) -> list[float]:
    """The VLM's confidence in each claim, plus 1 if the evidence entails it.

    ReCoVERR accepts a claim that is confident enough or is entailed. Lowering a threshold on this
    score is therefore a sweep of its confidence threshold.
    """
    asked = [(c, f"Is {c.quoted} a correct description? Answer yes or no.") for c in claims]
    confidences = tools.yes_against_no(asked)
    captions = tools["vlm"].describe([tools.view(claim) for claim in claims])
    cases = [_Case(claim, [caption]) for claim, caption in zip(claims, captions, strict=True)]
    doubted = _not_entailed(cases, _object_clues(cases, tools), tools, risk)
    for _ in range(rounds):
        if doubted:
            clues = _question_clues(doubted, tools, questions)
            doubted = _not_entailed(doubted, clues, tools, risk)
    unproven = {id(case) for case in doubted}
    return [p + (id(case) not in unproven) for case, p in zip(cases, confidences, strict=True)]


def _object_clues(cases: list[_Case], tools: Tools) -> list[_Clue]:
    return [
        _Clue(case, f"Is there a {name}?", f"There is a {name}.", f"There is no {name}.")
        for case in cases
        for name in sorted(set(tools.objects(case.claim, _DETECTED)))
    ]


def _question_clues(cases: list[_Case], tools: Tools, count: int) -> list[_Clue]:
    prompts = [
        f"{' '.join(c.evidence)} Write a question that checks this claim: {c.claim.quoted}"
        for c in cases
    ]
    written = tools["language"].write_several(prompts, _QUESTION_TOKENS, count)
    new = []
    for case, questions in zip(cases, written, strict=True):
        new += [(case, text) for text in dict.fromkeys(questions) if text not in case.asked]
        case.asked.update(questions)
    asked = [(tools.view(case.claim), f"{text} Answer briefly.") for case, text in new]
    answers = [answer.rstrip(".") for answer in tools["vlm"].write(asked, _ANSWER_TOKENS)]
    return [
        _Clue(
            case, f"{text} {answer}. Is that right?", f"{text} {answer}.", f"{text} Not {answer}."
        )
        for (case, text), answer in zip(new, answers, strict=True)
    ]


def _not_entailed(cases: list[_Case], clues: list[_Clue], tools: Tools, risk: float) -> list[_Case]:
    """Add the clues that are reliable and relevant, and return the cases that are still open."""
    sure = tools.yes_against_no([(c.case.claim, f"{c.check} Answer yes or no.") for c in clues])
    reliable = [clue for clue, p in zip(clues, sure, strict=True) if p >= 1 - risk]
    if_true = _entailment([(clue.statement, clue.case) for clue in reliable], tools)
    if_false = _entailment([(clue.negation, clue.case) for clue in reliable], tools)
    for clue, true, false in zip(reliable, if_true, if_false, strict=True):
        if abs(true - false) >= _RELEVANT:
            clue.case.evidence.append(clue.statement)
    entailed = _entailment([(" ".join(case.evidence), case) for case in cases], tools)
    return [case for case, p in zip(cases, entailed, strict=True) if p < _ENTAILED]


def _entailment(premises: list[tuple[str, _Case]], tools: Tools) -> list[float]:
    prompts = [
        f"{text} Does it follow that {case.claim.quoted}? yes or no" for text, case in premises
    ]
    return list(tools["language"].yes_probability(prompts))
