"""Say what a shipped score is made of."""

from typing import Any

import numpy as np

from mapapsp_core.abstain.batches import Batch
from mapapsp_core.abstain.grounds import grounds_of
from mapapsp_core.abstain.memories import NamedMemory
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.method.scores import Parts, Score

_SHOWN = 15


def reason(parts: Parts, row: int, texts: list[str], chosen: int) -> str:
    """The parts of an answer's score, and of its closest rival's."""

    def said(n: int) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {p[row, n]:z.3f}" for name, p in parts.items())

    fit = np.array(sum(part[row] for part in parts.values()))
    if "proxy_cosine" in parts:
        fit = parts["proxy_cosine"][row].copy()
    fit[chosen] = -np.inf
    rival = f"; closest rival '{texts[fit.argmax()]}': {said(int(fit.argmax()))}"
    return said(chosen) + (rival if len(fit) > 1 else "")


def explanation(score: Score, one: Batch, named: NamedMemory | None) -> dict[str, Any]:
    """The parts of the score of a batch of one, and the memory's entries behind it."""
    if isinstance(score, Grounded):
        grounds = score.grounds(one.items)
        parts, more = grounds.parts, grounds_of(score, grounds, one.items)[0]
    else:
        parts, more = score.parts(one.items), {}
    candidates = [
        {"text": one.texts[0][n], **{name: float(part[0, n]) for name, part in parts.items()}}
        for n in dict.fromkeys([one.items.chosen[0], *np.argsort(-parts["cosine"][0])])
    ]
    return {
        "score": float(score.combined(parts, one.items)[0]),
        "prediction": candidates[0],
        "negatives": candidates[1 : _SHOWN + 1],
        "neighbours": _neighbours(score, one, named) if named else [],
    } | more


def _neighbours(score: Score, one: Batch, named: NamedMemory) -> list[dict[str, Any]]:
    if (weighted := score.neighbours(one.items)) is None:
        return []
    found, weights = weighted
    texts = named.describe(found.rows[0, :_SHOWN])
    return [
        {"text": text, "cosine": float(cosine), "weight": float(weight)}
        for text, cosine, weight in zip(texts, found.similarities[0], weights[0], strict=False)
    ]
