import numpy as np
import pytest
from scipy.stats import norm

from mapapsp_core.selective.bootstrap import (
    METRICS,
    Estimate,
    adjusted_interval,
    bootstrap,
    percent_gain,
    resample_counts,
)


def simulate(n, seed):
    rng = np.random.default_rng(seed)
    losses = (rng.random(n) < 0.3).astype(float)
    return rng.normal(size=n) - losses, losses


def width(estimate):
    return np.diff(estimate.interval())[0]


@pytest.mark.parametrize("metric", METRICS)
def test_each_resample_equals_the_metric_on_the_repeated_rows(metric):
    scores, losses = simulate(30, seed=1)
    scores, groups = scores.round(), np.arange(30) % 7
    counts = np.concatenate(list(resample_counts(30, groups, 50, seed=3))).astype(int)
    expected = [METRICS[metric](scores.repeat(row), losses.repeat(row)) for row in counts]
    found = bootstrap({"a": scores}, losses, groups, metric=metric, resamples=50, seed=3)
    assert found["a"].resampled == pytest.approx(expected)
    assert (counts[:, :7] == counts[:, 7:14]).all()


def test_the_seed_decides_the_interval():
    scores, losses = simulate(50, seed=0)
    first, again, other = (bootstrap({0: scores}, losses, seed=s)[0].interval() for s in (1, 1, 2))
    assert first == again != other


def test_pairing_cancels_shared_noise():
    scores, losses = simulate(200, seed=0)
    found = bootstrap({"a": scores, "b": 2 * scores}, losses)
    assert width(found["a"]) > 0.05
    assert (found["a"] - found["b"]).interval() == (0, 0)


def test_copies_within_a_group_add_no_certainty():
    scores, losses = simulate(100, seed=0)
    copies = {"a": scores.repeat(9)}, losses.repeat(9)
    plain = width(bootstrap({"a": scores}, losses)["a"])
    assert width(bootstrap(*copies, np.arange(100).repeat(9))["a"]) == pytest.approx(plain)
    assert width(bootstrap(*copies)["a"]) < plain / 2


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    truth = METRICS["aurc"](*simulate(500_000, seed=999))
    covered = []
    for seed in range(200):
        scores, losses = simulate(300, seed)
        low, high = bootstrap({"a": scores}, losses, resamples=200)["a"].interval()
        covered.append(low <= truth <= high)
    assert 0.89 <= np.mean(covered) <= 0.99


def test_percent_gain():
    found = bootstrap({"best": [4, 2, 3, 1], "plain": [4, 3, 2, 1]}, [0, 1, 0, 1])
    gain = percent_gain(found["best"], found["plain"])
    assert gain.value == pytest.approx(100 * 6 / 13)
    assert np.isfinite(gain.resampled).all()  # some resamples hold no error


def test_groups_of_another_length_are_refused():
    with pytest.raises(ValueError, match="lengths differ"):
        bootstrap({"a": [1, 2]}, [0, 1], groups=["x"])


def test_an_adjusted_interval_is_bonferronis_when_the_log_ratio_is_normal():
    log_ratio = norm(loc=-0.2, scale=0.3)
    resampled = 100 * (1 - np.exp(log_ratio.ppf(np.linspace(0, 1, 20_001)[1:-1])))
    gain, tail = Estimate(18, resampled), 0.025 / 40
    expected = 100 * (1 - np.exp(log_ratio.ppf([1 - tail, tail])))
    assert adjusted_interval(gain, 40) == pytest.approx(expected, abs=0.2)
    assert adjusted_interval(gain, 1) == pytest.approx(gain.interval())
