"""The encoder against a plain transformers loop."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks import inputs
from benchmarks.measure import Result, Setup, race, speedup
from benchmarks.plain import TYPES, PlainLoop, named
from mapapsp_core.devices import has_bfloat16
from mapapsp_core.extract.models.encoders import load_encoder
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.manifests import load_profile

Embed = Callable[[Sequence[Any]], Vectors]


def run(setup: Setup) -> Iterator[Result]:
    """SigLIP B/16 on the CPU, at the precision that a feature job takes there."""
    spec, count = load_profile("sample").encoder(), 1 if setup.tiny else 16
    ours, int8 = load_encoder(spec, "cpu"), load_encoder(spec, "cpu", int8=True)
    loops: dict[str, Embed] = {named(dtype): PlainLoop(spec, "cpu", dtype, 8) for dtype in TYPES}
    images, texts = inputs.photographs(count), inputs.captions(count)
    see, read = (partial(embed, half=True) for embed in (ours.embed_images, ours.embed_texts))
    yield from against(loops, images, {"images": see}, setup.rounds)
    both: dict[str, Embed] = {"texts": read, "texts with `--int8-text`": int8.embed_texts}
    yield from against(loops, texts, both, setup.rounds)
    if not has_bfloat16():
        yield Result("Embedding in bfloat16", "", "not run: this processor lacks it")


def against(
    loops: dict[str, Embed], items: Sequence[Any], ours: dict[str, Embed], rounds: int
) -> Iterator[Result]:
    """Each of `ours` against each loop. The cosines are the least with the first loop's vectors."""
    every = loops | ours
    for embed in ours.values():
        embed(items)  # a tower keeps its layers only after its first inputs
    vectors = {name: embed(items) for name, embed in every.items()}
    times = race(*(partial(embed, items) for embed in every.values()), rounds=rounds)
    seconds = dict(zip(every, times, strict=True))
    for name in ours:
        cosine = np.vecdot(vectors[name], vectors[next(iter(loops))]).min()
        for loop in loops:
            found = f"{speedup(seconds[name], seconds[loop])}; cosine {cosine:.4f}"
            yield Result(f"Embedding {len(items):,} {name}", loop, found)
