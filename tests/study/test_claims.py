"""The rule for verdicts: by hand, and by simulation."""

from math import nan

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mapapsp_core.chapters.claims import judge_all, simulated_verdicts
from mapapsp_core.report.pooling import gains, pooled
from mapapsp_core.study import claims
from mapapsp_core.study.results import load_results, to_frame
from tests.support import RESULTS, ROOT


def gain(value, low, high, dataset="coco", **more):
    about = {"dataset": dataset, "case": dataset, "task": "captioning", "sp_vlm": "e"}
    ours = {"method": "M", "kind": "ma_papsp", "memory": "out_of_domain", "entries": 15_000}
    return (
        about
        | ours
        | {"metric": "gain", "against": "P", "value": value, "ci_low": low, "ci_high": high}
        | more
    )


@pytest.mark.parametrize(
    ("low", "high", "paper", "margin", "verdict"),
    [
        (-9, -1, 5, 0, "the opposite"),
        (1, 9, 5, 0, "holds"),
        (1, 9, nan, 0, "holds"),
        (1, 9, 20, 0, "holds, but smaller than reported"),
        (-9, 9, 20, 0, "no clear gain, and less than reported"),
        (-9, 9, 3, 0, "too small to detect here"),
        (-1, 19, 15, 0, "unclear"),
        (-9, 9, nan, 0, "unclear"),
        (-9, -1, 5, 10, "holds"),
        (-19, -1, 5, 10, "unclear"),
    ],
)
def test_the_rule(low, high, paper, margin, verdict):
    assert claims.rule(low, high, 12, paper, margin) == verdict


def test_each_data_set_counts_once_and_their_errors_add_in_squares():
    def row(ratio, dataset):  # with a standard error of 0.1 in the logarithm
        low, high = ratio * np.exp(norm.interval(0.95, scale=0.1))
        return gain(*(100 - 100 * r for r in (ratio, high, low)), dataset)

    found = pooled(gains(to_frame([row(1 / 4, "a"), row(1, "b"), row(1, "b")])))
    error = 0.1 / np.sqrt(2)
    low, high = np.exp(norm.interval(0.95, scale=error)) / 2
    assert found[["gain", "low", "high"]].tolist() == pytest.approx(
        [50, 100 - 100 * high, 100 - 100 * low]
    )
    assert found["detectable"] == pytest.approx(100 - 100 * np.exp(-2.8016 * error), abs=0.01)


def test_a_small_data_set_counts_for_its_share_of_500_items():
    def pooled_with(items):
        rows = [gain(0, -9, 9, "large", n=1443), gain(75, 0, 99, "small", n=items)]
        return pooled(gains(to_frame(rows)))["gain"]

    assert pooled_with(12) == pytest.approx(100 - 100 * 0.25 ** (12 / 512))
    assert pooled_with(500) == pooled_with(9000) == pytest.approx(50)


@pytest.mark.parametrize(
    ("intervals", "decider", "verdict"),
    [
        ({"a": (4, -40, 30), "b": (-6, -12, 2), "c": (-2, -9, 4)}, "b", "unclear"),
        ({"a": (-9, -40, 20), "b": (-6, -8, -4)}, "b", "the opposite"),
        ({"a": (20, -9, 40), "b": (6, 4, 8)}, "a", "unclear"),
        ({"a": (20, 8, 30), "b": (10, 9, 11)}, "b", "holds"),
    ],
)
def test_a_claim_about_several_is_decided_by_the_lowest_gain_with_the_worst_verdict(
    intervals, decider, verdict
):
    blank = dict.fromkeys(["text", "source", "page", "result"], "")
    claim = claims.Claim(number=1, tasks=["captioning"], each="against", **blank)
    table = to_frame(gain(*numbers, against=name) for name, numbers in intervals.items())
    found, _ = claims.judge(claim, table)
    assert (found.weakest, found.verdict) == (decider, verdict)
    each = [numbers[0] for numbers in intervals.values()]
    assert found.extremes == pytest.approx((min(each), max(each)))


def test_the_papers_gain_comes_from_its_two_areas():
    areas = [
        gain(0, 0, 0, method=m, metric="aurc", paper_value=v)
        for m, v in {"M": 0.1, "P": 0.4}.items()
    ]
    assert gains(to_frame([*areas, gain(1, 0, 2)]))["paper"].tolist() == [75]


@pytest.mark.parametrize(
    ("rows", "fields", "verdict"),
    [
        ([gain(-5, -9, -1)], {}, "the opposite"),
        ([gain(-5, -9, -1)], {"reverse": True}, "holds"),
        ([gain(-5, -9, -1, task="matching")], {}, "not run"),
        ([gain(50, 40, 60, p_vlm="a"), gain(0, -5, 5, p_vlm="b")], {}, "holds"),
        ([gain(50, 40, 60, p_vlm="a"), gain(0, -5, 5, p_vlm="b")], {"each": "p_vlm"}, "unclear"),
        ([gain(50, 40, 60)], {"each": "sp_vlm", "least": 2}, "not run"),
        ([gain(50, 40, 60)], {"demonstration": True}, "a demonstration only"),
    ],
)
def test_a_claim_reads_the_rows_that_it_names(rows, fields, verdict):
    blank = dict.fromkeys(["text", "source", "page", "result"], "")
    claim = claims.Claim(number=1, tasks=["captioning"], **blank, **fields)
    generic, in_domain = claims.judge(claim, to_frame(rows))
    assert (generic.verdict, in_domain.verdict) == (verdict, "not run")
    assert generic.small_memory == (verdict != "not run")


def test_a_second_encoder_gets_verdicts_of_its_own():
    blank = dict.fromkeys(["text", "source", "page", "result"], "")
    claim = claims.Claim(number=1, tasks=["captioning"], kinds=["generic"], **blank)
    rows = [
        gain(5, 1, 9),
        gain(-50, -60, -40, sp_vlm="f"),
        gain(nan, nan, nan, sp_vlm="g", status="not_run"),
    ]
    table = to_frame(rows)
    assert [v.verdict for v in claims.judge(claim, table)] == ["holds"]
    assert [v.verdict for v in claims.judge(claim, table[1:])] == ["the opposite"]


def test_the_rule_is_seldom_wrong_and_finds_a_large_gain():
    sets, rng = pd.DataFrame({"n": [500, 500], "error_rate": [0.2, 0.4]}), np.random.default_rng(0)
    no_gain, large = (np.array([*simulated_verdicts(sets, g, 60, rng)]) for g in (0, 35))
    assert np.mean(no_gain != "unclear") < 0.13  # 5%, and three standard errors
    assert np.mean(large == "holds") > 0.85


def test_every_claim_finds_its_evidence():
    found = judge_all(RESULTS)
    for claim in claims.claims():
        own = {v.verdict for v in found if v.number == claim.number}
        assert "not run" not in own, claim.text
        assert claim.result in (ROOT / f"notebooks/{claim.page}.ipynb").read_text(encoding="utf-8")


def test_the_trained_selector_decides_its_own_claim_and_no_other():
    table, _ = load_results(RESULTS, "baselines")
    untrained, trained = (
        set(claims.evidence(claim, table, "generic")["against"])
        for claim in claims.claims()
        if claim.result == "baselines"
    )
    assert trained == {"Trained selector (LYP)"}
    assert len(untrained - trained) == len(untrained) > 3
