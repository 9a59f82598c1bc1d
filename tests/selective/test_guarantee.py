import numpy as np
import pytest
from scipy.stats import binom, rankdata

from mapapsp_core import benchmark, calibrate, risk_coverage
from mapapsp_core.method.scores import Contrastive, Papsp
from mapapsp_core.selective.guarantee import Labelled, p_values
from tests.support import need

RISK, DELTA, TRIALS = 0.1, 0.1, 400
# Equally likely scores, and the chance of an error at each.
WORLDS = {
    "rising": (np.linspace(0, 1, 500), lambda s: 0.4 * (1 - s)),
    "five ties": (np.linspace(0, 1, 5), lambda s: 0.41 * (1 - s)),
    "all tied and just too risky": (np.zeros(1), lambda s: s + 0.101),
    "just too risky everywhere": (np.linspace(0, 1, 500), lambda s: 0 * s + 0.101),
    "confident errors": (np.linspace(0, 1, 500), lambda s: np.where(s > 0.9, 0.5, 0.3 * (s < 0.2))),
}


def broken_share(world, n, rule, graded=False):
    (levels, chance), rng, broken = WORLDS[world], np.random.default_rng(0), 0
    for _ in range(TRIALS):
        scores = rng.choice(levels, n)
        losses = rng.binomial(1 + graded, chance(scores)) / (1 + graded)
        threshold = rule(scores, losses, RISK, DELTA)
        broken += threshold is not None and chance(levels[levels >= threshold]).mean() > RISK
    return broken / TRIALS


@pytest.mark.parametrize(("n", "graded"), [(40, False), (600, False), (600, True)])
@pytest.mark.parametrize("world", WORLDS)
def test_the_promise_is_broken_at_most_delta_of_the_time(world, n, graded):
    share = broken_share(world, n, lambda *given: calibrate(*given).threshold, graded)
    assert share <= binom.ppf(0.999, TRIALS, DELTA) / TRIALS


def test_copies_of_each_item_break_the_promise_unless_they_are_grouped():
    def five_copies(groups):
        return lambda s, e, *rest: calibrate(s.repeat(5), e.repeat(5), *rest, groups).threshold

    world, limit = "all tied and just too risky", binom.ppf(0.999, TRIALS, DELTA) / TRIALS
    assert broken_share(world, 60, five_copies(np.arange(60).repeat(5))) <= limit
    assert broken_share(world, 60, five_copies(None)) > limit


def test_that_simulation_catches_a_threshold_read_off_the_curve():
    def observed(scores, losses, risk, _delta):
        curve = risk_coverage(scores, losses)
        return min(curve.threshold[curve.risk <= risk], default=None)

    assert broken_share("rising", 600, observed) > 0.4


@pytest.mark.filterwarnings("ignore:.*No predict parameters")
@pytest.mark.parametrize(("name", "risk"), [("pets", 0.05), ("ucf101", 0.1), ("flickr8k", 0.25)])
@pytest.mark.parametrize("n", [300, 3000])
def test_mean_coverage_is_at_least_mapies(name, risk, n):
    controller = need("mapie.risk_control").BinaryClassificationController
    data, rng, coverages = benchmark(name, device="cpu"), np.random.default_rng(0), []
    # Ranks suit MAPIE's even grid of thresholds from 0 to 1, and change nothing for us.
    scores = rankdata((Papsp() if name == "flickr8k" else Contrastive())(data.items))
    scores, losses = scores / len(scores), data.losses()
    for drawn in rng.integers(len(scores), size=(15, n)):
        peer = controller(lambda x: np.c_[1 - x, x], "precision", 1 - risk, 1 - DELTA)
        peer.calibrate(scores[drawn], (1 - losses[drawn]).astype(int))
        ours = calibrate(scores[drawn], losses[drawn], risk, DELTA)
        theirs = scores >= min(peer.valid_predict_params, default=2)
        coverages.append((ours.accepts(scores).mean(), theirs.mean()))
    ours, theirs = np.mean(coverages, axis=0)
    print(f"coverage {ours:.3f} against MAPIE's {theirs:.3f}")
    assert ours >= theirs
    assert theirs > 0 or n < 1000


def test_hand_worked_p_values():
    assert p_values([2, 2], [0, 1], 0.5, binary=True) == pytest.approx([0.25, 0.75])
    assert p_values([2], [0], 0.5, binary=False) == pytest.approx([0.25])  # Hoeffding's side


def test_22_right_answers_are_the_fewest_that_certify_a_tenth():
    assert calibrate(np.ones(22), np.zeros(22), 0.1).accepts([1]).all()
    assert calibrate(np.ones(21), np.zeros(21), 0.1).threshold is None


def test_more_labels_are_advised_only_where_they_would_help():
    scores, losses = np.arange(100), np.arange(100) % 13 == 0
    more = calibrate(scores, losses, 0.1).more_labels
    copies = 2 * (1 + more // 100)
    assert calibrate(np.tile(scores, copies), np.tile(losses, copies), 0.1).threshold is not None
    assert calibrate(scores, scores % 2, 0.1).more_labels is None


def test_row_order_and_scale_change_nothing():
    rng = np.random.default_rng(0)
    scores = rng.random(900).round(2)
    losses, order = rng.random(900) > scores**0.2, rng.permutation(900)
    first, second = calibrate(scores, losses, 0.1), calibrate(7 * scores[order], losses[order], 0.1)
    assert 0 < first.coverage == second.coverage < 1
    assert not first.accepts([np.nan]).any()


@pytest.mark.parametrize(
    ("losses", "risk", "delta", "message"),
    [([2], 0.1, 0.1, "from 0 to 1"), ([0], 1, 0.1, "risk must"), ([0], 0.1, np.nan, "delta must")],
)
def test_bad_input_names_its_cause(losses, risk, delta, message):
    with pytest.raises(ValueError, match=message):
        calibrate([1], losses, risk, delta)


def test_a_caption_counts_with_its_best_sentence_and_errs_with_its_best_false_one():
    scores, losses = [5, 3, 1, 4, 2, 0], [0, 1, 1, 1, 0, 0]
    curve = Labelled.of(scores, losses, captions=[*"aaabbc"]).curve()
    assert curve.coverage * 3 == pytest.approx([1, 2, 2, 2, 2, 3])
    assert curve.risk == pytest.approx([0, 1 / 2, 1, 1, 1, 2 / 3])


def captions_of(world, rng, n):
    """The scores of each caption's true sentence and of its false one, which most lack."""
    true, luck = rng.random(n), rng.random(n)
    false = {
        "rising": np.where(luck < 0.4, true * rng.random(n), np.nan),
        "just too risky everywhere": np.where(luck < 0.101, true, np.nan),
        "five ties": np.where(luck < 0.3, np.floor(5 * true * rng.random(n)) / 5, np.nan),
        # Just too risky down to where the walk starts, then a little less, and then again.
        "a dip at the start": np.select(
            [(true > 0.4) & (luck < 0.101), luck > 0.99], [true, np.minimum(true, 0.35)], np.nan
        ),
    }[world]
    return (np.floor(5 * true) / 5 if world == "five ties" else true), false


@pytest.mark.parametrize("n", [60, 200, 800])
@pytest.mark.parametrize(
    "world", ["rising", "just too risky everywhere", "five ties", "a dip at the start"]
)
def test_the_promise_for_trimmed_captions_is_broken_at_most_delta_of_the_time(world, n):
    rng, broken, certified = np.random.default_rng(0), 0, 0
    all_true, all_false = captions_of(world, rng, 200_000)
    for drawn in rng.integers(len(all_true), size=(TRIALS, n)):
        scores = np.append(all_true[drawn], all_false[drawn])
        there = np.flatnonzero(~np.isnan(scores))
        found = Labelled.of(scores[there], there >= n, captions=there % n).guarantee(RISK, DELTA)
        broken += found.accepts(all_false).sum() > RISK * found.accepts(all_true).sum()
        certified += found.threshold is not None
    assert certified > 0
    assert broken <= binom.ppf(0.999, TRIALS, DELTA)


def test_captions_that_keep_the_promise_untrimmed_are_not_trimmed():
    scores = np.arange(2000)
    losses = (scores >= 800) & (scores % 9 == 0)  # too many at each start, and few enough in all
    assert Labelled.of(scores, losses, captions=scores).guarantee(RISK, DELTA).sentences_kept == 1
