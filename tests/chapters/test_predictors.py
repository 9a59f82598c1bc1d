from mapapsp_core.chapters.predictors import by_predictor
from mapapsp_core.study.results import to_frame


def test_each_other_predictor_gets_its_own_finding():
    about = {"dataset": "pets", "task": "classification", "sp_vlm": "Judge", "metric": "gain"}
    about |= {"method": "Mine", "against": "PAPSP"}
    rows = [
        about | {"p_vlm": name, "case": f"Pets, {name}", "detail": name, "value": gain}
        for name, gain in {"Judge": 5, "Good, 5 shots": 50, "Bad": -100}.items()
    ]
    frame = to_frame(
        row | {"ci_low": row["value"] - 1, "ci_high": row["value"] + 1} for row in rows
    )
    _, good, bad = by_predictor(frame).split("**Judging ")
    assert good.startswith("Good, 5 shots:")
    assert ("▲<" in good, "▼<" in good, "▲<" in bad, "▼<" in bad) == (True, False, False, True)
