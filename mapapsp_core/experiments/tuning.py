"""An encoder tuned on a data set's in-domain memory: the real one if stored, or else a head."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from mapapsp_core.experiments.benchmarks import Benchmark
from mapapsp_core.experiments.memories import load_memory
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry, NotComputedError
from mapapsp_core.method.vectors import Vectors, unit

_HEAD = "a linear head on frozen image features replaces fine-tuning"
_STEPS, _MOST_IMAGES, _TEMPERATURE = 15, 4096, 0.01


def tuned_workspace(work: Workspace, benchmark: Benchmark) -> tuple[Workspace, tuple[str, ...]]:
    """The tuned encoder's tables, and how it stands in for the paper's, if it does."""
    spec = benchmark.spec
    domain = spec.in_domain_memory or spec.name
    real = work.with_encoder(work.encoder.tuned_on(domain))
    if real.store.path(Entry(spec.name, "images")).exists():
        return real, ()
    if domain not in work.heads:
        work.heads[domain] = _head_for(work, benchmark)
    head = work.heads[domain]
    return work.with_images(lambda images: unit(images + images @ head, "tuned images")), (_HEAD,)


def fit_head(images: Vectors, texts: Vectors, targets: np.ndarray, ridge: float) -> Vectors:
    """The (d, d) matrix W with which `images + images @ W` best pick their own `texts`.

    The loss is CLIP's image-to-text one, plus `ridge` times the squared size of W.
    """
    from scipy.optimize import minimize  # slow to import, and only one notebook needs it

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


def _head_for(work: Workspace, benchmark: Benchmark) -> Vectors:
    """Each memory image learns to pick its class's prompt, or its first caption."""
    memory = load_memory(work, benchmark, "in_domain").with_images()
    pairs = memory.entries.drop_duplicates("image").head(_MOST_IMAGES)
    if pairs.empty:
        raise NotComputedError("tuning needs images, and the in-domain memory has none")
    targets, distinct = pd.factorize(pairs["text"])
    images, texts = memory.images[pairs["image"]], memory.texts[distinct]
    return fit_head(images, texts, targets, work.settings.ridge)
