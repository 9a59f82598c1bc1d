"""Table A.1: the same scores from other encoders."""

from collections.abc import Callable
from dataclasses import replace

from mapapsp_core.study.benchmarks import Benchmark


def on_shared_images(encoders: list[str]) -> Callable[[Benchmark], Benchmark]:
    """Cuts a benchmark and its labelled memories to the images that all these encoders have."""
    names = tuple(encoders)

    def shared(benchmark: Benchmark) -> Benchmark:
        ids = benchmark.work.shared_images(benchmark.spec, names)
        return replace(benchmark.subset(benchmark.rows["image_id"].isin(ids)), shared_with=names)

    return shared
