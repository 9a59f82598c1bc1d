"""`Scorer` against plain loops, from JPEG files to scores."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import inputs
from benchmarks.measure import Result, Setup, race, speedup
from benchmarks.plain import TYPES, PlainLoop, named
from mapapsp_core import Scorer
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.manifests import load_profile


def run(setup: Setup) -> Iterator[Result]:
    """On both sides, the models are loaded and the class sentences embedded already."""
    count, spec = 2 if setup.tiny else 32, load_profile("sample").encoder()
    shutil.rmtree(folder := setup.scratch / "scoring", ignore_errors=True)
    files, captions = inputs.jpeg_files(folder, count), inputs.captions(count)
    classes, loops = inputs.nouns()[:count], [PlainLoop(spec, "cpu", dtype, 8) for dtype in TYPES]
    prompts = loops[-1]([f"a photo of a {name}." for name in classes])

    def cosines(loop: PlainLoop) -> Vectors:
        return np.asarray(np.vecdot(loop([*map(Image.open, files)]), loop(captions)))

    def softmax(loop: PlainLoop) -> Vectors:
        odds = np.exp(100 * loop([*map(Image.open, files)]) @ prompts.T)
        return np.asarray(odds.diagonal() / odds.sum(axis=1))

    cases: dict[str, tuple[Scorer, list[str], Callable[[PlainLoop], Any]]] = {
        "short captions by `papsp`": (Scorer(method="papsp", device="cpu"), captions, cosines),
        "labels by `contrastive`": (
            Scorer(method="contrastive", classes=classes, device="cpu"),
            classes,
            softmax,
        ),
    }
    for work, (scorer, answers, plain) in cases.items():
        ours = partial(scorer.score, {"image": files, "prediction": answers})
        ours()  # which loads the model
        own, *peers = race(ours, *(partial(plain, loop) for loop in loops), rounds=setup.rounds)
        for dtype, seconds in zip(TYPES, peers, strict=True):
            yield Result(f"`Scorer`, {count} {work}", named(dtype), speedup(own, seconds))
