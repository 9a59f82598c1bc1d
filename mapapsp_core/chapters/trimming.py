"""How often the promise for trimmed captions holds, and how much of the captions it keeps.

A table of sentences serves as the population, so that each threshold's true risk is known.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from mapapsp_core.chapters.guarantee import summed_up
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.selective.guarantee import Labelled
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.compare import compare
from mapapsp_core.study.results import Row, to_frame
from mapapsp_core.study.workspace import Workspace


def repeat_trimming(
    score: AnyScore, work: Workspace, trials: Sequence[tuple[float, int]], repeats: int
) -> pd.DataFrame:
    """The result file's rows, for each population, and each risk with its number of labels."""
    rows: list[Row] = []
    for about, sentences in _populations(score, work):
        for risk, size in trials:
            asked: Row = {"risk": risk, "delta": work.settings.delta, "labels": size}
            found = pd.DataFrame(draws(sentences, repeats, work.settings.seed, **asked))
            rows += summed_up({**about, **asked, "table": "guarantee", "rule": "trimming"}, found)
    return to_frame(rows)


def draws(
    sentences: pd.DataFrame, repeats: int, seed: int, risk: float, delta: float, labels: int
) -> Iterator[Row]:
    """What each threshold does to all `sentences`, which have a `caption`, `score` and `loss`."""
    scores, losses = sentences["score"].to_numpy(), sentences["loss"].to_numpy()
    rows_of = list(sentences.groupby("caption").indices.values())
    best = sentences.groupby("caption")["score"].max().to_numpy()
    best_false = sentences[losses > 0].groupby("caption")["score"].max().to_numpy()
    for drawn in np.random.default_rng(seed).integers(len(rows_of), size=(repeats, labels)):
        own = [rows_of[caption] for caption in drawn]
        rows, captions = np.concatenate(own), np.arange(labels).repeat([*map(len, own)])
        found = Labelled.of(scores[rows], losses[rows], captions=captions).guarantee(risk, delta)
        kept = found.accepts(best)
        yield {
            "ratio": found.accepts(best_false).sum() / kept.sum() / risk if kept.any() else np.nan,
            "sentences_kept": found.accepts(scores).mean(),
            "captions_emptied": 1 - kept.mean(),
        }


def rambling_captions(count: int, seed: int) -> pd.DataFrame:
    """Most have one sentence, seldom false. A few have fifteen, and nearly half of those are."""
    rng = np.random.default_rng(seed)
    rambles = rng.random(count) < 0.15
    caption = np.arange(count).repeat(np.where(rambles, 15, 1))
    loss = rng.binomial(1, np.where(rambles, 0.45, 0.02)[caption])
    return pd.DataFrame({"caption": caption, "score": rng.normal(-loss), "loss": loss})


def _populations(score: AnyScore, work: Workspace) -> Iterator[tuple[Row, pd.DataFrame]]:
    settings = work.settings.changed(resamples=100)  # the area's interval is not used
    for spec in work.of_purpose("truth"):
        for pool in (name for name, pool in spec.pools.items() if pool.sentences_of):
            with suppress(NotComputedError):
                found = compare(
                    {"score": score}, None, spec.name, predictor=pool, settings=settings
                )
                caption = found.items["id"].str.rpartition("#")[0]
                row = {**found.cases[0].rows["score"], "case": "Long captions"}
                yield row, found.items.assign(caption=caption)
    about = {"case": "Rambling captions", "dataset": "simulated", "method": "generated"}
    yield (
        about | {"note": "the scores and losses are generated"},
        rambling_captions(20_000, settings.seed),
    )
