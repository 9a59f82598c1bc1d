"""Table C.4: where the hard negatives come from."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from mapapsp_core.chapters import latency
from mapapsp_core.report.html import Cells, HtmlTable
from mapapsp_core.report.labels import negatives_label
from mapapsp_core.store.folder import NotComputedError, rewritten_entry, written_entry
from mapapsp_core.store.manifests import NEGATIVE_RULES, choose
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import select
from mapapsp_core.study.workspace import Workspace


def captioners(work: Workspace) -> dict[str, str]:
    """Those that have more than one kind of negatives, each with its data set."""
    predictors = [(s.name, name, p) for s in work.evaluated for name, p in s.predictors.items()]
    if not (found := {name: dataset for dataset, name, p in predictors if len(p.negatives) > 1}):
        raise NotComputedError("no predictor of the profile lists more than one kind of negatives")
    return found


def kinds(work: Workspace) -> dict[str, str]:
    """The rules and language models to compare, by their titles."""
    specs = (work.profile.dataset(d).predictors[name] for name, d in captioners(work).items())
    known = {Path(kind).stem: kind for spec in specs for kind in spec.negatives}
    chosen = [choose(known, name, "kind of negatives") for name in work.settings.negatives or known]
    return {negatives_label(work.profile, kind): kind for kind in chosen}


def rule_against_models(result: Comparison, work: Workspace) -> list[Comparison]:
    """The gains of the paper's rule over each language model."""
    return [
        result.against(
            negatives=kind,
            only=lambda row: row.get("negatives") == "all_nouns",
            called="gain_over_language_model",
        )
        for kind in kinds(work).values()
        if kind not in NEGATIVE_RULES
    ]


def timings(work: Workspace) -> pd.DataFrame:
    """The time that each kind takes to write."""
    return select(latency.add_up(latency.with_negatives(work), work), stage="negatives")


def example_table(work: Workspace) -> HtmlTable:
    """Figure E.2: the first captions that our own captioner wrote, each with its negatives."""
    sections: dict[str, list[Cells]] = {}
    for name, dataset in captioners(work).items():
        if sections or not work.profile.dataset(dataset).predictors[name].model:
            continue
        for title, kind in kinds(work).items():
            with suppress(NotComputedError):  # a store may hold only their vectors
                captions = work.table(written_entry(work.profile, dataset, name)).rows
                made = work.table(rewritten_entry(work.profile, dataset, name, kind)).rows
                for _, text, *own in captions.merge(made).head(work.settings.examples).to_numpy():
                    sections.setdefault(text, []).append([title, " / ".join(own)])
    caption = "The first captions that our captioner wrote, and three negatives of each kind."
    return HtmlTable(caption, ["Made by", "Negatives"], sections, numeric=False)
