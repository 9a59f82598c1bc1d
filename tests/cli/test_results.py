"""The committed result files, against a rebuild and against runs with other parameters."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.colors import to_hex

from mapapsp_core import compare, scores
from mapapsp_core.files import SHARED_WORK
from mapapsp_core.study.results import load_results, select
from mapapsp_core.study.settings import Settings
from tests.miniature import write
from tests.support import RESULTS, run_cells

NUMBERS = ["value", "ci_low", "ci_high"]


@pytest.fixture(autouse=True)
def _shared_as_in_a_build(monkeypatch, tmp_path_factory):
    monkeypatch.setenv(SHARED_WORK, str(tmp_path_factory.getbasetemp() / "shared work"))


def few_data_sets(sample, folder, first):
    fields = yaml.safe_load((sample.folder / "sample.yaml").read_text())
    fields |= {"datasets": [first, "ucf101", "cc3m"], "store": str(sample.store), "splits": None}
    return str(write(folder / "few.yaml", fields | {"large_memories": {}}))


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
    # Another processor may swap two neighbours that all but tie, which moves a cell a little.
    is_gain = committed["metric"].str.startswith("gain")
    ours, theirs = rebuilt[NUMBERS], committed[NUMBERS]
    np.testing.assert_allclose(ours[~is_gain], theirs[~is_gain], rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(100 - ours[is_gain], 100 - theirs[is_gain], rtol=0.01)


@pytest.mark.parametrize(
    ("notebook", "result", "parameter", "value"),
    [
        ("controls", "controls", "K", "2"),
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
        ("predictors", "table_4", "beta", "1.1"),
        ("medical", "table_5", "K", "30"),
        ("negatives", "table_c4", "temperature", "1"),
        ("baselines", "baselines", "K", "2"),
        ("encoders", "table_a1", "K", "2"),
        ("fine_tuning", "table_b4", "ridge", "10"),
        ("fused", "beyond", "beta", "1.1"),
        ("ratings", "ratings", "K", "2"),
        ("guarantee", "guarantee", "risk", "0.4"),
        ("own_model", "own_model", "beta", "1.1"),
    ],
)
def test_each_notebook_runs_alone_and_follows_its_parameter(
    sample, tmp_path, notebook, result, parameter, value
):
    first = {"medical": "nih_cxr14", "ratings": "flickr8k"}.get(notebook, "coco")
    profile = few_data_sets(sample, tmp_path, first)
    run_cells(notebook, profile=profile, results=tmp_path, resamples=100, **{parameter: value})

    changed, committed = (
        load_results(folder, result)[0].query(
            "kind in ('ma_papsp', 'fused') and status != 'not_run'"
        )
        for folder in (tmp_path, RESULTS)
    )
    keys = ["dataset", "loss", "metric"]
    pairs = (
        changed.reset_index().merge(committed, on=keys).query("metric == @changed.metric.iloc[0]")
    )
    distance_to_nearest = (pairs["value_x"] - pairs["value_y"]).abs().groupby(pairs["index"]).min()
    assert distance_to_nearest.max() > 3e-4


def test_the_gallery_follows_its_coverage(tmp_path):
    run_cells("gallery", coverage=0.2, results=tmp_path)
    cases = json.loads((tmp_path / "figure_5.json").read_bytes())["cases"]
    assert sum(case["count"] for case in cases if case["papsp_accepts"]) == 12  # of 60 captions


def test_the_latency_page_follows_its_store(sample, tmp_path):
    timings = json.loads((sample.store / "siglip_b16/timings.json").read_bytes())
    timings["milliseconds"] = {"image": [30, 50], "text": [10, 10], "proxy": [4, 6]}
    write(tmp_path / "store/siglip_b16/timings.json", timings)
    run_cells("latency", store=tmp_path / "store", results=tmp_path)
    totals = select(load_results(tmp_path, "table_b5")[0], stage="total")
    assert totals["value"].dropna().tolist() == [50, 55]


def test_a_line_added_to_a_chapter_is_in_its_table_its_figures_and_its_file(sample, tmp_path):
    def add_a_score(source):
        return source.replace(
            "compared = {", 'compared = {"Mine": lambda items: items.texts[:, 0],'
        )

    profile = few_data_sets(sample, tmp_path, "coco")
    result = run_cells(
        "main_results", add_a_score, profile=profile, results=tmp_path, resamples=100
    )["result"]
    assert ">Mine<" in result._repr_html_()
    for figure in (result.plot(), result.plot_curves("captioning")):
        (legend,) = figure.legends
        colours = {
            t.get_text(): to_hex(h.get_color())
            for t, h in zip(legend.texts, legend.legend_handles, strict=True)
        }
        assert list(colours.values()).count(colours["Mine"]) == 1
    mine = select(load_results(tmp_path, "table_2")[0], method="Mine", metric="gain")
    assert len(select(mine, sp_vlm="siglip_b16")) == 6 * 2 + 1  # captioners by losses, and UCF-101
    assert set(mine["sp_vlm"]) == {"siglip_b16", "siglip_so400m"}


@pytest.mark.parametrize("table", ["table_2", "table_6"])
def test_a_partial_encoder_takes_no_printed_value_from_the_first(table):
    def first_area(encoders):
        papsp = {"PAPSP": scores.Papsp()}
        result = compare(papsp, datasets="coco", encoder=encoders, table=table, resamples=100)
        areas = select(result.frame, metric="aurc", kind="papsp", loss="cider")
        return areas[["paper_value", "status", "note"]].to_dict("records")

    alone = [*first_area("siglip_b16"), *first_area("siglip_so400m")]
    both = first_area(["siglip_b16", "siglip_so400m"])
    assert both[0] == alone[0]
    assert [row["paper_value"] for row in both] == [row["paper_value"] for row in alone]
    assert all(row["paper_value"] > 0 for row in both)


@pytest.mark.parametrize(
    ("notebook", "result"), [("augrc", "table_b6"), ("unknown_classes", "table_b7")]
)
def test_a_page_with_one_encoder_says_how_to_run_the_other(sample, tmp_path, notebook, result):
    gaps = select(load_results(RESULTS, result)[0], dataset="ucf101", status="not_run")
    (encoder,) = set(gaps["note"].str.extract(r"`-p encoder (\w+)`")[0])
    profile = few_data_sets(sample, tmp_path, "pets")
    run_cells(notebook, profile=profile, encoder=encoder, results=tmp_path, resamples=100)
    ours = select(load_results(tmp_path, result)[0], dataset="ucf101", sp_vlm=encoder, kind="papsp")
    assert ours.dropna(subset="paper_value")["value"].notna().tolist()[:1] == [True]
