"""The feature job against a release's: how fast it embeds, and how fast it could feed a GPU."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.measure import Result, Setup
from benchmarks.processes import python

_PROGRAM = Path(__file__).with_name("feature_job.py")


def real(setup: Setup) -> Iterator[Result]:
    """With SigLIP B/16, whose loading the median leaves out."""
    images, texts = (1, 1) if setup.tiny else (24, 64)
    found = _rates(setup, "real", images, texts)
    yield Result(f"The feature job, on {images} JPEG files", setup.against, found["images"])
    yield Result(f"The feature job, on {texts} texts", setup.against, found["captions"])


def free(setup: Setup) -> Iterator[Result]:
    """With a model that costs nothing."""
    found = _rates(setup, "free", *((256, 4096) if setup.tiny else (1024, 16_384)))
    for kind, work in {"images": "images of 640 x 480", "captions": "texts"}.items():
        yield Result(f"Feeding {work} to a model that costs nothing", setup.against, found[kind])


def _rates(setup: Setup, model: str, images: int, texts: int) -> dict[str, str]:
    """From JPEG files or sentences to a finished table."""
    folder = setup.scratch / "feeding"
    shutil.rmtree(folder, ignore_errors=True)
    inputs.jpeg_files(folder, images)
    (folder / "captions.json").write_text(json.dumps(inputs.captions(texts)))
    said = [python(tree, folder, _PROGRAM, setup.rounds, model).said for tree in setup.trees]
    each = [json.loads(own.splitlines()[-1]) for own in said]
    return {kind: _compared([median(own[kind]) for own in each]) for kind in each[0]}


def _compared(rates: list[float]) -> str:
    shown = f"{', '.join(f'{rate:,.{0 if rate > 100 else 1}f}' for rate in rates)} a second"
    return f"{rates[0] / rates[1]:.2f}x as fast ({shown})" if len(rates) > 1 else shown
