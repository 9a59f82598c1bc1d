"""Table A.1: the same scores from other encoders."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from mapapsp_core.method.scores import AnyScore
from mapapsp_core.report.findings import NOTHING, by_task
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import encoder_title, escape_markdown, listing, percent
from mapapsp_core.report.pooling import measured
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.paper import papers_encoders, printed, record
from mapapsp_core.study.settings import Settings


def on_shared_images(encoders: list[str]) -> Callable[[Benchmark], Benchmark]:
    """Cuts a benchmark and its labelled memories to the images that all these encoders have."""
    names = tuple(encoders)

    def shared(benchmark: Benchmark) -> Benchmark:
        ids = benchmark.work.shared_images(benchmark.spec, names)
        return replace(benchmark.subset(benchmark.rows["image_id"].isin(ids)), shared_with=names)

    return shared


def shared_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Each score's rows on the data sets where every encoder has it: only those pool alike."""
    rows = measured(frame)
    encoders = rows.groupby(["dataset", "method"])["sp_vlm"].transform("nunique")
    rows = rows[encoders == rows["sp_vlm"].nunique()]
    # One score's encoders then follow each other in a summary.
    return rows.sort_values(["task", "method"], key=lambda names: names.factorize()[0])


def shared_summary(frame: pd.DataFrame) -> str:
    """Markdown: the data sets that every encoder has, and each encoder's gains on them."""
    if (shared := shared_cells(frame)).empty:
        return NOTHING
    titles = escape_markdown(listing(shared["title"].unique()))
    return f"The shared data sets are {titles}.\n\n{by_task(shared)}"


def on_the_same_items(scores: Mapping[str, AnyScore], table: str, settings: Settings) -> str:
    """Markdown: the gains with each of the paper's two encoders. Saves them as `table`."""
    if len(encoders := papers_encoders(settings)) < 2:
        return "Not run: this build has only one of the paper's two encoders."
    shared = on_shared_images(encoders)
    result = compare(scores, encoder=encoders, change=shared, table=table, settings=settings)
    record(table, settings, result.frame)
    return (
        "Both encoders are scored here on the same items, with "
        "the same labelled images. Their caption memories [may differ](data.ipynb). "
        f"Every value is in `results/{table}.csv`.\n\n{shared_summary(result.frame)}"
    )


def printed_gains() -> HtmlTable:
    """For each of the paper's encoders, how MA-PAPSP's AURC compares with PAPSP's."""
    keys = ["sp_vlm", "dataset", "loss"]
    areas = printed("table_a1").pivot_table("paper_value", keys, "method", sort=False)
    percents = 100 * (1 - areas["ma_papsp"] / areas["papsp"])
    rows = [
        [encoder_title(str(encoder)), f"{(own > 0).sum()} of {len(own)}", percent(own.median())]
        for encoder, own in percents.groupby("sp_vlm", sort=False)
    ]
    header = ["Encoder", "Columns with a gain", "Median gain"]
    return HtmlTable("The paper's gains, computed from its printed AURCs.", header, {"": rows})
