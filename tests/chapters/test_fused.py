import numpy as np
import pandas as pd
import pytest

from mapapsp_core.chapters import fused
from mapapsp_core.selective.bootstrap import Estimate
from mapapsp_core.study.comparison import Case, Comparison


def case(dataset, task, areas, loss="zero_one"):
    """`areas` is by kind. Every resample has the same."""
    about = {"dataset": dataset, "case": dataset + loss, "task": task, "sp_vlm": "e", "note": ()}
    memory = dict.fromkeys(["papsp", "contrastive", "plain"], "none")
    rows = {
        k: about | {"method": k, "kind": k, "memory": memory.get(k, "in_domain")} for k in areas
    }
    draws = {k: [Estimate(area, np.full(3, area))] for k, area in areas.items()}
    return Case(rows, draws, losses=np.arange(2.0), values=dict.fromkeys(areas, np.arange(2.0)))


def test_the_plain_score_is_the_better_of_the_two_in_each_case():
    areas = [{"fused": 0.1, "PAPSP": a, "Contrastive only": b} for a, b in [(0.2, 0.4), (0.8, 0.4)]]
    cases = [case(name, "matching", own) for name, own in zip("ab", areas, strict=True)]
    found = fused.over_plain(Comparison(cases, None), "fused").values("gain_over_plain")
    assert found.tolist() == pytest.approx([50, 75])


def test_the_best_rival_has_the_same_memory_or_none():
    one = case("a", "captioning", {"consensus": 0.1, "fused": 0.2, "papsp": 0.4, "large": 0.01})
    one.rows["large"]["memory"] = "mixed"
    rows = fused.over_best(Comparison([one], None), "consensus").frame
    assert rows.query("metric == 'gain_over_rival'")["value"].tolist() == pytest.approx([50])


def test_a_first_case_that_was_not_run_has_no_best_rival():
    areas = {"fused": 0.2, "papsp": 0.4}
    cases = [Case(case("a", "matching", areas).rows), case("b", "matching", areas)]
    rows = fused.over_best(Comparison(cases, None), "fused").frame
    assert rows.query("metric == 'gain_over_rival'")["dataset"].tolist() == ["b"]


@pytest.mark.parametrize(
    ("area", "theirs", "holds"), [(0.1, 0.1, True), (0.5, 0.5, False), (0.1, 0.05, False)]
)
def test_a_score_is_advised_only_if_it_beats_having_no_memory_and_ties(area, theirs, holds):
    one = case("b", "classification", {"fused": area, "plain": 0.4, "wang": theirs})
    views = [Comparison([one], None).against(r, called=f"gain_over_{r}") for r in ("plain", "wang")]
    assert fused.class_advice(pd.concat(view.frame for view in views)).holds == holds
