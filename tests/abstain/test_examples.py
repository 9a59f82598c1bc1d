"""The examples in the README and the manual, as they are written, with the real SigLIP."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import skimage
from sklearn.datasets import load_digits

from mapapsp_core import Scorer
from tests.abstain.conftest import block
from tests.support import ROOT, unavailable


@pytest.fixture(scope="module")
def folder(tmp_path_factory, siglip):
    folder = tmp_path_factory.mktemp("example")
    (folder / "examples").symlink_to(ROOT / "examples")
    script = block("README.md", "bash", "mapapsp calibrate")
    own_cache = os.environ | {"MAPAPSP_CACHE": str(folder / "cache")}
    subprocess.run(["bash", "-e", "-c", script], cwd=folder, check=True, env=own_cache)
    return folder / "digits"


def test_the_readme_goes_from_a_classifier_to_decisions_that_keep_the_promise(folder):
    decisions = pd.read_csv(folder / "decisions.csv")
    truth = load_digits().target[decisions["image"].str.extract(r"(\d+)")[0].astype(int)]
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    wrong = decisions["prediction"].map(names.index) != truth
    saved = json.loads((folder / "threshold.json").read_bytes())
    assert (saved["n"], saved["rows"], saved["coverage"] > 0.5) == (200, 200, True)
    assert wrong[decisions["accept"]].mean() <= saved["risk"] < wrong.mean()


def test_the_manuals_python_gives_the_same(folder, monkeypatch, siglip):
    monkeypatch.chdir(folder)
    exec(block("book/your_model.md", "python", "from_threshold"), names := {})
    decisions = pd.read_csv("decisions.csv")
    assert names["new"]["score"].tolist() == pytest.approx(decisions["score"], abs=1e-2)
    assert names["new"]["accept"].tolist() == decisions["accept"].tolist()


def test_siglip_2_by_its_hub_id_gives_capitals_the_same_score(siglip):
    said = "a tabby cat looks ahead"
    rows = [{"image": "chelsea.png", "prediction": t} for t in (said, said.title(), said.upper())]
    scorer = Scorer(method="papsp", encoder="google/siglip2-base-patch16-224", device="cpu")
    try:
        scores = scorer.score(rows, images=Path(skimage.__file__).parent / "data")["score"].tolist()
    except OSError as error:
        unavailable(f"SigLIP 2 could not be downloaded: {error}")
    assert scores == pytest.approx([0.13] * 3, abs=0.02)
    assert max(scores) - min(scores) < 1e-5
