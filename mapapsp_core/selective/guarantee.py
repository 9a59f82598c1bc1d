"""A threshold whose selective risk is guaranteed: Learn-then-Test (Angelopoulos et al., 2021)."""

import hashlib
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.selective.curves import Floats, checked, group_numbers, ranking

ACCEPT_ALL = float(np.finfo(np.float64).min)  # finite, so that JSON can hold it
_PILOT_SHARE, _MOST_STARTS = 0.04, 4
_GROWTH = 1.25 ** np.arange(1, 32)  # the multiples of the data that are tried for `more_labels`


@dataclass(frozen=True)
class Guarantee:
    """With probability `1 - delta`, new items with `score >= threshold` have at most `risk`.

    Attributes:
        threshold: None if no threshold can be certified.
        risk: The promised mean loss of accepted items.
        delta: The chance, over the draw of the labelled items, that the promise is false.
        n: The number of labelled items.
        coverage: The share of them that the threshold accepts.
        observed_risk: The mean loss of those.
        more_labels: With no threshold, roughly how many more items like these would give one.
            None if even the most confident sixteenth of them is too often wrong.
    """

    threshold: float | None
    risk: float
    delta: float
    n: int
    coverage: float = 0.0
    observed_risk: float | None = None
    more_labels: int | None = None

    def summary(self) -> str:
        """The result in a few sentences."""
        promise = f"a risk of at most {self.risk:g} with probability {1 - self.delta:g}"
        if self.threshold is None:
            advice = "Even the top sixteenth is wrong too often, so more labels may not help."
            if self.more_labels:
                advice = f"About {self.more_labels:,} more labelled items might give one."
            return f"No threshold guarantees {promise}, from {self.n:,} items. {advice}"
        # Every digit is printed, since a rounded threshold may accept other items.
        rule = (
            "every item" if self.threshold == ACCEPT_ALL else f"scores of {self.threshold} or more"
        )
        return (
            f"Accepting {rule} guarantees {promise}. That accepts {self.coverage:.1%} "
            f"of the {self.n:,} labelled items, and their mean loss is {self.observed_risk:.3f}."
        )

    def accepts(self, scores: ArrayLike) -> NDArray[np.bool_]:
        """Which scores pass. NaN never does."""
        floor = np.nan if self.threshold is None else self.threshold
        return np.asarray(scores, dtype=np.float64) >= floor


def calibrate(
    scores: ArrayLike,
    losses: ArrayLike,
    risk: float,
    delta: float = 0.1,
    groups: ArrayLike | None = None,
) -> Guarantee:
    """The most lenient threshold that can be certified to have a selective risk of at most `risk`.

    The items must be drawn independently, from the same source as those that will be scored.

    Args:
        scores: Shape (n,). Higher means more confident.
        losses: Shape (n,), from 0 to 1.
        risk: The highest acceptable mean loss among accepted items.
        delta: The acceptable chance that the threshold does not keep to it.
        groups: Shape (n,), for items that share an image, a video or a patient. One of each group
            is drawn, and the promise is for one drawn from a new group.

    >>> calibrate(range(10), [0] * 10, risk=0.1).threshold is None
    True
    >>> calibrate(range(30), [0] * 30, risk=0.1).coverage
    1.0
    """
    for name, value in {"risk": risk, "delta": delta}.items():
        if not 0 < value < 1:
            raise ValueError(f"{name} must lie between 0 and 1, not {value}")
    scores, losses = _independent(scores, losses, groups)
    threshold = _Tests(scores, losses, _start_count(len(scores), risk, delta)).walk(risk, delta)
    if threshold is None:
        more = _more_labels(scores, losses, risk, delta)
        return Guarantee(None, risk, delta, len(scores), more_labels=more)
    accepted = losses[scores >= threshold]
    coverage = len(accepted) / len(scores)
    return Guarantee(threshold, risk, delta, len(scores), coverage, float(accepted.mean()))


def lowest_risk(
    scores: ArrayLike, losses: ArrayLike, delta: float = 0.1, groups: ArrayLike | None = None
) -> float | None:
    """The lowest whole percentage for which `calibrate` gives a threshold.

    >>> lowest_risk(range(10), [0] * 10)
    0.21
    """
    scores, losses = _independent(scores, losses, groups)
    tests = cache(partial(_Tests, scores, losses))
    for risk in (percent / 100 for percent in range(1, 100)):
        if tests(_start_count(len(scores), risk, delta)).can_start(risk, delta):
            return risk
    return None


def p_values(accepted: ArrayLike, total_loss: ArrayLike, risk: float, binary: bool) -> Floats:
    """The chance of so little loss if the true risk were `risk` or more.

    It is the binomial tail for losses of 0 and 1, and otherwise the Hoeffding-Bentkus bound.
    """
    from scipy.special import bdtr, rel_entr

    count, total = np.asarray(accepted), np.asarray(total_loss)
    tail = bdtr(np.minimum(np.ceil(total - 1e-9), count), count, risk)
    if binary:
        return np.asarray(tail)
    mean = np.minimum(total / np.maximum(count, 1), risk)
    divergence = rel_entr(mean, risk) + rel_entr(1 - mean, 1 - risk)
    return np.asarray(np.minimum(np.e * tail, np.exp(-count * divergence)))


def _independent(
    scores: ArrayLike, losses: ArrayLike, groups: ArrayLike | None
) -> tuple[Floats, Floats]:
    """One item of each group, by ascending score so that the order of the rows changes nothing."""
    scores, losses = checked(scores, losses)
    if losses.max() > 1:
        raise ValueError(f"a guarantee needs losses from 0 to 1: found {losses.max():g}")
    scores = scores.clip(ACCEPT_ALL, -ACCEPT_ALL)
    if groups is not None:
        group_of = group_numbers(groups, len(scores))
        sizes = np.bincount(group_of)
        drawn = np.cumsum(sizes) - 1 - np.random.default_rng(0).integers(sizes)
        kept = np.lexsort((losses, scores, group_of))[drawn]
        scores, losses = scores[kept], losses[kept]
    order = np.lexsort((losses, scores))
    return scores[order], losses[order]


def _start_count(n: int, risk: float, delta: float) -> int:
    """How many of the coverages 1/2, 1/4 and so on would hold enough items, if none were wrong."""
    enough = np.log(delta / np.arange(2, _MOST_STARTS + 2)) / np.log1p(-risk)
    # With under two items at a coverage, the pilot that finds it would take all of them.
    return int((0.5 ** np.arange(1, _MOST_STARTS + 1) * n >= enough.clip(2)).sum())


class _Tests:
    """The thresholds from strict to lenient, and those at which a walk along them begins.

    The theory needs starts that do not depend on the tested items. So a few random items are set
    aside, and the starts are their scores at a coverage of about 1/2, 1/4 and so on.
    """

    def __init__(self, scores: Floats, losses: Floats, count: int) -> None:
        starts = np.array([ACCEPT_ALL])
        if count:
            seed = hashlib.sha256(np.append(ranking(scores)[1], losses).tobytes()).digest()
            size = max(round(_PILOT_SHARE * len(scores)), 2**count)
            pilot = np.random.default_rng(list(seed)).choice(len(scores), size, replace=False)
            shares = 0.5 ** np.arange(1, count + 1)
            starts = np.append(np.quantile(scores[pilot], 1 - shares, method="lower"), starts)
            scores, losses = np.delete(scores, pilot), np.delete(losses, pilot)
        self.thresholds = np.unique(np.append(scores, starts))[::-1]
        self.accepted = len(scores) - np.searchsorted(scores, self.thresholds)
        self.total_loss = np.append(0, np.cumsum(losses[::-1]))[self.accepted]
        self.shares = (self.thresholds[:, None] == starts).mean(axis=1)  # of delta
        self.binary = _is_binary(losses)

    def can_start(self, risk: float, delta: float) -> bool:
        """Whether `walk` would certify any threshold."""
        at = np.flatnonzero(self.shares)
        chances = p_values(self.accepted[at], self.total_loss[at], risk, self.binary)
        return bool((chances <= self.shares[at] * delta).any())

    def walk(self, risk: float, delta: float) -> float | None:
        """The most lenient threshold that passes.

        Each start adds its share of `delta` to the level. A threshold that passes hands the level
        on, and one that fails loses it (the fallback procedure; Wiens, 2003).
        """
        chances = p_values(self.accepted, self.total_loss, risk, self.binary).tolist()
        level, best = 0.0, None
        for n, gift in enumerate((self.shares * delta).tolist()):
            level = level + gift if chances[n] <= level + gift else 0.0
            # Of thresholds that accept the same items, keep the strictest.
            if level and (best is None or self.accepted[n] > self.accepted[best]):
                best = n
        return None if best is None else float(self.thresholds[best])


def _more_labels(scores: Floats, losses: Floats, risk: float, delta: float) -> int | None:
    """Suppose that new items repeat the risk seen at the coverages where a walk may start."""
    order, ends = ranking(scores)
    shares = 0.5 ** np.arange(_MOST_STARTS + 1)
    ends = ends[np.searchsorted(ends + 1, shares * len(scores))]
    accepted, total_loss = ends + 1, np.cumsum(losses[order])[ends]
    for growth in _GROWTH:
        counts = (growth * accepted).astype(int)
        chances = p_values(counts, np.round(growth * total_loss), risk, _is_binary(losses))
        if chances.min() <= delta / len(shares):
            return int(np.ceil((growth - 1) * len(scores)))
    return None


def _is_binary(losses: Floats) -> bool:
    return bool(np.isin(losses, (0, 1)).all())
