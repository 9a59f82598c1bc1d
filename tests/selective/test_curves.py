import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import mapapsp_core as mp
from mapapsp_core.selective.losses import caption_loss, choice_loss

SCORES, LOSSES = [0.9, 0.8, 0.7, 0.6], [0, 1, 0, 1]
# Few distinct scores, so that ties are common.
items = st.lists(st.tuples(st.integers(-4, 4), st.sampled_from([0, 1])), min_size=1, max_size=40)
both_metrics = pytest.mark.parametrize("metric", [mp.aurc, mp.augrc])


def naive_areas(scores, losses):
    points = []
    for threshold in sorted(set(scores), reverse=True):
        accepted = [loss for score, loss in zip(scores, losses, strict=True) if score >= threshold]
        points.append((len(accepted) / len(scores), sum(accepted) / len(accepted)))
    coverage, risk = np.array([(0, points[0][1]), *points]).T
    return np.trapezoid(risk, coverage), np.trapezoid(risk * coverage, coverage)


def test_hand_worked_case():
    curve = mp.risk_coverage(SCORES, LOSSES)
    assert curve.coverage.tolist() == [0.25, 0.5, 0.75, 1]
    assert curve.risk == pytest.approx([0, 1 / 2, 1 / 3, 1 / 2])
    assert mp.aurc(SCORES, LOSSES) == pytest.approx(13 / 48)
    assert mp.augrc(SCORES, LOSSES) == pytest.approx(3 / 16)
    assert mp.oracle_aurc(LOSSES) == pytest.approx(7 / 48)
    assert mp.oracle_augrc(LOSSES) == pytest.approx(1 / 8)
    assert mp.excess_aurc(SCORES, LOSSES) == pytest.approx(6 / 48)
    assert mp.excess_augrc(SCORES, LOSSES) == pytest.approx(1 / 16)


def test_operating_points():
    curve = mp.risk_coverage(SCORES, LOSSES)
    assert [curve.risk_at_coverage(c) for c in (0, 0.5, 0.6)] == pytest.approx([0, 1 / 2, 1 / 3])
    assert [curve.coverage_at_risk(r) for r in (0, 0.4, 0.5)] == [0.25, 0.75, 1]
    assert mp.risk_coverage([1, 0], [1, 0]).coverage_at_risk(0.1) == 0
    with pytest.raises(ValueError, match="between 0 and 1"):
        curve.risk_at_coverage(80)


@given(items)
def test_matches_a_naive_loop(rows):
    scores, losses = zip(*rows, strict=True)
    found = mp.aurc(scores, losses), mp.augrc(scores, losses)
    assert found == pytest.approx(naive_areas(scores, losses))


@given(items.filter(lambda rows: len({loss for _, loss in rows}) == 2))
def test_augrc_matches_its_closed_form_in_scikit_learns_auroc(rows):
    scores, losses = np.array(rows).T
    error, auroc = losses.mean(), roc_auc_score(1 - losses, scores)
    assert mp.augrc(scores, losses) == pytest.approx(
        (1 - auroc) * error * (1 - error) + error**2 / 2
    )


@both_metrics
@given(items, st.randoms())
def test_row_order_and_rescaling_change_nothing(metric, rows, random):
    scores, losses = np.array(rows).T
    order = random.sample(range(len(rows)), len(rows))
    assert metric(np.exp(scores[order]), losses[order]) == pytest.approx(metric(scores, losses))


@given(items)
def test_bounds(rows):
    scores, losses = np.array(rows).T
    assert mp.excess_aurc(scores + np.linspace(0, 1e-6, len(rows)), losses) >= -1e-12
    assert mp.excess_augrc(scores, losses) >= -1e-12
    assert mp.augrc(scores, losses) <= mp.aurc(scores, losses) + 1e-12
    assert mp.aurc(scores * 0, losses) == pytest.approx(losses.mean())


def test_a_straight_line_across_tied_errors_passes_below_the_oracles_curve():
    assert mp.aurc([1, 0, 0], [0, 1, 1]) == pytest.approx(4 / 18)
    assert mp.oracle_aurc([0, 1, 1]) == pytest.approx(5 / 18)


def test_infinite_scores_rank_and_tie():
    assert mp.aurc([np.inf, np.inf, -np.inf], [0, 1, 1]) == mp.aurc([1, 1, 0], [0, 1, 1])


@both_metrics
@pytest.mark.parametrize(
    ("scores", "losses", "message"),
    [
        ([0.1, np.nan], [0, 1], "scores hold 1 NaN.*index 1"),
        ([0.1, 0.2], [np.nan, 1], "losses hold 1 NaN"),
        ([], [], "empty"),
        ([0.1, 0.2], [0], "lengths differ: 2 scores and 1 losses"),
        ([[0.1, 0.2]], [0, 1], "one value an item"),
        ([0.1], [-1], "not negative"),
        (["high"], [0], "must be numbers"),
    ],
)
def test_bad_input_names_its_cause(metric, scores, losses, message):
    with pytest.raises(ValueError, match=message):
        metric(scores, losses)


def test_a_caption_is_an_error_below_beta():
    assert caption_loss([0.59, 0.6, 7.2], beta=0.6).tolist() == [1, 0, 0]
    with pytest.raises(ValueError, match="NaN"):
        caption_loss([np.nan], beta=0.6)


def test_a_tied_choice_is_an_error():
    assert choice_loss([[2, 1], [1, 1], [1, 2], [1, 2]], [0, 0, 0, 1]).tolist() == [0, 1, 1, 0]
