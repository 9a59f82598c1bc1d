"""Controls that cannot see the image. What one of them gains, a score has not gained by looking."""

from dataclasses import replace

import numpy as np

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.naming import described
from mapapsp_core.method.scores import AnyScore, Floats, MaPapsp
from mapapsp_core.method.vectors import distinct_rows
from mapapsp_core.study.benchmarks import About, Benchmark, Control


def with_other_images(score: AnyScore) -> Control:
    """`score`, when each answer is shown with another test image, drawn at random."""

    def control(whole: Benchmark) -> tuple[Floats, About]:
        firsts, which = distinct_rows(whole.vectors.images)
        ring = np.random.default_rng(whole.work.settings.seed).permutation(len(firsts))
        other = np.roll(ring, 1)[np.argsort(ring)]
        shown = replace(whole.vectors, images=whole.vectors.images[firsts[other[which]]])
        values, about = replace(whole, vectors=shown).run(score)
        return np.asarray(values), about | {"kind": "other_image"}

    return control


def with_one_proxy(score: MaPapsp) -> Control:
    """`score`, when every image gets the same proxy: the mean of all the images' own."""

    def control(whole: Benchmark) -> tuple[Floats, About]:
        filled = whole.work.settings.filling(score, whole.spec.task)
        mean = Memory([filled.proxies(whole.items).mean(axis=0)], encoder=whole.items.encoder)
        values = replace(filled, k=1, variant=None, search=None)(whole.items.with_memory(mean))
        return values, described(filled) | {"kind": "one_proxy"}

    return control
