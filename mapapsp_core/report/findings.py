"""Sentences computed from a result file, so that they stay true when the settings change."""

import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.report.labels import as_text, column_label, listing, memory_label
from mapapsp_core.report.tables import memories, own_cells
from mapapsp_core.report.verdicts import BETTER, UNCLEAR, WORSE, verdicts


def headline(table: pd.DataFrame) -> str:
    """A Markdown table that counts each method's verdicts against PAPSP."""
    judged = verdicts(table)
    lines = ["| Against PAPSP | Better | Unclear | Worse | Median gain |", "|:--|--:|--:|--:|--:|"]
    methods = {f"MA-PAPSP, {as_text(memory_label(m))}": ("ma_papsp", m) for m in memories(table)}
    methods["Contrastive step only, no memory"] = ("contrastive", "none")
    for label, method in methods.items():
        rows = _of(judged, *method)
        counts = [str(_count(rows, word)) for word in (BETTER, UNCLEAR, WORSE)]
        cells = [*counts, _percent(rows["value"].median())] if len(rows) else ["not run"] * 4
        lines.append(f"| {' | '.join([label, *cells])} |")
    return "\n".join(lines)


def answer(table: pd.DataFrame) -> str:
    """The main result in a few sentences of Markdown, one for each memory."""
    over_papsp, over_contrastive = verdicts(table), verdicts(table, "gain_over_contrastive")
    lines = []
    for memory in memories(table):
        if len(rows := _of(over_papsp, "ma_papsp", memory)):
            without = _of(over_contrastive, "ma_papsp", memory)
            lines.append(
                f"- **With our {as_text(memory_label(memory))}, MA-PAPSP beats PAPSP in "
                f"{_count(rows, BETTER)} of {len(rows)} comparisons and loses in "
                f"{_count(rows, WORSE)}.** Against the same score with no memory at all, it wins "
                f"{_count(without, BETTER)} and loses {_count(without, WORSE)}."
            )
    return "\n".join(lines) or "MA-PAPSP was not run with these settings."


def paper_claim(table: pd.DataFrame) -> str:
    """What the paper reports for the encoder that was run."""
    gains = own_cells(table).query("metric == 'gain'")["paper_value"].dropna()
    if gains.empty:
        return "The paper reports no result for this encoder."
    return (
        f"With this encoder and its own generic memory, the paper reports a gain in "
        f"{(gains > 0).sum()} of the {len(gains)} columns of its Table 2, from "
        f"{_percent(gains.min())} to {_percent(gains.max())} (median {_percent(gains.median())})."
    )


def outcomes(table: pd.DataFrame, profile: Profile, metric: str = "gain") -> str:
    """A Markdown list that names where each method is better and worse than the baseline."""
    judged = verdicts(table, metric)
    methods = {f"With the {as_text(memory_label(m))}": ("ma_papsp", m) for m in memories(table)}
    lines = [
        f"- **{k}**, MA-PAPSP {_outcome(_of(judged, *m), profile)}" for k, m in methods.items()
    ]
    if len(alone := _of(judged, "contrastive", "none")):
        lines.append(f"- **With no memory**, the contrastive score {_outcome(alone, profile)}")
    return "\n".join(lines)


def setup(settings: Settings, profile: Profile) -> str:
    """The settings of this build, in a sentence."""
    k = f"{settings.k_for('captioning')}"
    if settings.k_for("classification") != settings.k_for("captioning"):
        k += f" ({settings.k_for('classification')} for classification)"
    return (
        f"This build uses the **{as_text(profile.name)}** profile and "
        f"**{as_text(profile.encoder(settings.encoder).title)}**, with the {settings.variant} "
        f"variant, K = {k} and temperature {settings.temperature:g}. A caption is an error when "
        f"its CIDEr is below {settings.beta:g}, or its METEOR below {settings.beta_meteor:g}. "
        f"Intervals come from {settings.resamples:,} resamples with seed {settings.seed}."
    )


def _of(judged: pd.DataFrame, method: str, memory: str) -> pd.DataFrame:
    return judged[(judged["method"] == method) & (judged["memory"] == memory)]


def _count(rows: pd.DataFrame, verdict: str) -> int:
    return int((rows["verdict"] == verdict).sum())


def _outcome(rows: pd.DataFrame, profile: Profile) -> str:
    if rows.empty:
        return "was not run."
    clauses = []
    for word in (BETTER, WORSE):
        found = rows.loc[rows["verdict"] == word, ["dataset", "loss"]].itertuples(index=False)
        names = [as_text(column_label(profile, *column)) for column in found]
        clauses.append(f"{word} on {listing(names)}" if names else f"{word} on none")
    return f"is {'; '.join(clauses)}. Unclear: {_count(rows, UNCLEAR)} of {len(rows)}."


def _percent(value: float) -> str:
    return f"{value:+.0f}%".replace("-", "\N{MINUS SIGN}")
