"""How fast the feature job could feed a GPU."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.measure import Result, Setup
from benchmarks.processes import python

_PROGRAM = Path(__file__).with_name("free_model.py")


def run(setup: Setup) -> Iterator[Result]:
    """From JPEG files or sentences to a finished table, with a model that costs nothing."""
    images, texts = (256, 4096) if setup.tiny else (1024, 16_384)
    folder = setup.scratch / "feeding"
    shutil.rmtree(folder, ignore_errors=True)
    inputs.jpeg_files(folder, images)
    (folder / "captions.json").write_text(json.dumps(inputs.captions(texts)))
    said = [python(tree, folder, _PROGRAM, setup.rounds).said for tree in setup.trees]
    for kind, work in {"images": "images of 640 x 480", "captions": "texts"}.items():
        rates = [median(json.loads(own.splitlines()[-1])[kind]) for own in said]
        found = f"{', '.join(f'{rate:,.0f}' for rate in rates)} a second"
        found = f"{rates[0] / rates[1]:.2f}x as fast ({found})" if setup.release else found
        yield Result(f"Feeding {work} to a model that costs nothing", setup.against, found)
