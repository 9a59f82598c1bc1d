from mapapsp_core.chapters.predictors import expectations
from mapapsp_core.study.results import to_frame
from mapapsp_core.study.views import Results


def test_an_expectation_can_fail_and_one_that_was_not_run_is_not_claimed():
    about = {"dataset": "coco", "case": "a", "sp_vlm": "e", "metric": "gain", "against": "PAPSP"}
    rows = [
        about | {"method": name, "loss": "cider", "value": v, "ci_low": v - 5, "ci_high": v + 5}
        for name, v in {
            "MA-PAPSP, generic memory": 20,
            "Contrastive only": 1,
            "Consensus": 9,
        }.items()
    ]
    generic, softmax, consensus = expectations(Results(to_frame(rows))).splitlines()
    assert "generic memory: no clear gain. **Did not hold:** +20%" in generic
    assert "softmax alone: no clear gain. **Held:** +1%" in softmax
    assert "a clear gain. **Held:** +9%" in consensus
