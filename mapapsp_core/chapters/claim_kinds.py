"""How well one claim is told true from false: a thing, a colour or a count."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mapapsp_core.method.grounded import Grounded, claims_term, log_odds
from mapapsp_core.method.scores import Floats
from mapapsp_core.selective.bootstrap import Estimate, resample_counts
from mapapsp_core.store.folder import CHANGED, Entry, claims_entry
from mapapsp_core.study.benchmarks import Benchmark, benchmark
from mapapsp_core.study.results import estimated, to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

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
    chances = _chances_of_words(claims["thing"], whole.work.settings)
    constants = Grounded().constants_for("captioning")
    return claims_term(claims["item"], chances, len(whole.rows), constants)


def aurocs(score: Grounded, captioners: Sequence[str], settings: Settings) -> pd.DataFrame:
    """Result rows for each kind of claim. Each is also judged among its own word's uses."""
    short = (benchmark("coco", predictor=name, settings=settings) for name in captioners)
    long = judged_things(benchmark("coco_truth", predictor="long", settings=settings))
    changed = _changed(work := Workspace(settings), "coco")
    kinds = {
        "A thing, in long captions": (long, "thing"),
        "A thing, in short captions": (pd.concat(map(judged_things, short)), "thing"),
        "A colour": (changed.query("kind == 'colour'"), "value"),
        "A count": (changed.query("kind == 'count'"), "value"),
    }
    rows = []
    for (name, (claims, word)), is_within in product(kinds.items(), (False, True)):
        values = {OURS: log_odds(claims, score.constants_for("captioning")), COSINE: claims["fit"]}
        if not is_within and word == "thing":
            values[BLIND] = _chances_of_words(claims["thing"], settings)
        title, strata = (f"{name}, within one word", claims[word]) if is_within else (name, None)
        about: dict[str, Any] = {
            "title": title,
            "case": title,
            "group": "Claims",
            "sp_vlm": work.encoder.name,
        }
        about |= {"n": len(claims), "error_rate": 1 - claims["is_true"].mean()}
        how = claims["is_true"], claims["image_id"], strata, settings.resamples, settings.seed
        for method, own in values.items():
            rows.append(estimated(about | {"method": method}, "auroc", auroc(own, *how)))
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


def _chances_of_words(things: "pd.Series[str]", settings: Settings) -> Floats:
    """A word that CHAIR never judged is taken to be true."""
    uses = fitted_things(settings).groupby("thing")["is_true"]
    return np.asarray(things.map((uses.sum() + 1) / (uses.size() + 2)).fillna(1))


def _changed(work: Workspace, name: str) -> pd.DataFrame:
    """The references' colours and counts, each once true and once changed to a false one."""
    claims = work.table(claims_entry(work.profile, name, CHANGED)).rows
    claims = claims.merge(work.table(Entry(name, "cosines", CHANGED)).rows)
    return claims.assign(is_true=claims["position"] == 1)
