"""Figures 5 and E.3 to E.6: captioned photographs that may be shown, and who accepts them."""

import base64
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML

from mapapsp_core.data.images import open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.data.readers.gallery import gallery_captions
from mapapsp_core.method import equations
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.memory_folder import MemoryFolder
from mapapsp_core.method.scores import Floats
from mapapsp_core.store.folder import Entry, NotComputedError, rewritten_entry
from mapapsp_core.store.manifests import DatasetSpec, choose
from mapapsp_core.study.benchmarks import Benchmark, benchmark, load_benchmark
from mapapsp_core.study.memories import is_folder, source_specs
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_NEIGHBOURS_SHOWN = 4


@dataclass(frozen=True, repr=False)
class Gallery:
    """Captions with their photographs, and a memory with its words."""

    about: str
    rows: pd.DataFrame  # path, credit, caption, loss, verdict and negatives of each item
    items: Items
    memory: Memory
    words: list[str]  # of each entry of the memory

    def find(self, *captions: str) -> list[int]:
        """The rows of these captions."""
        return [list(self.rows["caption"]).index(caption) for caption in captions]

    def retrieved(self, row: int, k: int) -> dict[str, float]:
        """The `k` captions nearest to a row's photograph, with their weights in Eq. 6."""
        found = self.memory.neighbours(self.items.images[[row]], k, encoder=self.items.encoder)
        texts = [self.words[n] for n in found.rows[0]]
        return dict(zip(texts, equations.weights(found.similarities)[0], strict=True))

    def cards(self, rows: Iterable[int], scores: Mapping[str, Floats], k: int = 0) -> HTML:
        """Each photograph with its captions' scores. With `k`, what MA-PAPSP compares, too."""
        cards = []
        for _, own in self.rows.iloc[list(rows)].groupby("path", sort=False):
            lines = [self._caption(row, scores, bool(k)) for row in own.index]
            if k:
                nearest = [*self.retrieved(own.index[0], k).items()][:_NEIGHBOURS_SHOWN]
                lines.append(f"The nearest of {k} retrieved captions, with their weights:")
                lines[-1] += "".join(
                    f"<br>{weight:.3f} <i>{escape(t)}</i>" for t, weight in nearest
                )
            cards.append(
                '<div class="example tex2jax_ignore mathjax_ignore" style="display: flex; '
                f'flex-wrap: wrap; gap: 1em"><div style="flex: 0 0 220px; font-size: 11px">'
                f"{photograph(own.iloc[0], 220)}{escape(own['credit'].iloc[0])}</div>"
                f'<div style="flex: 1 1 18em"><p>{"</p><p>".join(lines)}</p></div></div>'
            )
        return HTML("".join(cards))

    def _caption(self, row: int, scores: Mapping[str, Floats], with_negatives: bool) -> str:
        own = self.rows.iloc[row]
        numbers = (
            f"{name}: {values[row]:.3f}".removesuffix(".000") for name, values in scores.items()
        )
        facts = [" · ".join(numbers)]
        if with_negatives and own["negatives"]:
            facts += [f"Negative: {text}" for text in own["negatives"]]
        heading = f"<b>{escape(own['caption'])}</b> {escape(own['verdict'])}"
        return "<br>".join([heading, *map(escape, facts)])


def photograph(row: "pd.Series[Any]", width: int) -> str:
    """A row's photograph, as HTML that needs no other file."""
    image, file = open_image(row["path"]), io.BytesIO()
    image.thumbnail((round(1.5 * width),) * 2)
    image.save(file, "JPEG", quality=85)
    return (
        f'<img alt="A photograph with the caption: {escape(row["caption"])}" style="margin: 0; '
        f'width: {width}px; height: {width * 3 // 4}px; object-fit: contain" '
        f'src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
    )


def load_gallery(settings: Settings | None = None) -> Gallery:
    """The photographs that come with the book or, if `data` is set, a benchmark's."""
    work = Workspace(settings := settings or Settings())
    if settings.data:
        return _of_benchmark(work, settings.data)
    if not work.store.path(Entry("gallery", "images")).exists():  # a store need not hold them
        work = Workspace(Settings(device=settings.device))
    answers = benchmark("gallery", settings=work.settings, part="test")
    rows = gallery_captions().loc[answers.rows["image_id"]].reset_index(drop=True)
    rows["loss"] = (rows["fault"] != "").astype(float)
    rows["verdict"] = [f"Wrong: {fault}." if fault else "Right." for fault in rows["fault"]]
    return _with_memory(answers, rows, "in_domain", Path())


def sort_into_cases(ranks: pd.DataFrame, coverage: float) -> dict[tuple[bool, bool], list[int]]:
    """The rows that the first two columns of ranks each accept or reject, the most typical first.

    A score accepts its top `coverage`. The losses play no part, so no score is flattered.
    """
    two, cases = ranks.iloc[:, :2].to_numpy(), {}
    for case in [(True, True), (True, False), (False, False), (False, True)]:
        rows = np.flatnonzero(((two > 1 - coverage) == case).all(axis=1))
        centre = two[rows].sum(axis=0) / max(len(rows), 1)
        distances = np.linalg.norm(two[rows] - centre, axis=1).round(9)
        cases[case] = rows[np.argsort(distances, kind="stable")].tolist()
    return cases


def _of_benchmark(work: Workspace, folder: Path) -> Gallery:
    specs = {spec.name: spec for spec in work.of_task("captioning")}
    if not specs:
        raise NotComputedError("the profile has no captioned photographs to show")
    spec = choose(specs, work.settings.dataset, "captioning data set")
    answers, data = load_benchmark(work, spec), load_dataset(work.profile, spec.name, folder)
    ids = answers.rows["image_id"]
    rows = pd.DataFrame(
        {"caption": answers.items.sentences, "loss": answers.losses(), "credit": ""}
    )
    rows["path"] = ids.map({picture.id: picture.path for picture in data.pictures})
    references = ids.map({caption.image_id: caption.text for caption in reversed(data.captions)})
    rows["verdict"] = [
        f"{'Wrong' if loss else 'Right'}, by a CIDEr of {cider:.2f}. A reference: {reference}"
        for loss, cider, reference in zip(
            rows["loss"], answers.rows["cider"], references, strict=True
        )
    ]
    return _with_memory(answers, rows, work.settings.small_memories[0], folder)


def _with_memory(answers: Benchmark, rows: pd.DataFrame, name: str, folder: Path) -> Gallery:
    work, spec = answers.work, answers.spec
    predictor, negatives = spec.predictors[answers.predictor], {}
    entry = rewritten_entry(work.profile, spec.name, answers.predictor, predictor.negatives[0])
    if work.store.path(entry).exists():  # a store holds no one else's words
        negatives = work.table(entry).rows.set_index("image_id").T.to_dict("list")
    rows = rows.assign(negatives=[negatives.get(id_, []) for id_ in answers.rows["image_id"]])
    title, words = _words(work, spec, name, folder)
    about = (
        f"This build shows {len(rows):,} captions of {spec.title}, written by {predictor.title} "
        f"and embedded by {work.encoder.title}. It searches {len(words):,} captions in {title}."
    )
    memory = answers.items.memory(name)
    return Gallery(about, rows, answers.items, memory, words)


def _words(work: Workspace, spec: DatasetSpec, name: str, folder: Path) -> tuple[str, list[str]]:
    """A memory's title, and its captions in the order of its vectors."""
    if is_folder(name):
        own = MemoryFolder.open(Path(name))
        return Path(name).name, own.captions(np.arange(own.size))
    sources, words = source_specs(work, spec, name), []
    for source in sources:
        if source.task == "classification":
            raise ValueError(f"the gallery needs a memory of captions, and {source.title} has none")
        texts = {c.id: c.text for c in load_dataset(work.profile, source.name, folder).captions}
        words += [texts[id_] for id_ in work.table(Entry(source.name, "captions")).rows["id"]]
    return " and ".join(source.title for source in sources), words
