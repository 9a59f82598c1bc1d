"""Table 4: the images that a predictor cannot have seen, and judges of other models' answers."""

from typing import Any

import pandas as pd

from mapapsp_core.data.readers.common import read_json
from mapapsp_core.report.findings import NOTHING, by_task
from mapapsp_core.report.labels import escape_markdown
from mapapsp_core.report.pooling import measured
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace


def with_unseen_images(settings: Settings) -> dict[str, Any]:
    """The data sets and predictors whose manifests list such images, as arguments of `compare`."""
    work = Workspace(settings)
    specs = work.evaluated if work.profile.splits else []
    listed = {name: s.name for s in specs for name, p in s.predictors.items() if p.unseen}
    return {"datasets": list(listed.values()), "predictor": list(listed)}


def unseen_images(benchmark: Benchmark) -> Benchmark:
    """Only the answers for those images."""
    file = benchmark.spec.predictors[benchmark.predictor].unseen
    listed = read_json(benchmark.work.profile.splits / file)  # type: ignore[operator]
    return benchmark.subset(benchmark.rows["image_id"].isin(listed))


def by_predictor(frame: pd.DataFrame) -> str:
    """Markdown: the gains on each other model's answers. Pooled, one could hide the other."""
    others = measured(frame).query("task != 'captioning' and p_vlm != sp_vlm")
    titles = others["detail"].map(escape_markdown)
    each = others.groupby(titles, sort=False)
    return "\n\n".join(f"**Judging {title}:**\n\n{by_task(own)}" for title, own in each) or NOTHING
