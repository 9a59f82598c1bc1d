"""Seeded bootstrap intervals, paired between methods and clustered by group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.selective.curves import Floats, augrc, aurc, checked, group_numbers, ranking

Name = TypeVar("Name")
Counts = NDArray[np.int64]

METRICS = {"aurc": aurc, "augrc": augrc}
_BLOCK_VALUES = 30_000  # resamples are taken in blocks that fit a CPU's cache
_ALMOST_NOTHING = 1e-300  # in place of no items, so that their risk is 0 and not 0 / 0


@dataclass(frozen=True)
class Estimate:
    """A value on the data as observed, and its value on each resample."""

    value: float
    resampled: Floats

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The percentile interval."""
        if not 0 < confidence < 1:
            raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
        low, high = np.quantile(self.resampled, [(1 - confidence) / 2, (1 + confidence) / 2])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference of two estimates from one call of `bootstrap`."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def weighted_sum(estimates: Sequence[Estimate], weights: ArrayLike) -> Estimate:
    """A mean or a slope of estimates that were made on the same resamples."""
    total = np.asarray(weights) @ np.stack([np.append(e.resampled, e.value) for e in estimates])
    return Estimate(float(total[-1]), total[:-1])


def percent_gain(method: Estimate, baseline: Estimate) -> Estimate:
    """How much lower `method` is than `baseline`, in percent. Both come from one `bootstrap`.

    Data with no error gives every method an area of 0, which counts as no gain.
    """
    ours, theirs = (np.append(e.resampled, e.value) for e in (method, baseline))
    gains = 100 * np.divide(theirs - ours, theirs, out=np.zeros_like(ours), where=theirs > 0)
    return Estimate(float(gains[-1]), gains[:-1])


def adjusted_interval(gain: Estimate, comparisons: int) -> tuple[float, float]:
    """A `percent_gain`'s 95% interval, widened to hold for `comparisons` gains at once.

    Bonferroni's tails lie beyond what a thousand resamples can show. So each arm of the
    percentile interval is stretched as a normal one would be, on the log of the ratio of areas.
    """
    low, middle, high = np.quantile(np.log1p(-gain.resampled / 100), [0.025, 0.5, 0.975])
    stretch = NormalDist().inv_cdf(0.025 / comparisons) / NormalDist().inv_cdf(0.025)
    worst, best = -100 * np.expm1(middle + stretch * (np.array([high, low]) - middle))
    return float(worst), float(best)


def bootstrap(
    scores: Mapping[Name, ArrayLike],
    losses: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    metric: str = "aurc",
    resamples: int = 1000,
    seed: int = 0,
) -> dict[Name, Estimate]:
    """Estimate `metric` for each method's scores, on the same resamples for all of them.

    Args:
        scores: For each method, shape (n,).
        losses: Shape (n,).
        groups: Shape (n,). Items of one image, video or patient are drawn together.
        metric: `aurc` or `augrc`.
        resamples: How many times to redraw the groups, with replacement.
        seed: The same seed gives the same resamples.
    """
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    return bootstrap_areas(scores, losses, groups, [metric], resamples, seed)[metric]


def bootstrap_areas(
    scores: Mapping[Name, ArrayLike],
    losses: ArrayLike,
    groups: ArrayLike | None,
    metrics: Sequence[str],
    resamples: int,
    seed: int,
) -> dict[str, dict[Name, Estimate]]:
    """`bootstrap` for several metrics at little more than the cost of one."""
    if not scores or resamples < 1:
        raise ValueError("the bootstrap needs at least one method and one resample")
    ranked = {name: _ranked(*checked(column, losses)) for name, column in scores.items()}
    blocks: dict[Name, list[list[Floats]]] = {name: [] for name in scores}
    for counts in resample_counts(np.size(losses), groups, resamples, seed):
        for name, own in ranked.items():
            blocks[name].append(_areas(counts, *own, metrics))
    return {
        metric: {
            name: Estimate(METRICS[metric](column, losses), np.hstack(blocks[name])[row])
            for name, column in scores.items()
        }
        for row, metric in enumerate(metrics)
    }


def resample_counts(
    n: int, groups: ArrayLike | None, resamples: int, seed: int
) -> Iterator[Counts]:
    """Blocks of shape (resamples in the block, n): how often each item is drawn."""
    group_of = np.arange(n) if groups is None else group_numbers(groups, n)
    rng, block, size = np.random.default_rng(seed), max(1, _BLOCK_VALUES // n), group_of.max() + 1
    for start in range(0, resamples, block):
        draws = rng.integers(size, size=(min(block, resamples - start), size))
        counts = np.array([np.bincount(draw, minlength=size) for draw in draws])
        yield counts if groups is None else counts.take(group_of, axis=1)


def _ranked(scores: Floats, losses: Floats) -> tuple[Any, Any, Any]:
    """Sorted once. A resample then only changes how often each item counts."""
    order, ends = ranking(scores)
    is_binary = np.isin(losses, (0, 1)).all()  # a running sum of whole numbers is faster
    return order, ends, losses[order].astype(np.int64 if is_binary else np.float64)


def _areas(
    counts: Counts, order: Any, ends: Any, losses: Any, metrics: Sequence[str]
) -> list[Floats]:
    """Each metric, for each row of `counts`."""
    drawn = counts.take(order, axis=1)
    accepted, total_loss = drawn.cumsum(axis=1), (drawn * losses).cumsum(axis=1)
    if len(ends) < len(order):  # tied items are accepted together
        accepted, total_loss = accepted.take(ends, axis=1), total_loss.take(ends, axis=1)
        drawn = np.diff(accepted, prepend=0)
    n, widths, found = accepted[:, -1], drawn.astype(float), {}
    if "augrc" in metrics:
        found["augrc"] = _trapezoids(widths, total_loss.astype(float)) / (n * n)
    if "aurc" in metrics:
        risk = total_loss / (accepted + _ALMOST_NOTHING)
        # The top items may not have been drawn: the curve starts level, at the first that was.
        first = np.arange(len(n)), (drawn > 0).argmax(axis=1)
        found["aurc"] = (_trapezoids(widths, risk) + drawn[first] * risk[first] / 2) / n
    return [found[metric] for metric in metrics]


def _trapezoids(widths: Floats, heights: Floats) -> Floats:
    """For each row, the area under a line that starts at 0."""
    return np.asarray(np.vecdot(widths, heights) + np.vecdot(widths[:, 1:], heights[:, :-1])) / 2
