import numpy as np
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


def test_the_best_rival_has_the_same_memory_or_none():
    one = case("a", "captioning", {"consensus": 0.1, "fused": 0.2, "papsp": 0.4, "large": 0.01})
    one.rows["large"]["memory"] = "mixed"
    rows = fused.over_best(Comparison([one], None), "consensus").frame
    assert rows.query("metric == 'gain_over_rival'")["value"].tolist() == pytest.approx([50])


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


@pytest.mark.parametrize(("area", "holds"), [(0.1, True), (0.5, False)])
def test_a_score_is_advised_only_if_it_beats_having_no_memory(area, holds):
    frame = compared(case("b", "classification", {"fused": area, "plain": 0.4})).frame
    assert fused.class_advice(frame).holds == holds


def test_the_gain_at_a_coverage_compares_the_two_risks_there():
    values = {"PAPSP": np.array([4.0, 3, 2, 1]), "Mine": np.array([4.0, 1, 3, 2])}
    rows = {name: {"method": name} for name in values}
    result = Comparison([Case(rows, losses=np.array([0, 1, 0, 1.0]), values=values)], None)
    assert fused.at_coverages(result, "Mine", [0.5, 1])["value"].tolist() == [100, 0]
