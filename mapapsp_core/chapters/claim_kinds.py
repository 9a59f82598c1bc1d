"""How well one claim is told true from false: a thing, a colour or a count."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, logit

from mapapsp_core.method.grounded import Grounded, log_odds
from mapapsp_core.method.scores import Floats
from mapapsp_core.selective.bootstrap import Estimate, resample_counts
from mapapsp_core.store.folder import Entry, claims_entry
from mapapsp_core.study.benchmarks import Benchmark, benchmark
from mapapsp_core.study.results import estimated, to_frame
from mapapsp_core.study.settings import Settings

OURS, COSINE, BLIND = "Grounded", "The sentence's cosine", "The word alone"


def judged_things(whole: Benchmark) -> pd.DataFrame:
    """Each caption's things that CHAIR knows, with `is_true` and their sentence's cosine `fit`."""
    claims = whole.claims().query("kind == 'thing' and is_there.notna()")
    claims, each = claims.drop_duplicates(["item", "thing"]), whole.items.by_sentence()
    return claims.assign(
        is_true=claims["is_there"].astype(bool),
        fit=(whole.items.images[each.item] * each.vectors).sum(axis=1)[claims["sentence"]],
        image_id=whole.rows["image_id"].to_numpy()[claims["item"]],
    )


def fitted_things(settings: Settings) -> pd.DataFrame:
    """Those that our constants, and the blind control, are fitted on."""
    return judged_things(
        benchmark("coco_truth", predictor="long", settings=settings, part="validation")
    )


def word_alone(whole: Benchmark) -> Floats:
    """`grounded` with no image: a thing's chance is how often that word is true."""
    claims = whole.claims().query("kind == 'thing'").drop_duplicates(["item", "thing"])
    logs = log_expit(_odds_of_words(claims["thing"], whole.work.settings))
    return np.asarray(np.bincount(claims["item"], logs, len(whole.rows)), np.float64)


def aurocs(score: Grounded, captioners: Sequence[str], settings: Settings) -> pd.DataFrame:
    """Result rows for each kind of claim. A thing is also judged among its own word's uses."""
    short = (benchmark("coco", predictor=name, settings=settings) for name in captioners)
    long = judged_things(benchmark("coco_truth", predictor="long", settings=settings))
    pairs = benchmark("sugarcrepe", settings=settings)
    cases = {
        "A thing, in long captions": (long, None),
        "The same, within one word": (long, "thing"),
        "Within one word, short captions": (pd.concat(map(judged_things, short)), "thing"),
        "A colour": (_differing(pairs, "colour"), None),
        "A count": (_differing(pairs, "count"), None),
    }
    rows = []
    for title, (claims, within) in cases.items():
        values = {OURS: log_odds(claims, score.constants_for("captioning")), COSINE: claims["fit"]}
        if "is_there" in claims:
            values[BLIND] = _odds_of_words(claims["thing"], settings)
        about = {"title": title, "case": title, "group": "Claims", "n": len(claims)}
        about |= {"error_rate": 1 - claims["is_true"].mean(), "sp_vlm": pairs.work.encoder.name}
        rows += _rows(about, values, claims, within, settings)
    return to_frame(rows)


def auroc(
    scores: Any, is_true: Any, images: Any, strata: Any = None, resamples: int = 1000, seed: int = 0
) -> Estimate:
    """The chance that a true claim outscores a false one of its stratum. Images are resampled."""
    scores, is_true = np.asarray(scores), np.asarray(is_true, bool)
    (image, ids), stratum = pd.factorize(np.asarray(images)), np.asarray(strata)
    paired = is_true[:, None] & ~is_true & (stratum[..., None] == stratum)
    true, false = np.nonzero(paired)
    wins = (1 + np.sign(scores[true] - scores[false])) / 2
    counts = np.vstack([np.ones(len(ids)), *resample_counts(len(ids), None, resamples, seed)])
    totals = np.zeros((2, len(ids), len(ids)))  # of wins and of pairs, by their two images
    for total, values in zip(totals, (wins, 1), strict=True):
        np.add.at(total, (image[true], image[false]), values)
    won, pairs = ((counts @ totals) * counts).sum(axis=2)
    return Estimate(won[0] / pairs[0], won[1:][pairs[1:] > 0] / pairs[1:][pairs[1:] > 0])


def _rows(
    about: dict[str, Any],
    values: Mapping[str, Any],
    claims: pd.DataFrame,
    within: str | None,
    settings: Settings,
) -> Iterator[dict[str, Any]]:
    how = claims["is_true"], claims["image_id"], claims[within] if within else None
    for name, own in values.items():
        found = auroc(own, *how, settings.resamples, settings.seed)
        yield estimated(about | {"method": name, "kind": name.lower()}, "auroc", found)


def _odds_of_words(things: "pd.Series[str]", settings: Settings) -> Floats:
    """A word that CHAIR never judged is taken to be true."""
    uses = fitted_things(settings).groupby("thing")["is_true"]
    return np.asarray(logit(things.map((uses.sum() + 1) / (uses.size() + 2)).fillna(0.99)))


def _differing(pairs: Benchmark, kind: str) -> pd.DataFrame:
    """The true and the false claim of each pair that differs in one alone."""
    work, name = pairs.work, pairs.spec.name
    claims = work.table(claims_entry(work.profile, name, "pairs")).rows
    claims = claims[claims["kind"] == kind].merge(pairs.rows[["id", "image_id"]].reset_index())
    table, is_true = work.table(Entry(name, "pairs")), (claims["position"] == 1).to_numpy()
    at = pd.Index(table.rows["id"]).get_indexer(pd.Index(claims["id"]))
    said = np.where(is_true[:, None], table.vectors["true"][at], table.vectors["false"][at])
    fit = (pairs.items.images[claims["index"]] * said).sum(axis=1)
    return claims.drop(columns="is_there", errors="ignore").assign(is_true=is_true, fit=fit)
