"""Table 4: the images that a predictor cannot have seen, and what we expected of BLIP."""

from typing import Any

from mapapsp_core.data.readers.common import read_json
from mapapsp_core.report.labels import Markdown
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results
from mapapsp_core.study.workspace import Workspace

_GENERIC = "MA-PAPSP, generic memory"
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


def expectations(table: Results, predictor: str = "blip_large") -> Markdown:
    """Each expectation, with the gain that was then measured."""
    lines = []
    for name, gains, wanted in EXPECTED:
        found = table.gain(**{"p_vlm": predictor, "loss": ["cider", "meteor"], **wanted})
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
