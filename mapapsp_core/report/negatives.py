"""Views of the kinds of hard negatives."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mapapsp_core.data.manifests import Profile
from mapapsp_core.experiments.results import select
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import as_text, listing, negatives_label
from mapapsp_core.report.series import Series, measured, method


def each_kind(profile: Profile, kinds: Sequence[str], memory: str) -> list[Series]:
    """One memory's score with no negatives, and with each kind."""
    plain = method("papsp") if memory == "none" else method("proxy", memory)
    contrasted = method("contrastive") if memory == "none" else method("ma_papsp", memory)
    named = (contrasted.varied(negatives_label(profile, k), negatives=Path(k).stem) for k in kinds)
    return [plain.varied("No negatives"), *named]


def times(table: pd.DataFrame, profile: Profile, kinds: Sequence[str]) -> str:
    """Our time for one caption's negatives, and the paper's."""
    rows = select(table, metric="milliseconds")
    ours = [
        f"{cell.value:,.0f} ms for *{as_text(negatives_label(profile, kind))}*"
        for kind in kinds
        for cell in select(measured(rows), negatives=Path(kind).stem).itertuples()
    ]
    paper = rows["paper_value"]
    printed = f"The paper's times, on a GPU, run from {paper.min():.0f} to {paper.max():.0f} ms."
    if not ours:
        return f"This store has no timings: run `mapapsp latency`. {printed}"
    where = as_text(measured(rows)["note"].iloc[0].split(",")[0])
    return f"Writing one caption's negatives takes {listing(ours)} ({where}). {printed}"


def example_table(examples: Sequence[tuple[str, dict[str, list[str]]]], of: Profile) -> HtmlTable:
    """A section for each caption, with a row for each kind of its negatives."""
    sections = {
        text: [[negatives_label(of, kind), " / ".join(own)] for kind, own in negatives.items()]
        for text, negatives in examples
    }
    caption = "The first captions that our captioner wrote, and three negatives of each kind."
    return HtmlTable(caption, ["Made by", "Negatives"], sections, numeric=False)
