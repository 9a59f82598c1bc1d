"""A threshold whose selective risk is guaranteed: Learn-then-Test (Angelopoulos et al., 2021)."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapapsp_core.selective.curves import Floats, RiskCoverage, checked, group_numbers, ranking

Unit = Literal["item", "drawn row", "trimmed caption", "drawn sentence"]

ACCEPT_ALL = float(np.finfo(np.float64).min)  # finite, so that JSON can hold it
_PROMISES = {
    "item": "the accepted items have a mean loss of at most {risk:g}",
    "drawn row": (
        "of rows drawn one from each image or group, "
        "those accepted have a mean loss of at most {risk:g}"
    ),
    "trimmed caption": (
        "of the trimmed captions that keep anything, at most {percent:g}% hold a false sentence"
    ),
    "drawn sentence": (
        "one sentence drawn from a new image's caption, if it is kept, "
        "is false at most {percent:g}% of the time"
    ),
}
_PILOT_SHARE, _HALVINGS = 0.04, np.array([1 / 2, 1 / 4, 1 / 8, 1 / 16])
# Where walks begin for captions, as the share that keeps something, and their weights in `delta`.
_CAPTION_STARTS, _CAPTION_WEIGHTS = np.array([0.6, 0.2, 1 / 16]), np.array([0.8, 0.1, 0.1])
_UNTRIMMED_WEIGHT = 0.01  # the risk may fall again as short captions come in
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
        unit: What the promise counts. A `trimmed caption` is accepted if it keeps a sentence,
            and is an error if it keeps a false one.
        sentences_kept: For trimmed captions, the share of the labelled sentences that pass.
        captions_emptied: The share of those captions that keep none.
    """

    threshold: float | None
    risk: float
    delta: float
    n: int
    coverage: float = 0.0
    observed_risk: float | None = None
    more_labels: int | None = None
    unit: Unit = "item"
    sentences_kept: float | None = None
    captions_emptied: float | None = None

    @property
    def promise(self) -> str:
        """What is guaranteed, in one sentence."""
        promise = _PROMISES[self.unit].format(risk=self.risk, percent=100 * self.risk)
        return f"With probability {1 - self.delta:g}, {promise}."

    def summary(self) -> str:
        """The result in a few sentences."""
        items = "captions" if self.unit == "trimmed caption" else "items"
        if self.threshold is None:
            advice = "Even the top sixteenth is wrong too often, so more labels may not help."
            if self.more_labels:
                advice = f"About {self.more_labels:,} more labelled {items} might give one."
            return (
                f'No threshold guarantees this, from {self.n:,} {items}: "{self.promise}" {advice}'
            )
        # Every digit is printed, since a rounded threshold may accept other items.
        rule = (
            "every score" if self.threshold == ACCEPT_ALL else f"scores of {self.threshold} or more"
        )
        outcome = f"accepts {self.coverage:.1%}, whose mean loss is {self.observed_risk:.3f}"
        if self.unit == "trimmed caption":
            outcome = (
                f"keeps {self.sentences_kept:.1%} of the sentences and empties "
                f"{self.captions_emptied:.1%} of the captions. Of the others, "
                f"{self.observed_risk:.1%} hold a false sentence"
            )
        return f"Accept {rule}. {self.promise} Of the {self.n:,} labelled {items}, that {outcome}."

    def accepts(self, scores: ArrayLike) -> NDArray[np.bool_]:
        """Which scores pass. NaN never does."""
        floor = np.nan if self.threshold is None else self.threshold
        return np.asarray(scores, dtype=np.float64) >= floor


@dataclass(frozen=True)
class Labelled:
    """Independent items. They are sorted, so that the order of the rows changes nothing."""

    scores: Floats  # of the rows, ascending
    losses: Floats  # what each row adds to its item's loss, once it is accepted
    best: Floats  # of the items, ascending. An item is accepted once its best row is
    unit: Unit = "item"

    @classmethod
    def of(
        cls,
        scores: ArrayLike,
        losses: ArrayLike,
        groups: ArrayLike | None = None,
        captions: ArrayLike | None = None,
    ) -> Self:
        """An item is a row, or else the sentences of one of `captions`. One of each group is drawn.

        A caption becomes an error with its best false sentence (Mohri and Hashimoto, 2024).
        """
        scores, losses = checked(scores, losses)
        if losses.max() > 1:
            raise ValueError(f"a guarantee needs losses from 0 to 1: found {losses.max():g}")
        if captions is not None and not np.isin(losses, (0, 1)).all():
            raise ValueError("a sentence's loss must be 1 if it is false, and 0 if it is true")
        order = np.lexsort((losses, scores))
        scores, losses = scores[order].clip(ACCEPT_ALL, -ACCEPT_ALL), losses[order]
        item = tops = np.arange(len(order))  # each row's item, and each item's best row
        if captions is not None:
            item, false = group_numbers(captions, len(order))[order], np.flatnonzero(losses)
            first_errors = false[_last_of_each(item[false])]
            tops, losses = _last_of_each(item), np.isin(tops, first_errors).astype(np.float64)
        if groups is not None:
            tops = tops[_one_of_each(group_numbers(groups, len(order))[order][tops])]
        kept = np.isin(item, item[tops])
        unit: Unit = "item" if kept.all() else "drawn row"
        unit = unit if captions is None else "trimmed caption"
        return cls(scores[kept], losses[kept], scores[np.sort(tops)], unit)

    def guarantee(self, risk: float, delta: float) -> Guarantee:
        """The most lenient threshold that can be certified."""
        for name, value in {"risk": risk, "delta": delta}.items():
            if not 0 < value < 1:
                raise ValueError(f"{name} must lie between 0 and 1, not {value}")
        n = len(self.best)
        if (threshold := self._tests(self._start_count(risk, delta)).walk(risk, delta)) is None:
            more = self._more_labels(risk, delta)
            return Guarantee(None, risk, delta, n, more_labels=more, unit=self.unit)
        accepted, loss = map(float, self.counts(threshold))
        kept = float(np.mean(self.scores >= threshold))
        trimming = (kept, 1 - accepted / n) if self.unit == "trimmed caption" else (None, None)
        observed = accepted / n, loss / accepted
        return Guarantee(threshold, risk, delta, n, *observed, None, self.unit, *trimming)

    def lowest_risk(self, delta: float) -> float | None:
        """The lowest whole percentage for which there is a threshold.

        >>> Labelled.of(range(10), [0] * 10).lowest_risk(0.1)
        0.21
        """
        tests = cache(self._tests)
        for risk in (percent / 100 for percent in range(1, 100)):
            if tests(self._start_count(risk, delta)).can_start(risk, delta):
                return risk
        return None

    def counts(self, thresholds: ArrayLike) -> tuple[NDArray[np.intp], Floats]:
        """At each threshold, the number of accepted items and their total loss."""
        accepted = len(self.best) - np.searchsorted(self.best, thresholds)
        return np.asarray(accepted), self._loss_from[np.searchsorted(self.scores, thresholds)]

    def curve(self) -> RiskCoverage:
        """The risk that a promise is about, against the share of the items that are accepted."""
        accepted, loss = self.counts(thresholds := np.unique(self.scores)[::-1])
        return RiskCoverage(thresholds, accepted / len(self.best), loss / accepted)

    @cached_property
    def is_binary(self) -> bool:
        """Whether every loss is 0 or 1."""
        return bool(np.isin(self.losses, (0, 1)).all())

    @cached_property
    def _loss_from(self) -> Floats:
        return np.append(0, np.cumsum(self.losses[::-1]))[::-1]

    def _start_count(self, risk: float, delta: float) -> int:
        """How many of the coverages where walks start would hold enough items, with no error."""
        coverages, shares = _HALVINGS, 1 / np.arange(2, len(_HALVINGS) + 2)
        if self.unit == "trimmed caption":
            coverages, shares = _CAPTION_STARTS, _CAPTION_WEIGHTS
        enough = np.log(delta * shares) / np.log1p(-risk)
        # With under two items at a coverage, the pilot that finds it would take all of them.
        return int((coverages * len(self.best) >= enough.clip(2)).sum())

    def _tests(self, count: int) -> "_Tests":
        if not count:
            return _Tests(self, np.array([ACCEPT_ALL]), np.ones(1))
        if self.unit != "trimmed caption":
            return self._after_a_pilot(_HALVINGS[:count])
        # Labelled captions are few, so none is set aside. Those strictly above a given rank are
        # still a fair draw of all that score so high.
        ranks = (_CAPTION_STARTS[:count] * len(self.best)).astype(int)
        above = np.nextafter(self.best[-1 - ranks], np.inf).clip(max=self.best[-1])
        weights = np.append(_CAPTION_WEIGHTS[:count], _UNTRIMMED_WEIGHT)
        return _Tests(self, np.append(above, ACCEPT_ALL), weights)

    def _after_a_pilot(self, coverages: Floats) -> "_Tests":
        """A few random items give the starts, and are set aside so that no test depends on them."""
        seed = hashlib.sha256(np.append(ranking(self.scores)[1], self.losses).tobytes()).digest()
        size = max(round(_PILOT_SHARE * len(self.scores)), 2 ** len(coverages))
        pilot = np.random.default_rng(list(seed)).choice(len(self.scores), size, replace=False)
        starts = np.quantile(self.scores[pilot], 1 - coverages, method="lower")
        scores, losses = np.delete(self.scores, pilot), np.delete(self.losses, pilot)
        starts = np.append(starts, ACCEPT_ALL)
        return _Tests(Labelled(scores, losses, scores), starts, np.ones(len(starts)))

    def _more_labels(self, risk: float, delta: float) -> int | None:
        """Suppose that new items repeat the risk seen at the coverages where a walk may start."""
        n, coverages = len(self.best), np.append(1, _HALVINGS)
        shares = np.full(len(coverages), 1 / len(coverages))
        if self.unit == "trimmed caption":
            coverages, shares = _CAPTION_STARTS, _CAPTION_WEIGHTS
        accepted, total_loss = self.counts(self.best[-np.ceil(coverages * n).astype(int)])
        for growth in _GROWTH:
            counts = (growth * accepted).astype(int)
            chances = p_values(counts, np.round(growth * total_loss), risk, self.is_binary)
            if (chances <= delta * shares).any():
                return int(np.ceil((growth - 1) * n))
        return None


@dataclass(frozen=True)
class _Tests:
    """A test for each threshold, and those at which a walk from strict to lenient begins."""

    items: Labelled
    starts: Floats
    weights: Floats  # of the starts, in `delta`

    def can_start(self, risk: float, delta: float) -> bool:
        """Whether `walk` would certify any threshold."""
        return bool((self._chances(self.starts, risk) <= self._gifts(self.starts, delta)).any())

    def walk(self, risk: float, delta: float) -> float | None:
        """The most lenient threshold that passes.

        Each start adds its share of `delta` to the level. A threshold that passes hands the level
        on, and one that fails loses it (the fallback procedure; Wiens, 2003).
        """
        thresholds = np.unique(np.append(self.items.scores, self.starts))[::-1]
        chances = self._chances(thresholds, risk).tolist()
        rejected = np.searchsorted(self.items.scores, thresholds).tolist()
        level, best = 0.0, None
        for n, gift in enumerate(self._gifts(thresholds, delta).tolist()):
            level = level + gift if chances[n] <= level + gift else 0.0
            # Of thresholds that accept the same rows, keep the strictest.
            if level and (best is None or rejected[n] < rejected[best]):
                best = n
        return None if best is None else float(thresholds[best])

    def _chances(self, thresholds: Floats, risk: float) -> Floats:
        return p_values(*self.items.counts(thresholds), risk, self.items.is_binary)

    def _gifts(self, thresholds: Floats, delta: float) -> Floats:
        shares = (thresholds[:, None] == self.starts) @ self.weights / self.weights.sum()
        return np.asarray(shares * delta)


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


def _last_of_each(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where each label last occurs, in ascending order."""
    return np.sort(len(labels) - 1 - np.unique(labels[::-1], return_index=True)[1])


def _one_of_each(group_of: NDArray[np.intp]) -> NDArray[np.intp]:
    """A random place in each group."""
    sizes = np.unique(group_of, return_counts=True)[1]
    drawn = np.cumsum(sizes) - 1 - np.random.default_rng(0).integers(sizes)
    return np.asarray(np.argsort(group_of, kind="stable")[drawn])
