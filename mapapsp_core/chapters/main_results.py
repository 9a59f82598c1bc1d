"""Table 2: would another captioner, or other classes and data sets, change the answer?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from mapapsp_core.chapters.controls import neighbour_sources
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.report.findings import NOTHING, gain, pooled_cell
from mapapsp_core.report.labels import encoder_title, escape_markdown
from mapapsp_core.report.pooling import gains
from mapapsp_core.report.tables import markdown
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.paper import papers_encoders, record
from mapapsp_core.study.results import select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

CHECKS = "table_2_checks"


def run_checks(scores: Mapping[str, AnyScore], settings: Settings) -> pd.DataFrame:
    """Save the scores on every captioner and with classes resampled, and their sources."""
    scores = {name: s for name, s in scores.items() if getattr(s, "kind", "") != "proxy"}
    every = compare(scores, "PAPSP", "captioning", predictor="all", table=CHECKS, settings=settings)
    classes = compare(
        scores,
        "PAPSP",
        "classification",
        encoder=papers_encoders(settings),
        change=grouped_by_class,
        table=CHECKS,
        settings=settings,
    )
    over_softmax = every.against("Contrastive only", called="gain_over_contrastive")
    frames = {
        "captioners": pd.concat([every.frame, over_softmax.frame]),
        "classes": classes.frame,
        "sources": neighbour_sources(Workspace(settings), "large_out_of_domain"),
    }
    return record(CHECKS, settings, *(frame.assign(check=name) for name, frame in frames.items()))


def grouped_by_class(benchmark: Benchmark) -> Benchmark:
    """The bootstrap then draws whole classes."""
    return replace(benchmark, rows=benchmark.rows.assign(group=benchmark.rows["label"]))


def headline(table: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """The rows behind every summary: Table 2's for its first encoder, with all the captioners."""
    first = select(table, sp_vlm=table["sp_vlm"].iloc[0]).query("task != 'captioning'")
    rows = pd.concat([select(checks, check="captioners"), first], ignore_index=True)
    return rows.query("kind != 'proxy'")


def with_first_captioner(checks: pd.DataFrame) -> pd.DataFrame:
    """Table 2's captioners as they were at first, with Show and Tell on MS-COCO."""
    rows = select(checks, check="captioners")
    has_both = {"show_and_tell", "blip2"} <= {*rows["p_vlm"]}
    return rows[rows["p_vlm"].isin(["show_and_tell", "blip2"] if has_both else [])]


def checks_table(table: pd.DataFrame, checks: pd.DataFrame) -> str:
    """Markdown: each score's gain over PAPSP under each check."""
    names = list(select(gains(checks), metric="gain")["method"].unique())
    rows = []
    for title, own in _checked(table, checks):
        found = [gain(own, method=name) for name in names]
        if any(pd.notna(one.gain) for one in found):
            rows.append([title, *(pooled_cell(g) if pd.notna(g.gain) else "" for g in found)])
    return markdown(rows, ["Gain over PAPSP", *map(escape_markdown, names)]) or NOTHING


def _checked(table: pd.DataFrame, checks: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Captioning, all captioners", select(checks, check="captioners")
    yield "Captioning, with Show and Tell for VinVL", with_first_captioner(checks)
    for name, own in select(checks, check="classes").groupby("sp_vlm", sort=False):
        encoder = f"<br><small>{escape_markdown(encoder_title(str(name)))}</small>"
        yield f"Classification, with classes resampled{encoder}", own
        usual = select(table, task="classification", sp_vlm=name)
        if (is_ucf := usual["dataset"] == "ucf101").any():
            yield f"Classification, without UCF-101{encoder}", usual[~is_ucf]
