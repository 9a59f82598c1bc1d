"""From labelled scores to a threshold, by one route for Python and for the command."""

import json
from dataclasses import asdict
from typing import Any

from numpy.typing import ArrayLike

from mapapsp_core.abstain.files.scores import UserScores, read_scores
from mapapsp_core.abstain.thresholds import BY_SENTENCE, SavedThreshold
from mapapsp_core.selective.guarantee import Guarantee, Labelled


def calibrate(
    scores: Any,
    losses: ArrayLike | None = None,
    risk: float | None = None,
    delta: float = 0.1,
    groups: Any = None,
) -> Guarantee:
    """The most lenient threshold that can be certified to have a selective risk of at most `risk`.

    The items must be drawn from the same source as those that will be scored.

    Args:
        scores: A data frame or a file with the columns `score` and `loss`, which is read as
            `mapapsp calibrate` reads it. The result then has `save(path)`. Or an array of shape
            (n,), of independent items. Higher means more confident.
        losses: With an array: shape (n,), from 0 to 1.
        risk: The highest acceptable mean loss among accepted items.
        delta: The acceptable chance that the threshold does not keep to it.
        groups: A column's name, or with an array its values, for items that share a video or a
            patient. One of each group is drawn, and the promise is for one drawn from a new group.

    >>> calibrate(range(10), [0] * 10, risk=0.1).threshold is None
    True
    >>> calibrate({"score": [1] * 30, "loss": [0] * 30}, risk=0.1).coverage
    1.0
    """
    if risk is None:
        raise ValueError("give the risk by name, as in calibrate(table, risk=0.1)")
    if losses is None:
        if not isinstance(groups, str | None):
            raise ValueError("with a table, `groups` is the name of one of its columns")
        return threshold_for(read_scores(scores, group=groups, by_caption=True), risk, delta)
    if getattr(scores, "name", None) == "score" and groups is None:
        raise ValueError(
            "a column cannot show which rows share an image, or are in the memory: "
            "give the whole table, as in calibrate(table, risk=0.1)"
        )
    return Labelled.of(scores, losses, groups).guarantee(risk, delta)


def threshold_for(
    rows: UserScores, risk: float, delta: float, loss: str = "loss"
) -> SavedThreshold:
    """The guarantee, with what a threshold file says of its scores, its losses and its rows."""
    scorers = rows.distinct("scorer") if rows.is_signed else []
    if len(scorers) > 1:
        raise ValueError(f"the file mixes the scores of {len(scorers)} scorers: keep one")
    if rows.table.has("trimmed") and rows.table.has("left_out"):
        raise ValueError(
            "these rows are captions that are already trimmed, so they cannot show what a "
            "threshold should leave out. Label the output of `mapapsp score --sentences`"
        )
    if scorers and scorers[0].endswith(BY_SENTENCE) and rows.captions is None:
        raise ValueError("these rows are sentences: keep their caption_row and sentence_number")
    settings = rows.distinct("scorer_settings")
    rules = rows.distinct("loss_rule") if loss == "loss" else []
    return SavedThreshold(
        **asdict(rows.labelled.guarantee(risk, delta)),
        scorer=scorers[0].removesuffix(BY_SENTENCE) if scorers else None,
        settings=json.loads(settings[0]) if scorers and settings else {},
        score=next(iter(rows.scores)),
        loss="; ".join(rules) or "as given in the file",
        rows=len(rows.losses) + sum(rows.left_out.values()),
        left_out=rows.left_out,
    ).with_paths_from(rows.table.folder)
