"""The feature job: how fast it embeds, and how fast it could feed a GPU."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch

from benchmarks import inputs
from benchmarks.measure import Result, Setup, race
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.models.encoders import load_encoder
from mapapsp_core.extract.plans import Plan
from mapapsp_core.store.folder import Entry, Store
from mapapsp_core.store.manifests import load_profile


def real(setup: Setup) -> Iterator[Result]:
    """With SigLIP B/16, whose loading the median leaves out."""
    images, texts = (1, 1) if setup.tiny else (24, 64)
    found = _rates(setup, load_encoder(load_profile("sample").encoder(), "cpu"), images, texts)
    yield Result(f"The feature job, on {images} JPEG files", "", found["images"])
    yield Result(f"The feature job, on {texts} texts", "", found["captions"])


def free(setup: Setup) -> Iterator[Result]:
    """With a GPU's batches, and a model that costs nothing."""
    encoder: Any = load_encoder(load_profile("sample").encoder(), "cpu")
    noise, encoder.batcher.size = torch.randn(256, 768), 256

    def features(batch: torch.Tensor, half: bool) -> torch.Tensor:
        return noise[: len(batch)] + torch.randn(768)  # a repeated vector is stored only once

    encoder.image_features = encoder.text_features = features
    images, texts = (256, 4096) if setup.tiny else (1024, 16_384)
    found = _rates(setup, encoder, images, texts, batch_size=1024)
    for kind, work in {"images": "images of 640 x 480", "captions": "texts"}.items():
        yield Result(f"Feeding {work} to a stand-in model that costs nothing", "", found[kind])


def _rates(setup: Setup, encoder: Any, images: int, texts: int, **how: Any) -> dict[str, str]:
    """From JPEG files or sentences to a finished table."""
    shutil.rmtree(folder := setup.scratch / "feeding", ignore_errors=True)
    spec = load_profile("sample").encoder()
    given: dict[str, Sequence[Any]] = {
        "images": inputs.jpeg_files(folder, images),
        "captions": inputs.captions(texts),
    }

    def fill(kind: str) -> None:
        keyed = {f"{number:024x}": one for number, one in enumerate(given[kind])}
        rows = pd.DataFrame({"number": range(len(keyed))})
        plan = Plan(Entry("set", kind), rows, {"vector": [*keyed]}, keyed)
        with TemporaryDirectory(dir=folder) as root:
            FeatureJob(Store(Path(root), spec), lambda int8: encoder, half=True, **how).run([plan])

    seconds = race(*(partial(fill, kind) for kind in given), rounds=setup.rounds)
    rates = {kind: len(given[kind]) / own for kind, own in zip(given, seconds, strict=True)}
    return {kind: f"{rate:,.{0 if rate > 100 else 1}f} a second" for kind, rate in rates.items()}
