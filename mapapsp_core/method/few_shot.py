"""Known ways to classify with a few labelled images, each used as a confidence in an answer.

Each has a weight among our constants. Its other numbers were chosen by hand on validation data.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.classes import labelled_images
from mapapsp_core.method.constants import Tunable, shipped
from mapapsp_core.method.items import Items
from mapapsp_core.method.naming import MemoryChoice
from mapapsp_core.method.scores import Floats, contrastive_log_odds, cosines
from mapapsp_core.method.search import CannotAnswerError
from mapapsp_core.method.vectors import Vectors

Labels = NDArray[np.intp]
_RIVALS = "knn", "linear_probe", "tip_adapter", "discriminant"
_WEIGHTS = {kind: shipped()[kind]["classification"]["weight"] for kind in _RIVALS}


def shots_of_every_class(items: Items, memory: MemoryChoice) -> tuple[Vectors, Labels]:
    """The memory's labelled images, and their classes."""
    shots, labels = labelled_images(items.memory(memory), items.candidates)
    if len(set(labels)) < len(items.candidates):
        raise CannotAnswerError("a few-shot score needs a memory with images of every class")
    return shots, labels


def prototype_cosines(queries: np.ndarray, shots: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """For (n, d) queries, a column for each label: their cosine with the mean of its shots."""
    means = pd.DataFrame(shots).groupby(labels).mean()
    return pd.DataFrame(cosines(queries, means), columns=means.index)


def knn(queries: Vectors, shots: Vectors, labels: Labels, weight: float = _WEIGHTS["knn"]) -> Any:
    """The mean cosine with each class's five nearest images."""
    near = queries @ shots.T
    each = [np.sort(near[:, labels == label])[:, -5:].mean(axis=1) for label in np.unique(labels)]
    return weight * np.stack(each, axis=1)


def linear_probe(
    queries: Vectors, shots: Vectors, labels: Labels, weight: float = _WEIGHTS["linear_probe"]
) -> Any:
    """Logistic regression, with a hundredth of the default penalty."""
    from sklearn.linear_model import LogisticRegression

    # Scaling the vectors sets the penalty, whose own argument has no one name across versions.
    fitted = LogisticRegression(max_iter=500).fit(10 * shots, labels)
    return weight * fitted.predict_log_proba(10 * queries.astype(np.float64))


def tip_adapter(
    queries: Vectors, shots: Vectors, labels: Labels, weight: float = _WEIGHTS["tip_adapter"]
) -> Any:
    """Zhang et al. (arXiv:2207.09519), without fine-tuning: each image votes for its class."""
    return weight * np.exp(5.5 * (queries @ shots.T - 1)) @ (labels[:, None] == np.unique(labels))


def discriminant(
    queries: Vectors, shots: Vectors, labels: Labels, weight: float = _WEIGHTS["discriminant"]
) -> Any:
    """Wang et al. (arXiv:2402.04087): Gaussians with one covariance, shrunk by their rule."""
    means, (count, size) = pd.DataFrame(shots).groupby(labels).mean(), shots.shape
    covariance = np.cov(shots - means.loc[labels].to_numpy(), rowvar=False)
    shrunk = (count - 1) * covariance + np.trace(covariance) * np.eye(size)
    weights = size * np.linalg.solve(shrunk, means.T)
    return weight * (queries @ weights - np.vecdot(means.to_numpy(), weights.T) / 2)


@dataclass(frozen=True)
class FewShot(Tunable):
    """Eq. 8 on the cosines plus `classifier(queries, shots, labels)`, which is (n, classes)."""

    title = "Few-shot"
    classifier: Any
    memory: MemoryChoice = "in_domain"

    @property
    def kind(self) -> str:  # type: ignore[override]
        return str(self.classifier.__name__)

    def __call__(self, items: Items) -> Floats:
        fit = cosines(items.images, items.candidates) + self.term(items)
        return contrastive_log_odds(fit, items.chosen)

    def term(self, items: Items) -> Floats:
        """What the classifier adds to each class's cosine, (n, c)."""
        shots, labels = shots_of_every_class(items, self.memory)
        return np.asarray(self.classifier(items.images, shots, labels, **self.constants or {}))
