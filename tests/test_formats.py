"""Each file in `formats/` was written by a released version, and must keep opening."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from mapapsp_core import Memory
from mapapsp_core.abstain.thresholds import SavedThreshold
from mapapsp_core.method.vectors import unit
from mapapsp_core.report import areas, tables
from mapapsp_core.report.pooling import measured
from mapapsp_core.store.tables import read_table
from mapapsp_core.study.results import load_results
from tests.miniature import write
from tests.support import ROOT, need

FORMATS = ROOT / "tests/formats"


@pytest.fixture
def score(mapapsp, siglip, monkeypatch, tmp_path):
    monkeypatch.setattr(
        need("mapapsp_core.extract.models.encoders"), "load_encoder", lambda *_: siglip
    )
    monkeypatch.chdir(FORMATS / "scorer_v1")
    return lambda *given: mapapsp(
        "score", *given, "--images", "images", "--out", tmp_path / "o.csv"
    )


def test_a_memory_of_version_1_opens_whole(mapapsp):
    assert (
        "4 captions and 3 images" in mapapsp("memory", "check", FORMATS / "scorer_v1/memory").output
    )


def test_a_memory_of_version_2_knows_its_images():
    memory = Memory.open(FORMATS / "memory_v2")
    assert (len(memory), memory.folder.origins()) == (2, {"name:e", "0a" * 12})


@pytest.mark.parametrize(
    ("case", "options"),
    [("default", []), ("own_memory", ["--memory", "memory", "--method", "proxy", "--k", 2])],
)
def test_a_threshold_of_version_1_applies_with_its_score(score, tmp_path, case, options):
    done = score("new.csv", "--threshold", f"threshold_{case}.json", *options)
    assert done.exit_code == 0, done.output
    found, expected = pd.read_csv(tmp_path / "o.csv"), pd.read_csv("expected.csv")
    expected = expected[expected["case"] == case]
    assert found["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=1e-4)
    assert found["scorer"].tolist() == expected["scorer"].tolist()


def test_a_threshold_for_the_class_term_that_did_not_fade_must_be_made_again(score, tmp_path):
    rows = write(tmp_path / "in.csv", "image,prediction\ncat.jpg,cat")
    options = "--classes", "classes.txt", "--memory", "one_shot"
    assert (
        "calibrate again" in score(rows, *options, "--threshold", "threshold_one_shot.json").output
    )


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("v1", ["does not record whether its rows were independent"]),
        ("v2", []),
        ("v2_sentences", ["one sentence drawn from a new image's caption, if it is kept"]),
        ("v3", []),
        ("v3_16_bits", []),
    ],
)
def test_a_threshold_opens_whole_and_says_if_its_promise_is_weaker(caplog, name, said):
    written = json.loads((path := FORMATS / f"threshold_{name}.json").read_bytes())
    signature, saved = written["scorer"].removesuffix("-sentences"), SavedThreshold.read(path)
    now = json.loads(saved.as_json())
    assert (written | {"scorer": signature, "format_version": 3}).items() <= now.items()
    saved.check(signature)
    assert len(caplog.messages) == len(said)
    assert all(words in caplog.text for words in said)


@pytest.mark.parametrize("name", ["v2_sentences", "v3"])
def test_a_threshold_for_sentences_trims(score, tmp_path, name):
    said = "A tabby cat looks ahead. A rocket stands on its pad."
    rows = write(tmp_path / "in.csv", f"image,prediction\ncat.jpg,{said}")
    score(rows, "--threshold", FORMATS / f"threshold_{name}.json")
    assert pd.read_csv(tmp_path / "o.csv")["trimmed"].tolist() == ["A tabby cat looks ahead."]


@pytest.mark.parametrize(("version", "cosine"), [(2, 0.9), (3, 0.999)])
def test_a_feature_table_opens(version, cosine):
    path = FORMATS / f"store_v{version}/table.parquet"
    assert json.loads(pq.read_metadata(path).metadata[b"mapapsp"])["format_version"] == version
    written = unit(np.sin(np.arange(40 * 16).reshape(40, 16) ** 2), "")
    assert np.vecdot(read_table(path).vectors["vector"], written).min() > cosine


@pytest.mark.parametrize("version", [2, 3, 4])
def test_a_result_file_opens_whole_and_can_be_shown(version):
    table, _ = load_results(FORMATS / f"results_v{version}", "table_b7")
    written = pd.read_csv(FORMATS / f"results_v{version}/table_b7.csv")
    assert table["value"].tolist() == pytest.approx(written["value"].tolist(), nan_ok=True)
    assert "Pets" in areas.results(measured(table))._repr_html_()
    assert "another encoder" in tables.deviations(table)
