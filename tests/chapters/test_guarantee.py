import numpy as np
import pandas as pd
import pytest

from mapapsp_core import benchmark, scores
from mapapsp_core.chapters import guarantee, trimming
from mapapsp_core.study.comparison import Case
from mapapsp_core.study.results import select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

RULES = {"all": lambda *_: -np.inf, "nothing": lambda *_: None}


def test_a_threshold_is_chosen_on_the_source_and_judged_on_the_target():
    source = Case({}, losses=np.zeros(2), values={"s": np.array([2.0, 2.0])})
    target = Case({}, losses=np.array([0, 1, 0, 0.0]), values={"s": np.arange(1.0, 5)})
    rules = {"lowest": lambda values, *_: values.min()}
    found = pd.DataFrame(guarantee.draws(source, target, "s", rules, 0.1, Settings(repeats=1)))
    assert found.loc[0, ["ratio", "coverage"]].tolist() == pytest.approx([10 / 3, 0.75])


def test_a_readers_scores_and_rules_each_get_their_rows():
    work = Workspace(Settings(repeats=2, labels=10, device="cpu"))
    for name in work.profile.datasets.keys() - {"pets"}:
        del work.profile.datasets[name]
    compared = {"PAPSP": scores.Papsp(), "Mine": lambda items: items.images[:, 0]}
    table, outcomes = guarantee.repeat_calibration(compared, RULES, work)
    alike = select(table, shift="none", method="Mine")
    assert alike["value"].tolist() == [1, 1, 0, 0]  # broken and coverage, for each rule
    error_rate = benchmark("pets", device="cpu").losses().mean()
    assert alike["risk"].iloc[0] == round(error_rate / 2, 3)
    assert select(table, shift="unknown_classes")["error_rate"].min() > error_rate
    assert set(alike["case"]) == {"Pets, Mine"}
    rows = guarantee.risk_figure(outcomes.query("shift == 'none'")).axes[0].get_yticklabels()
    assert [row.get_text() for row in rows] == ["Pets, PAPSP", "Pets, Mine"]


def test_200_long_captions_keep_over_40_percent_of_the_sentences_and_the_promise(snapshot):
    table = trimming.repeat_trimming(scores.Grounded(), snapshot, [(0.1, 200)], 3000)
    found = table.pivot_table("value", "case", "metric")
    assert found.loc[["Long captions", "Rambling captions"], "broken"].max() <= 0.1
    assert found.loc["Long captions", "sentences_kept"] > 0.4
