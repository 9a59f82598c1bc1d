"""The scores against Flickr8k's expert ratings, in place of CIDEr."""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from mapapsp_core.data.loading import load_dataset
from mapapsp_core.method.scores import Floats
from mapapsp_core.selective.bootstrap import Estimate, resample_counts
from mapapsp_core.study.benchmarks import load_benchmark
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import estimated, to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

CLIPSCORE_TAU_C = 51.2  # Hessel et al., 2021, Table 1
_MOST_RESAMPLES = 200


def tau_c(scores: Floats, marks: Floats) -> float:
    """In percent, for (n,) scores and (n, raters) marks. Each mark is a pair with its score."""
    repeated = np.repeat(scores, marks.shape[1])
    return float(100 * kendalltau(repeated, marks.ravel(), variant="c").statistic)


def taus(result: Comparison, settings: Settings) -> pd.DataFrame:
    """Each score's tau-c with the mean rating and, given the data, with each rating."""
    (case,), work = result.cases, Workspace(settings)
    pairs = load_benchmark(work, work.profile.dataset("flickr8k"), "rated").rows
    marks = {"tau_c": pairs[["rating"]].to_numpy()}
    if settings.data:
        rated = pd.DataFrame(load_dataset(work.profile, "flickr8k", settings.data).rated)
        marks["tau_c_each_rater"] = np.array([*pairs.merge(rated, how="left")["marks"]])
    count = min(settings.resamples, _MOST_RESAMPLES)
    counts = np.concatenate([*resample_counts(len(pairs), pairs["group"], count, settings.seed)])
    drawn = [np.repeat(np.arange(len(pairs)), row.astype(int)) for row in counts]

    def estimate(scores: Floats, own: Floats) -> Estimate:
        return Estimate(tau_c(scores, own), np.array([tau_c(scores[r], own[r]) for r in drawn]))

    return to_frame(
        estimated(case.rows[name], metric, estimate(scores, own))
        for name, scores in case.values.items()
        for metric, own in marks.items()
    )
