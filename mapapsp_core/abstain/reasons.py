"""Put what a score's `explain` gives into words."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from mapapsp_core.abstain.batches import Batch
from mapapsp_core.abstain.memories import ChosenMemory
from mapapsp_core.method.grounded import window_box
from mapapsp_core.method.words import split_sentences

Row = dict[str, Any]
Roles = dict[str, list[Row]]  # one item's rows, by their role

_DOUBTFUL = 0.75  # a claim with a lower chance is named


def columns(found: pd.DataFrame, batch: Batch) -> pd.DataFrame:
    """Each item's `score` and `reason`. If its sentences were read, also what is doubted."""
    return pd.DataFrame(
        {"score": own["answer"][0]["score"]} | (_doubts if "sentence" in own else _reason)(own)
        for own in _by_item(found, batch)
    )


def explanation(found: pd.DataFrame, one: Batch, memory: ChosenMemory) -> Row:
    """The parts of the score of a batch of one, and the memory's entries behind it."""
    (own,) = _by_item(found, one)
    near = own.get("neighbour", [])
    rows = found.loc[found["role"] == "neighbour", "number"].to_numpy(int)
    texts = memory.describe(rows) if near else []
    claims = [{name: row[name] for name in ("text", "chance")} for row in own.get("claim", [])]
    read = {"sentences": own["sentence"], "things": claims} if "sentence" in own else {}
    return {
        "score": own["answer"][0].pop("score"),
        "prediction": own["answer"][0],
        "negatives": own.get("rival", []),
        "neighbours": [{"text": text} | row for text, row in zip(texts, near, strict=False)],
    } | read


def _by_item(found: pd.DataFrame, batch: Batch) -> Iterator[Roles]:
    """Each row has its `text`, and only the columns that apply to it."""
    each: list[Roles] = [{} for _ in batch.rows]
    for row in found.to_dict("records"):
        item, role, number = row.pop("item"), row.pop("role"), row.pop("number")
        text = (
            {"text": batch.source.texts[item][int(number)]} if role in ("answer", "rival") else {}
        )
        values = {str(name): value for name, value in row.items() if value == value}
        each[item].setdefault(role, []).append(text | values)
    for own, answer in zip(each, batch.source.answers, strict=True):
        if "sentence" in own:
            texts = zip(split_sentences(answer), own["sentence"], strict=True)
            own["sentence"] = [{"text": text} | row for text, row in texts]
        yield own


def _reason(own: Roles) -> Row:
    """The parts of an answer's score, and of its closest rival's."""

    def said(row: Row) -> str:
        parts = (name for name in row if name not in ("text", "score"))
        return ", ".join(f"{name.replace('_', ' ')} {row[name]:z.3f}" for name in parts)

    rivals = (f"; closest rival '{row['text']}': {said(row)}" for row in own.get("rival", []))
    return {"reason": said(own["answer"][0]) + next(rivals, "")}


def _doubts(own: Roles) -> Row:
    sentences, claims = own["sentence"], own.get("claim", [])
    place, weakest = min(enumerate(sentences, 1), key=lambda one: one[1]["score"])
    reason = f"cosine {weakest['cosine']:z.3f}"
    if len(sentences) > 1:
        reason = f"sentence {place} of {len(sentences)} is least supported, with {reason}"
    least = "".join(f"; '{claim['text']}' has chance {claim['chance']:.2f}" for claim in claims[:3])
    seen = (one for one in claims if one["kind"] == "thing" and one["chance"] >= _DOUBTFUL)
    denied = (one for one in claims if one["kind"] == "denial" and one["chance"] < _DOUBTFUL)
    boxes = {one["written"]: window_box(int(one["window"])) for one in (*seen, *denied)}
    return {
        "reason": reason + (least or "; it names no thing that can be checked"),
        "weakest_sentence": weakest["text"],
        "doubtful": ", ".join(claim["text"] for claim in claims if claim["chance"] < _DOUBTFUL),
        "found": json.dumps(boxes) if boxes else "",
    }
