"""The sweeps behind our constants."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from mapapsp_core.chapters.claim_kinds import fitted_things
from mapapsp_core.chapters.hallucination import require_data
from mapapsp_core.files import bundled
from mapapsp_core.method.consensus import Consensus
from mapapsp_core.method.constants import Constants
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.report import style, tables
from mapapsp_core.report.labels import Markdown
from mapapsp_core.report.pooling import gains
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.compare import compare
from mapapsp_core.study.results import save_json
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.tuning import Tuning, climb, tune

_RECORDED = "consensus_sweep"


def consensus_fit(settings: Settings) -> list[Tuning]:
    """It needs `data`. Without that there is the recorded fit, but only for the same settings."""
    if settings.data:
        score, task, sweep = fit = tune(Consensus(), "captioning", settings)
        found = {"constants": score.constants_for(task)}
        save_json(_RECORDED, settings, **found, sweep=sweep.round(6).to_dict("list"))
        return [fit]
    saved = json.loads((bundled("data_manifests") / f"{_RECORDED}.json").read_bytes())
    if settings != Settings(**saved["settings"], results=settings.results, device=settings.device):
        return []
    score = Consensus(constants=saved["constants"])
    return [Tuning(score, "captioning", pd.DataFrame(saved["sweep"]))]


def grounded_fit(settings: Settings) -> list[Tuning]:
    """A logistic regression on the long captions' things, and then a sweep of the others."""
    settings = settings.changed(part="validation")
    try:
        require_data(settings)
    except NotComputedError:
        return []
    things = fitted_things(settings)
    lead = (things["cosine"] - things["rival"]).to_numpy(float)[:, None]
    model = LogisticRegression(C=np.inf, tol=1e-8).fit(lead, things["is_true"])
    prior, slope = logit(things["is_true"].mean()), model.coef_.item()
    found = {"prior": prior, "slope": slope, "even_lead": (prior - model.intercept_.item()) / slope}
    score = Grounded(constants={name: float(f"{value:.2g}") for name, value in found.items()})

    def compared(tried: dict[str, Any]) -> pd.DataFrame:
        both = ["long", "nebula"]
        return gains(compare(tried, None, "coco_truth", predictor=both, settings=settings).frame)

    return [climb(score, "captioning", ["unchecked", "sentence_weight"], compared, settings)]


def save(fits: list[Tuning], settings: Settings) -> pd.DataFrame:
    """Write `constants.json` among the results, and return all the sweeps."""
    constants: dict[str, dict[str, Constants]] = defaultdict(dict)
    for score, task, _ in fits:
        constants[score.kind][task] = score.constants_for(task)
    save_json("constants", settings, constants=constants)
    return pd.concat([fit.sweep for fit in fits], ignore_index=True)


def figure(sweeps: pd.DataFrame) -> Figure:
    """The gain at each multiple of each constant."""
    named = sweeps.assign(name=sweeps["kind"] + ": " + sweeps["constant"])
    gains = named.pivot_table("gain", "name", "multiple", sort=False).rename(columns="{:g}".format)
    found, (axes,) = style.panels(1, 0.23 * len(gains), 1)
    sns.heatmap(gains, vmin=-25, vmax=25, cmap="RdBu", annot=True, fmt="+.1f", cbar=False, ax=axes)
    axes.set(xlabel="Multiple of the constant", ylabel="", title="Gain in validation AURC (%)")
    return found


def table(sweeps: pd.DataFrame) -> Markdown:
    """Each constant, beside the best other value that was tried."""
    best = sweeps.loc[sweeps.groupby(["kind", "constant"], sort=False)["gain"].idxmax()]
    rows = [
        [f"`{r.kind}`", f"`{r.constant}`", f"{r.kept:g}", f"{r.tried:g}", tables.pooled_cell(r)]
        for r in best.itertuples()
    ]
    return tables.markdown(rows, ["Score", "Constant", "Value", "Best other value", "Its gain"])
