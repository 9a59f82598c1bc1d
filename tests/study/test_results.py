import pandas as pd
import pytest

from mapapsp_core.study.results import load_results, save_results, select, to_frame
from mapapsp_core.study.settings import Settings
from tests.support import ROOT


def test_results_round_trip_and_text_stays_text_in_a_spreadsheet(tmp_path):
    row = {"table": "t", "dataset": "=1+1", "loss": "NA", "method": "@me", "kind": "'-x"}
    table = to_frame([row | {"sp_vlm": "007", "metric": "aurc", "value": -0.5, "n": 3, "K": 4}])
    save_results(table, "t", Settings(K=4, results=tmp_path))
    assert "t,'=1+1,NA,''-x,007,,none,aurc,-0.5," in (tmp_path / "t.csv").read_text()
    loaded, used = load_results(tmp_path, "t")
    pd.testing.assert_frame_equal(loaded, table)
    assert used.K == 4


def test_version_1_opens_whole():
    folder = ROOT / "tests/formats/results_v1"
    (table, settings), old = load_results(folder, "table_b7"), pd.read_csv(folder / "table_b7.csv")
    assert settings.held_out == 0.2
    assert table["kind"].tolist() == old["method"].tolist()
    for column in old.columns.drop("method"):
        assert (
            table[column].dropna().replace("", None).dropna().tolist()
            == old[column].dropna().tolist()
        )
    assert (
        len(select(table, method="MA-PAPSP, generic memory", K=5, metric="gain", against="PAPSP"))
        == 3
    )


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "t.csv").touch()
    (tmp_path / "t.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="version 99"):
        load_results(tmp_path, "t")
