"""Table A.1: the same scores from other encoders."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from mapapsp_core.method.scores import AnyScore
from mapapsp_core.report.labels import Markdown, escape_markdown, listing
from mapapsp_core.report.tables import NOTHING
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.paper import papers_encoders
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results


def on_shared_images(encoders: list[str]) -> Callable[[Benchmark], Benchmark]:
    """Cuts a benchmark and its labelled memories to the images that all these encoders have."""
    names = tuple(encoders)

    def shared(benchmark: Benchmark) -> Benchmark:
        ids = benchmark.work.shared_images(benchmark.spec, names)
        return replace(benchmark.subset(benchmark.rows["image_id"].isin(ids)), shared_with=names)

    return shared


def shared_summary(result: Results) -> Markdown:
    """Each score's gains on the data sets where every encoder has it: only those pool alike."""
    rows = result.measured().frame
    encoders = rows.groupby(["dataset", "method"])["sp_vlm"].transform("nunique")
    if (rows := rows[encoders == rows["sp_vlm"].nunique()]).empty:
        return NOTHING
    # One score's encoders then follow each other.
    rows = rows.sort_values(["task", "method"], key=lambda names: names.factorize()[0])
    titles = escape_markdown(listing(rows["title"].unique()))
    return Markdown(f"The shared data sets are {titles}.\n\n{Results(rows).summary()}")


def on_the_same_items(scores: Mapping[str, AnyScore], table: str, settings: Settings) -> Markdown:
    """The gains with each of the paper's two encoders. Saves them as `table`."""
    if len(encoders := papers_encoders(settings)) < 2:
        return Markdown("Not run: this build has only one of the paper's two encoders.")
    shared = on_shared_images(encoders)
    result = compare(scores, encoder=encoders, change=shared, table=table, settings=settings)
    result.save()
    return Markdown(
        "Both encoders are scored here on the same items, with the same labelled images. Their "
        f"caption memories [may differ](data.ipynb).\n\n{shared_summary(result)}"
    )
