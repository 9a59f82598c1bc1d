"""Table 4: the images that a predictor cannot have seen, and what we expected of BLIP."""

from collections.abc import Mapping
from typing import Any

from mapapsp_core.data.readers.common import read_json
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.report.labels import Markdown
from mapapsp_core.scores import Consensus, Grounded, Papsp
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.compare import compare
from mapapsp_core.study.paper import papers_encoders
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results
from mapapsp_core.study.workspace import Workspace

BLIP, _GENERIC = "blip_large", "MA-PAPSP, generic memory"
# Committed before any score met BLIP large's captions: whether each gain over PAPSP is clear.
EXPECTED: list[tuple[str, bool, dict[str, Any]]] = [
    ("MA-PAPSP with the generic memory", False, {"method": _GENERIC}),
    ("The same with SO400M", False, {"method": _GENERIC, "sp_vlm": "siglip_so400m"}),
    ("MA-PAPSP with the in-domain memory", False, {"method": "MA-PAPSP, in-domain memory"}),
    ("The softmax alone", False, {"method": "Contrastive only"}),
    ("Our `consensus`", True, {"method": "Consensus"}),
    ("By CHAIR, MA-PAPSP with the generic memory", False, {"method": _GENERIC, "loss": "chair"}),
    ("By CHAIR, our `grounded`", True, {"method": "Grounded", "loss": "chair"}),
]


def with_other_encoders(scores: Mapping[str, AnyScore], settings: Settings) -> list[Results]:
    """The captioners that the paper has, under its other main encoder."""
    specs = Workspace(settings).of_task("captioning")
    names = [name for spec in specs for name, own in spec.predictors.items() if own.paper_name]
    how: dict[str, Any] = {"predictor": names, "table": "table_4", "settings": settings}
    encoders = papers_encoders(settings)
    if len(encoders) < 2 or not names:
        return []
    both = compare(scores, "PAPSP", "captioning", encoder=encoders, **how)
    return [both.where(sp_vlm=encoders[1:])]


def for_expectations(table: Results, scores: Mapping[str, AnyScore], settings: Settings) -> Results:
    """BLIP's rows of Table 4, with our own scores and under CHAIR."""
    specs = [s.name for s in Workspace(settings).of_task("captioning") if BLIP in s.predictors]
    how: dict[str, Any] = {"predictor": BLIP, "table": "table_4_expected", "settings": settings}
    ours = compare({"PAPSP": Papsp(), "Consensus": Consensus()}, datasets=specs, **how)
    by_truth = compare({**scores, "Grounded": Grounded()}, "PAPSP", specs, loss="chair", **how)
    return ours.save(by_truth, table.where(p_vlm=BLIP))


def expectations(table: Results) -> Markdown:
    """Each expectation, with the gain that was then measured."""
    lines = []
    for name, gains, wanted in EXPECTED:
        found = table.gain(**{"loss": ["cider", "meteor"], **wanted})
        if found.better or found.unclear or found.worse:
            outcome = "Held" if found.better == gains else "Did not hold"
            expected = "a clear gain" if gains else "no clear gain"
            lines.append(f"- {name}: {expected}. **{outcome}:** {found}.")
    return Markdown("\n".join(lines) or "BLIP large was not run in this build.")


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
