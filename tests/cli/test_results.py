"""The committed result files, against a rebuild and against runs with other parameters."""

import json

import numpy as np
import pandas as pd
import pytest

from mapapsp_core.experiments.results import load_results
from mapapsp_core.experiments.settings import Settings
from tests.miniature import write
from tests.support import RESULTS, papermill

NUMBERS = ["value", "ci_low", "ci_high"]


def test_a_rebuild_writes_the_committed_files_and_verdicts(build):
    def read(folder, name):
        return json.loads((folder / f"{name}.json").read_bytes())

    rebuilt = build / "results"
    assert {path.name for path in rebuilt.iterdir()} == {path.name for path in RESULTS.iterdir()}
    assert read(rebuilt, "audit") == read(RESULTS, "audit")
    ours, committed = (
        [v["verdict"] for v in read(f, "claims")["verdicts"]] for f in (rebuilt, RESULTS)
    )
    assert ours == committed
    assert load_results(RESULTS, "table_2")[1] == Settings()


@pytest.mark.parametrize("name", sorted(path.stem for path in RESULTS.glob("*.csv")))
def test_a_rebuild_agrees_with_the_committed_values(build, name):
    (rebuilt, settings), (committed, expected) = (
        load_results(folder, name) for folder in (build / "results", RESULTS)
    )
    assert settings == expected
    pd.testing.assert_frame_equal(rebuilt.drop(columns=NUMBERS), committed.drop(columns=NUMBERS))
    # Another processor may swap two neighbours that all but tie, which moves a few cells a little.
    is_gain = committed[["metric"]].map(lambda metric: metric.startswith("gain")).to_numpy()
    difference = (rebuilt[NUMBERS].fillna(-1) - committed[NUMBERS].fillna(-1)).abs().to_numpy()
    assert np.mean(difference > np.where(is_gain, 0.5, 2e-4)) < 0.03
    assert difference[~is_gain[:, 0]].max() < 0.01


@pytest.mark.parametrize(
    ("notebook", "result", "parameter", "value"),
    [
        ("components", "table_6", "K", "2"),
        ("retrieval_sets", "table_3", "retrieval_sets", "ucf101"),
        ("memory_size", "table_c2", "shares", "0.07,0.14"),
        ("neighbours", "table_c1", "Ks", "7"),
        ("variants", "table_c3", "K", "2"),
        ("open_settings", "temperatures", "temperatures", "0.05"),
        ("augrc", "table_b6", "beta", "1.1"),
        ("thresholds", "figure_c1", "betas", "1.1"),
        ("unknown_classes", "table_b7", "held_out", "0.5"),
        ("geometry", "figure_3", "K", "30"),
    ],
)
def test_each_notebook_runs_alone_and_follows_its_parameter(
    sample, tmp_path, notebook, result, parameter, value
):
    fields = {"encoders": ["siglip_b16"], "datasets": ["coco", "ucf101", "cc3m"]}
    profile = write(
        tmp_path / "two.yaml", fields | {"generic_memory": "cc3m", "store": str(sample.store)}
    )
    done = papermill(tmp_path, notebook, "-p", "profile", profile, "-p", parameter, value)
    assert done.returncode == 0, done.stderr

    changed, committed = (
        load_results(folder, result)[0].query("method == 'ma_papsp' and status != 'not_run'")
        for folder in (tmp_path / "build/results", RESULTS)
    )
    keys = ["dataset", "loss", "metric"]
    pairs = (
        changed.reset_index().merge(committed, on=keys).query("metric == @changed.metric.iloc[0]")
    )
    distance_to_nearest = (pairs["value_x"] - pairs["value_y"]).abs().groupby(pairs["index"]).min()
    assert distance_to_nearest.max() > 3e-4
