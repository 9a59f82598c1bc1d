"""Table 5: what the X-ray predictor gets right, beside luck."""

import pandas as pd

from mapapsp_core.study.benchmarks import load_benchmark
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import to_frame
from mapapsp_core.study.workspace import Workspace


def accuracies(result: Comparison, work: Workspace) -> pd.DataFrame:
    """Each classifier's accuracy, two kinds of luck, and how often it gives one answer."""
    found = []
    cases = result.where(kind="oracle", loss="zero_one", sp_vlm=work.encoder.name).measured()
    for row in cases.frame.drop(columns=["ci_low", "ci_high", "risk_at_80"]).to_dict("records"):
        one = load_benchmark(work, work.profile.dataset(row["dataset"]))
        classes, answers = (one.rows[c].value_counts(normalize=True) for c in ("label", "chosen"))
        found += [
            row | {"kind": "predictor", "method": name, "metric": metric, "value": value}
            for metric, name, value in [
                ("accuracy", "The predictor is right", 1 - one.losses().mean()),
                ("chance", "A random guess is right", 1 / len(one.items.candidates)),
                ("commonest_class", "The commonest class is right", classes.max()),
                ("commonest_answer", "The predictor gives its favourite answer", answers.max()),
            ]
        ]
    return to_frame(found)
