"""The paper profile from `features` to the paper's tables. Its numbers mean nothing."""

import shutil

import pandas as pd
import pytest

from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.study.results import load_results, select
from tests.support import need, need_negatives, run_cells

TABLES = "4 5 a1 b1 b2 b3 b4 c4"
NOTEBOOKS = "main_results baselines predictors medical encoders fine_tuning negatives latency"


def arbitrary_similarity(captions, _corpora):
    """In place of CIDEr and METEOR, which have their own tests and are slow to start."""
    values = pd.Series({image: sum(map(ord, text)) % 10 / 10 for image, text in captions.items()})
    return pd.DataFrame({"cider": values, "meteor": values})


@pytest.fixture
def run(paper, tiny, mapapsp, monkeypatch):
    need_negatives()
    metrics = need("mapapsp_core.extract.models.caption_metrics")
    monkeypatch.setattr(metrics, "caption_similarity", arbitrary_similarity)

    def command(*args):
        done = mapapsp(*args, "--profile", paper)
        assert done.exit_code == 0, done.output
        return done.output

    return command


def test_every_printed_cell_is_filled(paper, run, tmp_path, monkeypatch):
    loaded, load = [], Zoo._load
    monkeypatch.setattr(Zoo, "_load", lambda zoo, spec: loaded.append(spec) or load(zoo, spec))
    root = paper.parents[2]
    places = "--data", root / "data", "--store", root / "store", "--device", "cpu"
    assert "1 evaluated images were taken out of the memories" in run("features", *places)
    assert [spec.name for spec in loaded].count("qwen_2_5_vl_72b") == 1
    assert all(str(root) in spec.model for spec in loaded)  # no real model, which would be slow
    assert "siglip_so400m_tuned_coco" in run("finetune", *places, "--batch-size", 4)
    run("latency", *places[2:], "--items", 2)
    for notebook in NOTEBOOKS.split():
        run_cells(notebook, profile=str(paper), results=tmp_path / "results", resamples=100)

    for name in TABLES.split():
        table, _ = load_results(tmp_path / "results", f"table_{name}")
        gaps = table[table["paper_value"].notna() & (table["status"] == "not_run")]
        assert gaps[~gaps["note"].str.contains("features of another encoder")].empty, (
            name,
            set(gaps["note"]),
        )
    main, _ = load_results(tmp_path / "results", "table_2")
    generic = select(main, dataset="pets", kind="ma_papsp", memory="out_of_domain", metric="aurc")
    assert list(generic["sp_vlm"]) == ["siglip_so400m", "siglip_b16"]
    assert list(generic["entries"]) == [24, 24]  # of the three lists together
    tuned, _ = load_results(tmp_path / "results", "table_b4")
    assert not tuned["note"].str.contains("linear head").any()
    areas = select(tuned, dataset="pets", kind="papsp", metric="aurc")
    assert list(areas["sp_vlm"]) == ["siglip_so400m", "siglip_so400m_tuned"]


def test_with_some_data_the_rest_is_marked_not_run(paper, run, tmp_path):
    for name in ("flowers-102", "sbu"):
        shutil.copytree(paper.parents[2] / "data" / name, tmp_path / "data" / name)
    places = "--data", tmp_path / "data", "--store", tmp_path / "store"
    said = run("features", *places, "--encoder", "siglip_so400m", "--no-baselines")
    assert "absent data set, left out: coco" in said
    run_cells("main_results", profile=str(paper), store=places[-1], results=tmp_path, resamples=100)
    table, _ = load_results(tmp_path, "table_2")
    filled = table[table["status"] != "not_run"]
    assert set(filled["dataset"]) == {"flowers"}
    assert set(filled["memory"]) == {"none", "in_domain"}  # SBU is only a part of the generic one
    assert "--only coco" in select(table, dataset="coco", kind="papsp")["note"].iloc[0]


def test_a_dry_run_prints_the_needs_and_writes_nothing(mapapsp, tmp_path):
    places = "--data", tmp_path / "data", "--store", tmp_path / "store"
    options = "--profile", "paper", "--encoder", "siglip_b16", "--only", "sbu", "--dry-run"
    said = mapapsp("features", *places, *options).output
    # A million texts: 768 values twice at 2 bytes, and 11 GFLOP each.
    assert all(text in said for text in ("To download: about 50 MB", "3.1 GB", "11.0 PFLOP"))
    assert not list(tmp_path.iterdir())


def test_a_dry_run_counts_only_a_streamed_memorys_neighbours_towards_ram(mapapsp, tmp_path):
    options = "--profile", "paper", "--encoder", "siglip_b16", "--data", tmp_path, "--dry-run"
    said = mapapsp("features", *options, "--only", "flowers", "--only", "cc12m").output
    # 8,189 images, 306 prompts and 20 neighbours of 6,149 test images, thrice at 768 x 4 bytes.
    assert "a store of 38.2 GB, up to 1 GB of RAM" in said


def test_data_that_was_asked_for_must_be_there(paper, mapapsp, tiny, tmp_path):
    done = mapapsp("features", "--profile", paper, "--data", tmp_path, "--only", "whatsup")
    assert done.exit_code == 1
    assert "What'sUp is expected in" in done.output


def test_ray_is_refused_at_once_for_a_model_that_needs_several_gpus(mapapsp, tmp_path):
    command = "features", "--profile", "paper", "--data", tmp_path, "--ray", "local"
    assert "Qwen2.5-VL-72B is spread over several GPUs" in mapapsp(*command).output
    for without_the_judge in (["--no-baselines"], ["--only", "sbu"]):
        assert "is expected in" in mapapsp(*command, *without_the_judge).output
