"""Controls that cannot see the image. What one of them gains, a score has not gained by looking."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.naming import described
from mapapsp_core.method.scores import AnyScore, Floats, MaPapsp
from mapapsp_core.method.vectors import distinct_rows
from mapapsp_core.report.labels import TASKS
from mapapsp_core.study.benchmarks import About, Benchmark, Control
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results, record
from mapapsp_core.study.workspace import Workspace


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


def save_in_groups(settings: Settings, *results: Results) -> Results:
    """Each row's `group` is its task, but the swapped sets stand apart from the paper's."""
    rows = pd.concat([result.frame for result in results], ignore_index=True)
    swapped = Workspace(settings).profile.swapped
    own = {n: "Swapped, far" if spec.passed_over else "Swapped" for n, spec in swapped.items()}
    groups = rows["dataset"].map(own).fillna(rows["task"].map(TASKS))
    return record("blind", settings, rows.assign(group=groups))
