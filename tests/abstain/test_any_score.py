"""One function, through every place that takes a score."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import Scorer, aurc, compare, scores
from mapapsp_core.study.results import load_results
from tests.miniature import write, write_image
from tests.support import need_negatives, run_cells

IDEAS = """
WEIGHT = 0.5

def mine(items):
    near = items.memory("in_domain").neighbours(items.images, 5, encoder=items.encoder)
    return (items.images * items.texts).sum(1) - WEIGHT * near.similarities.mean(1)
"""


@pytest.fixture
def rows(photos, monkeypatch):
    """Eighty captions in `in.csv`, of which those with a low cosine are wrong."""
    monkeypatch.delitem(sys.modules, "ideas", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write(photos / "ideas.py", IDEAS)
    for n in range(80):
        write_image(photos / f"{n}.png")
    table = pd.DataFrame({"image": [f"{n}.png" for n in range(80)], "prediction": "a dog"})
    table["loss"] = 1 * (Scorer(method="papsp").score(table)["score"] < -0.2)
    table.assign(confidence=np.arange(80) / 80, label="x").to_csv("in.csv", index=False)
    return table


def test_one_function_serves_compare_scorer_a_threshold_and_the_chapter(rows, photos, mapapsp):
    mapapsp("score", "in.csv", "--memory", "memory", "--method", "ideas:mine", "--out", "s.csv")
    mine = sys.modules["ideas"].mine
    found = compare({"Mine": mine, "PAPSP": scores.Papsp()}, datasets="pets", resamples=100)
    assert found.by_task[["method", "against"]].to_numpy().tolist() == [["PAPSP", "Mine"]]
    expected = mine(Scorer("memory").items("in.csv"))
    assert pd.read_csv("s.csv")["score"].tolist() == pytest.approx(expected)
    assert Scorer("memory", method=mine).score("in.csv")["score"].tolist() == pytest.approx(
        expected
    )

    mapapsp("calibrate", "s.csv", "--risk", 0.2, "--out", "t.json")
    apply = "score", "in.csv", "--threshold", "t.json", "--out", "d.csv"
    assert "--method MODULE:mine" in mapapsp(*apply).output
    assert mapapsp(*apply, "--method", "ideas:mine").exit_code == 0  # and needs no --memory
    floor = json.loads((photos / "t.json").read_bytes())["threshold"]
    assert pd.read_csv("d.csv")["accept"].tolist() == (expected >= floor).tolist()

    def add(source):
        kept = source.replace('"Contrastive only"', "#").replace('"MA-PAPSP"', "#")
        return kept.replace("compared = {", 'from ideas import mine\ncompared = {"Mine": mine,')

    run_cells("own_model", add, predictions="in.csv", own_memory="memory", results=photos)
    areas = load_results(photos, "own_model")[0].query("metric == 'aurc'").set_index("method")
    assert areas.loc["Mine", "value"] == pytest.approx(aurc(expected, rows["loss"]), abs=1e-5)

    sys.modules["ideas"].WEIGHT = 0.6
    assert "made for another scorer" in mapapsp(*apply, "--method", "ideas:mine").output


def test_a_threshold_imports_no_code_that_the_command_did_not_name(rows, photos, mapapsp):
    mapapsp("score", "in.csv", "--method", "papsp", "--out", "s.csv")
    saved = json.loads(mapapsp("calibrate", "s.csv", "--risk", 0.2, "--json").stdout)
    write(photos / "t.json", saved | {"settings": {"method": "ideas:mine"}})
    assert mapapsp("score", "in.csv", "--threshold", "t.json", "--out", "d.csv").exit_code == 1
    assert "ideas" not in sys.modules


def test_items_have_ids_words_and_the_users_columns_but_no_truth(rows):
    items = Scorer().items("in.csv")
    assert (items.ids[:2], items.sentences[0]) == (["1", "2"], "a dog")
    assert items.columns.to_dict("list") == {"confidence": [*np.arange(80) / 80]}


def test_a_function_gets_negatives_when_it_asks_for_them(rows):
    need_negatives()
    ours, shipped = (
        Scorer("memory", method=method).score(rows[:3])["score"].tolist()
        for method in (lambda items: scores.MaPapsp()(items), "ma_papsp")
    )
    assert ours == shipped


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda items: items.images, "must give one number for each of the 80"),
        ("ideas:yours", "cannot be imported"),
    ],
)
def test_what_is_no_score_is_named(rows, method, message):
    with pytest.raises(ValueError, match=message):
        Scorer("memory", method=method).score("in.csv")
