import pytest

from mapapsp_core.chapters import latency
from mapapsp_core.store.timings import Timings, save_timings
from mapapsp_core.study.results import load_results, select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace
from tests.support import run_cells


def test_a_readers_method_is_the_sum_of_its_stages(tmp_path):
    work = Workspace(Settings(store=tmp_path, resamples=100, device="cpu"))
    save_timings(work.store, Timings("a CPU", 9, {"image": [30, 50], "text": [10, 10]}))
    methods = {"Both": {"stages": ["image", "text"]}, "Blind": {"stages": ["text"]}}
    times = latency.add_up(methods, work)
    assert select(times, stage="total")["value"].tolist() == [50, 10]
    assert select(times, metric="gain")["value"].tolist() == [80]
    assert "0.20" in latency.totals_table(times).splitlines()[-1]
    with pytest.raises(ValueError, match="choose from: image, text"):
        latency.add_up({"Misspelt": {"stages": ["txt"]}}, work)


def test_a_store_without_timings_gives_cells_that_were_not_run(tmp_path):
    run_cells("latency", store=tmp_path, results=tmp_path)
    assert set(load_results(tmp_path, "table_b5")[0]["status"]) == {"not_run"}
