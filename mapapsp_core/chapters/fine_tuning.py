"""Table B.4: scores from an encoder tuned on the in-domain memory, or from a stand-in for one."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax

from mapapsp_core.method.naming import described
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.method.vectors import Vectors, unit
from mapapsp_core.store.folder import Entry, NotComputedError
from mapapsp_core.study.benchmarks import About, Benchmark, Control, load_benchmark, marked
from mapapsp_core.study.workspace import Workspace

_HEAD = "a linear head on frozen image features replaces fine-tuning"
_STEPS, _MOST_IMAGES, _TEMPERATURE = 15, 4096, 0.01


def tuned(score: AnyScore) -> Control:
    """Any score, on the tuned encoder's vectors of the same answers."""
    return marked(_on_tuned_vectors, score, **described(score))


def _on_tuned_vectors(score: AnyScore, benchmark: Benchmark) -> tuple[ArrayLike, About]:
    work, stand_ins = _tuned_workspace(benchmark)
    is_own = benchmark.predictor == benchmark.work.encoder.name
    same = load_benchmark(work, benchmark.spec, None if is_own else benchmark.predictor)
    vectors = replace(same.vectors, chosen=benchmark.vectors.chosen)
    values, about = replace(benchmark, work=work, vectors=vectors).run(score)
    notes = (*stand_ins, *about.get("note", ()))
    return values, about | {"sp_vlm": f"{benchmark.work.encoder.name}_tuned", "note": notes}


def fit_head(images: Vectors, texts: Vectors, targets: np.ndarray, ridge: float) -> Vectors:
    """The (d, d) matrix W with which `images + images @ W` best pick their own `texts`.

    The loss is CLIP's image-to-text one, plus `ridge` times the squared size of W.
    """
    own, size = (np.arange(len(images)), targets), images.shape[1]

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        head = flat.reshape(size, size).astype(np.float32)
        chances = log_softmax((images + images @ head) @ texts.T / _TEMPERATURE, axis=1)
        error = np.exp(chances)
        error[own] -= 1
        slope = images.T @ (error @ texts) / (_TEMPERATURE * len(images))
        return -chances[own].mean() + ridge * flat @ flat, slope.ravel() + 2 * ridge * flat

    start, limits = np.zeros(size * size), {"maxiter": _STEPS, "maxcor": 2}
    found = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options=limits)
    return np.asarray(found.x.reshape(size, size), np.float32)


def _tuned_workspace(benchmark: Benchmark) -> tuple[Workspace, tuple[str, ...]]:
    """The tuned encoder's tables, and how it stands in for the paper's, if it does."""
    work, spec = benchmark.work, benchmark.spec
    domain = spec.in_domain_memory or spec.name
    real = work.with_encoder(work.encoder.tuned_on(domain))
    if real.store.path(Entry(spec.name, "images")).exists():
        return real, ()
    key = "tuned", domain, work.profile.name, work.settings.ridge
    return work.kept(key, partial(_with_head, benchmark)), (_HEAD,)


def _with_head(benchmark: Benchmark) -> Workspace:
    """Each memory image learns to pick its class's prompt, or its first caption."""
    source = benchmark.memory("in_domain")
    if not source.memory.has_images:
        raise NotComputedError("tuning needs images, and the in-domain memory has none")
    texts, images = source.memory.pairs()
    is_first = ~source.with_images().entries["image_id"].duplicated()
    rows = np.flatnonzero(is_first)[:_MOST_IMAGES]
    labels = source.with_images().entries["label"].to_numpy()[rows]
    targets = (
        pd.factorize(labels)[0] if source.memory.usual_side == "image" else np.arange(len(rows))
    )
    distinct = texts[rows[np.unique(targets, return_index=True)[1]]]
    head = fit_head(images[rows], distinct, targets, benchmark.work.settings.ridge)
    return benchmark.work.with_images(lambda own: unit(own + own @ head, "tuned images"))
