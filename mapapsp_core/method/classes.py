"""A memory's labelled images, and the classifier that is fitted to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.memory import Memory
from mapapsp_core.method.vectors import Vectors, distinct_rows, spans

Labelled = tuple[Vectors, NDArray[np.intp]]

_SAME_TEXT = 0.999  # a cosine
_IMAGES_AT_ONCE = 4096


@dataclass(frozen=True)
class ClassModel:
    """Gaussian classes with one shared covariance. Each that has images has a column."""

    classes: NDArray[np.intp]
    counts: NDArray[np.intp]
    weights: NDArray[np.float64]
    offsets: NDArray[np.float64]


def labelled_images(memory: Memory, prompts: Vectors) -> Labelled:
    """The memory's images whose caption is one of the (c, d) class prompts, and their classes."""
    images, labels = zip(
        (prompts[:0], np.zeros(0, np.intp)), *_blocks(memory, prompts), strict=True
    )
    return np.concatenate(images), np.concatenate(labels)


def class_model(memory: Memory, prompts: Vectors) -> ClassModel:
    """Fitted in closed form, from sums that take the same room however many images there are."""
    return _fitted(memory, prompts.astype(np.float32).tobytes(), len(prompts))


@lru_cache(maxsize=1)  # a scorer asks again for each batch
def _fitted(memory: Memory, prompt_bytes: bytes, class_count: int) -> ClassModel:
    prompts = np.frombuffer(prompt_bytes, np.float32).reshape(class_count, -1)
    size = prompts.shape[1]
    counts, sums = np.zeros(class_count, np.intp), np.zeros(prompts.shape)
    products = np.zeros((size, size))
    for images, labels in _blocks(memory, prompts):
        wide = images.astype(np.float64)
        counts += np.bincount(labels, minlength=class_count)
        np.add.at(sums, labels, wide)
        products += wide.T @ wide
    classes, total = np.flatnonzero(counts), max(int(counts.sum()), 1)
    means, centre = sums[classes] / counts[classes, None], sums.sum(axis=0) / total
    within = (products - means.T @ sums[classes]) / total
    # The mean variance on the diagonal keeps this invertible with one image a class.
    ridge = max((np.trace(products) / total - centre @ centre) / size, 1e-9) * np.eye(size)
    weights = np.linalg.solve(within + ridge, means.T)
    return ClassModel(classes, counts[classes], weights, -np.vecdot(means, weights.T) / 2)


def _blocks(memory: Memory, prompts: Vectors) -> Iterator[Labelled]:
    for span in spans(memory.image_count, _IMAGES_AT_ONCE):
        texts, images = memory.pairs(span)
        firsts, which = distinct_rows(texts)
        similarities = texts[firsts] @ prompts.T
        known = (similarities.max(axis=1) > _SAME_TEXT)[which]
        yield images[known], similarities.argmax(axis=1)[which][known]
