"""One item's score against PAPSP's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import vectors
from benchmarks.inputs import PHOTOGRAPHS
from benchmarks.measure import Result, Setup, race
from mapapsp_core import Memory, Scorer


def run(setup: Setup) -> Iterator[Result]:
    """From an image file to its score, with a compressed memory of a million captions."""
    memory = Memory.open(
        vectors.stored(setup.scratch / "1000000", 1_000_000).with_index("compressed").path
    )
    classes, image = [f"thing number {n}" for n in range(100)], PHOTOGRAPHS / "chelsea.png"
    cases: dict[str, tuple[dict[str, Any], str]] = {
        "a class by MA-PAPSP": ({"method": "ma_papsp", "classes": classes}, classes[0]),
        "a caption by the fused score": ({"method": "fused"}, "a cat looks at the camera"),
    }
    for name, (settings, prediction) in cases.items():
        both = settings, settings | {"method": "papsp"}
        item = [{"image": image, "prediction": prediction}]
        runs = [partial(Scorer(memory, device="cpu", **own).score, item) for own in both]
        race(*runs, rounds=20)  # loads the models and the index
        ours, plain = race(*runs, rounds=25)
        found = f"{ours / plain:.2f}x the time ({1000 * ours:.0f} ms, {1000 * plain:.0f} ms)"
        work = f"Scoring {name}, {len(memory):,} entries"
        yield Result(work, "PAPSP", found)
