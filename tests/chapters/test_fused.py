import numpy as np
import pandas as pd
import pytest

from mapapsp_core.chapters import fused
from mapapsp_core.chapters.ratings import tau_c
from mapapsp_core.selective.bootstrap import Estimate
from mapapsp_core.study.comparison import Case, Comparison
from mapapsp_core.study.results import to_frame


def case(dataset, task, areas, loss="zero_one"):
    """`areas` is by kind. Every resample has the same."""
    about = {"dataset": dataset, "case": dataset + loss, "task": task, "sp_vlm": "e", "note": ()}
    memory = dict.fromkeys(["papsp", "contrastive", "plain"], "none")
    rows = {
        k: about | {"method": k, "kind": k, "memory": memory.get(k, "in_domain")} for k in areas
    }
    return Case(rows, {k: [Estimate(area, np.full(3, area))] for k, area in areas.items()})


def compared(*cases):
    return Comparison(list(cases), lambda *_: []).against("plain", called="gain_over_plain")


def test_each_data_set_counts_once_in_a_geometric_mean():
    same = [case("b", "captioning", {"fused": 0.2, "plain": 0.2}, loss) for loss in "xy"]
    result = compared(case("a", "matching", {"fused": 0.1, "plain": 0.4}), *same)
    assert fused.overall(result)["value"].tolist() == pytest.approx([50])
    assert "+75% (+75 to +75) in matching and 0% " in fused.headline(result.frame)


def test_the_best_rival_has_the_same_memory_or_none():
    one = case("a", "captioning", {"consensus": 0.1, "fused": 0.2, "papsp": 0.4, "large": 0.01})
    one.rows["large"]["memory"] = "mixed"
    rows = fused.over_best(Comparison([one], None), "consensus").frame
    assert rows.query("metric == 'gain_over_rival'")["value"].tolist() == pytest.approx([50])


@pytest.mark.parametrize(
    ("area", "wanted"),
    [(0.1, ["75% fewer", "75% fewer", "experts see no gain"]), (0.5, ["keep the"] * 2)],
)
def test_the_advice_follows_the_results(area, wanted):
    result = compared(
        case("a", "captioning", {"consensus": area, "plain": 0.4}),
        case("b", "classification", {"fused": area, "plain": 0.4}),
    )
    experts = compared(case("a", "captioning", {"consensus": 0.5, "plain": 0.4}, "expert"))
    frames = result.frame, experts.against("plain", called="gain_by_experts").frame
    said = fused.advice(pd.concat(frames))
    assert all(said.count(words) == wanted.count(words) for words in wanted), said


@pytest.mark.parametrize(("rival", "is_said"), [(0.1, True), (0.2, False)])
def test_the_advice_says_when_a_rival_with_the_same_images_does_as_well(rival, is_said):
    result = compared(case("b", "classification", {"fused": 0.1, "plain": 0.4, "rival": rival}))
    frames = result.frame, result.against("rival", called="gain_over_rival").frame
    assert ("does not clearly beat" in fused.advice(pd.concat(frames))) == is_said


def test_the_error_rates_come_in_words_first():
    row = {"method": "fused", "metric": "error_as_classifier"}
    rows = [row | {"case": "a", "value": 0.1, "error_rate": 0.2}]
    rows += [row | {"case": "b", "value": 0.2, "error_rate": 0.4}]
    assert "from 30% to 15%" in fused.error_table(to_frame(rows)).splitlines()[0]


def test_tau_c_by_hand():
    # 3 concordant pairs and no discordant one, among 4 items on 2 levels: 2 * 3 / (4**2 / 2).
    assert tau_c(np.arange(4.0), np.array([[1], [1], [1], [2]])) == pytest.approx(75)


def test_a_first_case_that_was_not_run_has_no_best_rival():
    areas = {"fused": 0.2, "papsp": 0.4}
    cases = [Case(case("a", "matching", areas).rows), case("b", "matching", areas)]
    rows = fused.over_best(Comparison(cases, None), "fused").frame
    assert rows.query("metric == 'gain_over_rival'")["dataset"].tolist() == ["b"]
