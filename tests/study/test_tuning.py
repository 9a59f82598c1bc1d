import json

import numpy as np
import pytest

from mapapsp_core import aurc, benchmark, scores
from mapapsp_core.chapters.tuning import consensus_fit
from mapapsp_core.method.constants import shipped
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.tuning import tune
from tests.support import run_cells


def test_the_notebook_writes_the_shipped_constants(tmp_path):
    run_cells("tuning", results=tmp_path)
    assert json.loads((tmp_path / "constants.json").read_bytes())["constants"] == shipped()


def test_a_bad_constant_is_moved_and_the_score_is_better_on_test_data():
    start = scores.Fused(constants={"class_weight": 0.000125})
    fit = tune(start, "classification", strengths=[0.25, 4], resamples=200)
    assert fit.score.constants_for("classification")["class_weight"] == 0.002
    pets = benchmark("pets")
    assert aurc(fit.score(pets.items), pets.losses()) < aurc(start(pets.items), pets.losses())


def test_a_gain_in_the_sweep_is_that_of_the_validation_areas():
    score = scores.Fused(constants={"choice_weight": 0.25})
    sweep = tune(score, "matching", strengths=[0.5], resamples=100).sweep.set_index("constant")
    logs, sizes = [], []
    for own in (benchmark(name, part="validation") for name in ("vl_checklist", "esnlive")):
        for memory in "in_domain", "out_of_domain":
            both = (scores.Fused(memory, constants={"choice_weight": w}) for w in (0.125, 0.25))
            tried, kept = (aurc(one(own.items), own.losses()) for one in both)
            logs.append(np.log(tried / kept))
            sizes.append(len(own.rows))
    expected = -100 * np.expm1(np.average(logs, weights=sizes))
    assert sweep.loc["choice_weight", "gain"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("score", "task", "how", "error", "words"),
    [
        (scores.Fused(), "matching", {"part": "test"}, ValueError, "never on the test part"),
        (scores.Fused(), "matching", {"strengths": 1}, ValueError, "changes no constant"),
        (scores.Papsp(), "matching", {}, ValueError, "has no constants"),
        (scores.Consensus(), "matching", {}, ValueError, "has no constants"),
        (scores.Consensus(), "captioning", {}, NotComputedError, "give `data`"),
    ],
)
def test_what_cannot_be_tuned_says_why(score, task, how, error, words):
    with pytest.raises(error, match=words):
        tune(score, task, **how)


def test_the_recorded_sweep_answers_only_for_its_own_settings(tmp_path):
    assert len(consensus_fit(Settings(results=tmp_path))) == 1
    assert not consensus_fit(Settings(encoder="siglip_so400m"))
    assert not consensus_fit(Settings(store=tmp_path))
