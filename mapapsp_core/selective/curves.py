"""Risk-coverage curves (Eq. 1, 2) and the numbers that summarise them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class RiskCoverage:
    """One point for each distinct score, from the strictest threshold to the most lenient.

    Accepting every item with `score >= threshold[i]` accepts the fraction `coverage[i]` of all
    items, and their mean loss is `risk[i]`.
    """

    threshold: Floats
    coverage: Floats
    risk: Floats

    def risk_at_coverage(self, coverage: float) -> float:
        """The risk at the strictest threshold that accepts at least `coverage` of the items."""
        if not 0 <= coverage <= 1:
            raise ValueError(f"coverage must lie between 0 and 1, not {coverage}")
        return float(self.risk[np.searchsorted(self.coverage, coverage - 1e-12)])

    def coverage_at_risk(self, risk: float) -> float:
        """The largest coverage whose risk is at most `risk`, or 0. Observed, not guaranteed."""
        if not risk >= 0:
            raise ValueError(f"risk must be at least 0, not {risk}")
        return float(self.coverage[self.risk <= risk + 1e-12].max(initial=0.0))


def risk_coverage(scores: ArrayLike, losses: ArrayLike) -> RiskCoverage:
    """The risk-coverage curve (Eq. 1, 2). Items with equal scores are accepted together.

    Args:
        scores: Shape (n,). Higher means more confident.
        losses: Shape (n,), not negative; usually 1 for an error and 0 otherwise.

    >>> risk_coverage([0.9, 0.8, 0.7, 0.6], [0, 1, 0, 1]).risk.round(2).tolist()
    [0.0, 0.5, 0.33, 0.5]
    """
    scores, losses = checked(scores, losses)
    order, ends = ranking(scores)
    accepted = ends + 1
    total_loss = np.cumsum(losses[order])[ends]
    return RiskCoverage(scores[order][ends], accepted / len(scores), total_loss / accepted)


def aurc(scores: ArrayLike, losses: ArrayLike) -> float:
    """The area under the risk-coverage curve; lower is better.

    Trapezoids from coverage 0 to 1, where the risk at 0 is that of the top-scoring group. A
    constant score gives the mean loss.

    >>> round(aurc([0.9, 0.8, 0.7, 0.6], [0, 1, 0, 1]), 4)
    0.2708
    """
    curve = risk_coverage(scores, losses)
    return _area(curve.coverage, curve.risk, curve.risk[0])


def augrc(scores: ArrayLike, losses: ArrayLike) -> float:
    """The area under the generalized risk, risk times coverage (Traub et al., 2024).

    >>> augrc([0.9, 0.8, 0.7, 0.6], [0, 1, 0, 1])
    0.1875
    """
    curve = risk_coverage(scores, losses)
    return _area(curve.coverage, curve.risk * curve.coverage, 0)


def oracle_scores(losses: ArrayLike) -> Floats:
    """The best possible scores: lowest loss first, with no ties."""
    return -np.argsort(np.argsort(_column(losses, "losses"))).astype(np.float64)


def oracle_aurc(losses: ArrayLike) -> float:
    """The AURC of a score that ranks every correct item above every error."""
    return aurc(oracle_scores(losses), losses)


def oracle_augrc(losses: ArrayLike) -> float:
    """The AUGRC of a score that ranks every correct item above every error."""
    return augrc(oracle_scores(losses), losses)


def excess_aurc(scores: ArrayLike, losses: ArrayLike) -> float:
    """AURC less the oracle's: the part that a better score could remove.

    It can fall just below zero when a near-perfect score ties many errors, because the curve is
    a straight line across a tie.
    """
    return aurc(scores, losses) - oracle_aurc(losses)


def excess_augrc(scores: ArrayLike, losses: ArrayLike) -> float:
    """AUGRC less the oracle's."""
    return augrc(scores, losses) - oracle_augrc(losses)


def group_numbers(groups: ArrayLike, count: int) -> NDArray[np.intp]:
    """For each of `count` items, the place of its group among the sorted ones."""
    # As objects, since NumPy would give every text the room of the longest.
    labels = groups if isinstance(groups, np.ndarray) else np.asarray(groups, dtype=object)
    if labels.shape != (count,):
        raise ValueError(f"lengths differ: {count} items and groups of shape {labels.shape}")
    return np.unique(labels, return_inverse=True)[1]


def ranking(scores: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The order from highest score to lowest, and where in it each run of equal scores ends."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    return order, np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))


def checked(scores: ArrayLike, losses: ArrayLike) -> tuple[Floats, Floats]:
    """Both as float arrays, or an error that says what is wrong with them."""
    scores, losses = _column(scores, "scores"), _column(losses, "losses")
    if len(scores) != len(losses):
        raise ValueError(f"lengths differ: {len(scores)} scores and {len(losses)} losses")
    if len(bad := np.flatnonzero((losses < 0) | np.isinf(losses))):
        raise ValueError(f"losses must be finite and not negative: found {losses[bad[0]]}")
    return scores, losses


def _area(coverage: Floats, height: Floats, height_at_zero: float) -> float:
    return float(np.trapezoid(np.append(height_at_zero, height), np.append(0, coverage)))


def _column(values: ArrayLike, name: str) -> Floats:
    try:
        column = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers: {error}") from error
    if column.ndim != 1:
        raise ValueError(f"{name} must have one value an item, not the shape {column.shape}")
    if not len(column):
        raise ValueError(f"{name} are empty: at least one item is needed")
    if len(bad := np.flatnonzero(np.isnan(column))):
        raise ValueError(f"{name} hold {len(bad)} NaN value(s), the first at index {bad[0]}")
    return column
