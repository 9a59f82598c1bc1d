"""Figures 5 and E.3 to E.6: examples that each score accepts or rejects."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mapapsp_core.data.loading import load_dataset
from mapapsp_core.data.manifests import DatasetSpec, choose
from mapapsp_core.experiments.benchmarks import Benchmark, load_benchmark
from mapapsp_core.experiments.memories import load_memory, memory_sources
from mapapsp_core.experiments.negatives import wording
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.plans import Source
from mapapsp_core.features.store import Entry, NotComputedError, written_entry
from mapapsp_core.method.memory import Memory, proxy_weights
from mapapsp_core.method.scores import direct_scores, memory_scores

Case = tuple[bool, bool]  # whether PAPSP accepts, and whether MA-PAPSP does
CASES: tuple[Case, ...] = ((True, True), (True, False), (False, False), (False, True))


@dataclass(frozen=True)
class Example:
    """One prediction. A rank is the share of predictions that score no higher."""

    image: Path
    caption: str
    reference: str | None
    cider: float | None
    ranks: tuple[float, float]  # by PAPSP and by MA-PAPSP
    retrieved: list[tuple[str, float]]  # captions and their weights in Eq. 6
    negatives: list[str]


@dataclass(frozen=True)
class Gallery:
    """Where the predictions and the memory come from, and the examples of each case."""

    dataset: str
    predictor: str
    memory: str
    entries: int
    counts: dict[Case, int]
    examples: dict[Case, list[Example]]

    @property
    def summary(self) -> list[dict[str, object]]:
        """Each case's size and the names of its examples' files, for the result file."""
        return [
            {
                "papsp_accepts": case[0],
                "ma_papsp_accepts": case[1],
                "count": self.counts[case],
                "shown": [example.image.stem for example in self.examples[case]],
            }
            for case in CASES
        ]


def gallery(work: Workspace) -> Gallery:
    """Benchmark photographs if `data` is set, and otherwise those that ship in scikit-image."""
    settings, spec = work.settings, _shown(work)
    benchmark = load_benchmark(work, spec.name)
    data = load_dataset(work.profile, spec.name, settings.data or Path())
    captions = Source(work.profile, spec, data, {}, work.store).captions_of(benchmark.predictor)
    title, memory, texts = _real_memory(work, benchmark) if data.captions else _own_memory(work)
    k, predictions = min(settings.k_for("captioning"), len(memory)), benchmark.predictions
    plain = direct_scores(predictions, settings.temperature)["papsp"]
    ours = memory_scores(predictions, memory, k, settings.temperature)["ma_papsp"]
    ranks = pd.DataFrame({"plain": plain, "ours": ours}).rank(pct=True, method="max")
    found = memory.neighbours(predictions.images, k, encoder=work.encoder.name)
    weights, paths = proxy_weights(found.similarities), {p.id: p.path for p in data.pictures}
    references = {caption.image_id: caption.text for caption in reversed(data.captions)}
    predictor = spec.predictors[benchmark.predictor]
    negatives = wording(work, spec, benchmark.predictor, predictor.negatives[0])

    def example(row: int) -> Example:
        item = benchmark.items.iloc[row]
        id_, own = item["image_id"], ranks.iloc[row]
        retrieved = [(texts[n], w) for n, w in zip(found.rows[row], weights[row], strict=True)]
        facts = captions[id_], references.get(id_), item.get("cider"), (own["plain"], own["ours"])
        return Example(paths[id_], *facts, retrieved, negatives.get(id_, []))

    rows = typical_rows(ranks.to_numpy(), settings.coverage)
    return Gallery(
        spec.title,
        predictor.title,
        title,
        len(memory),
        {case: len(rows[case]) for case in CASES},
        {case: [*map(example, rows[case][: settings.examples])] for case in CASES},
    )


def typical_rows(ranks: np.ndarray, coverage: float) -> dict[Case, list[int]]:
    """Each case's rows of (n, 2) ranks, from the nearest to the case's mean ranks outwards.

    Each score accepts its top `coverage`. The losses play no part, so no score is flattered.
    """
    accepted, found = ranks > 1 - coverage, {}
    for case in CASES:
        rows = np.flatnonzero((accepted == case).all(axis=1))
        centre = ranks[rows].sum(axis=0) / max(len(rows), 1)
        distances = np.linalg.norm(ranks[rows] - centre, axis=1).round(9)
        found[case] = rows[np.argsort(distances, kind="stable")].tolist()
    return found


def _shown(work: Workspace) -> DatasetSpec:
    specs = work.of_task("captioning") if work.settings.data else work.of_purpose("gallery")
    if not specs:
        raise NotComputedError("the profile has no captioned photographs to show")
    name = work.settings.dataset if work.settings.data else None
    return choose({spec.name: spec for spec in specs}, name, "captioning data set")


def _real_memory(work: Workspace, benchmark: Benchmark) -> tuple[str, Memory, list[str]]:
    name, texts = work.settings.memory[0], []
    sources = memory_sources(work, benchmark.spec, name)
    for source in sources:
        if source.task == "classification":
            raise ValueError(f"the gallery needs a memory of captions, and {source.title} has none")
        data = load_dataset(work.profile, source.name, Path(str(work.settings.data)))
        by_id = {caption.id: caption.text for caption in data.captions}
        texts += [by_id[id_] for id_ in work.table(Entry(source.name, "captions")).rows["id"]]
    title = " and ".join(source.title for source in sources)
    return f"captions from {title}", load_memory(work, benchmark, name).memory, texts


def _own_memory(work: Workspace) -> tuple[str, Memory, list[str]]:
    """The captions that our own captioner wrote for a benchmark, which the store holds as text."""
    for spec in work.of_task("captioning"):
        for name, predictor in spec.predictors.items():
            if predictor.model:
                texts = work.table(written_entry(work.profile, spec.name, name)).rows["text"]
                vectors = work.table(Entry(spec.name, "predictions", name)).vectors["vector"]
                title = f"captions that {predictor.title} wrote for {spec.title}"
                return title, Memory(vectors, encoder=work.encoder.name), list(texts)
    raise NotComputedError("without `data`, the gallery needs a captioner that the profile runs")
