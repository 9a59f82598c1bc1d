"""When a prediction counts as an error."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def caption_loss(similarity: ArrayLike, beta: float) -> NDArray[np.float64]:
    """Eq. 3: 1 where a caption's similarity to its references is below `beta`, else 0.

    The paper prints the inequality the other way round, which would count good captions as errors.
    """
    similarity = np.asarray(similarity, dtype=np.float64)
    if np.isnan(similarity).any() or np.isnan(beta):
        raise ValueError("a caption similarity, or beta, is NaN")
    return (similarity < beta).astype(np.float64)


def choice_loss(candidate_scores: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """The 0-1 loss of picking the best of (n, c) candidates. A tie for the top is an error."""
    candidate_scores = np.asarray(candidate_scores)
    true_score = np.take_along_axis(candidate_scores, np.asarray(truth)[:, None], axis=1)
    return np.asarray((candidate_scores >= true_score).sum(axis=1) != 1, dtype=np.float64)
