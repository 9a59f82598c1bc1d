"""`make gpu`'s steps, on the CPU and a miniature, and the records that the manual shows."""

import json
import os
import shutil
import subprocess

import pytest

from benchmarks import record
from tests.miniature import fill_store, write
from tests.support import ROOT, need, need_program, run_cells


def test_without_a_gpu_make_says_so_and_installs_nothing(tmp_path):
    write(tmp_path / "nvidia-smi", "#!/bin/sh\nexit 9\n").chmod(0o755)
    command = [need_program("make"), "--file", ROOT / "Makefile", "gpu"]
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=tmp_path, env=path, capture_output=True, text=True)
    assert done.returncode
    assert done.stdout == "This needs an NVIDIA GPU, and nvidia-smi finds none.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["nvidia-smi"]


def test_the_manual_shows_the_gpus_record_or_says_that_there_is_none():
    shown = record.MANUAL.read_text(encoding="utf-8").split("<!-- gpu -->")[1]
    file = record.GPU_RESULTS
    assert (record.table(json.loads(file.read_bytes())) if file.exists() else "Not run") in shown


@pytest.fixture
def trial(mini, tmp_path):
    """A miniature whose store and results were made by a tiny SigLIP."""
    gpu, model = need("benchmarks.gpu"), need("tests.paper.tiny_models").save
    about = {"title": "Tiny", "library": "transformers"}
    write(tmp_path / "hash.yaml", about | {"model": model("siglip_b16", tmp_path / "model")})
    fill_store(mini, gpu.load_encoder(gpu.load_profile(mini).encoder(), "cpu"))
    run_cells("augrc", profile=str(mini), results=tmp_path / "results")
    places = str(mini), tmp_path / "data", tmp_path / "results", ("augrc",)
    test = "tests/test_gpu.py::test_search_finds_the_same_neighbours"
    return gpu.Trial("cpu", tmp_path / "scratch", *places, test, images=2)


def test_every_step_of_make_gpu_runs_and_is_recorded(trial, tmp_path):
    manual = shutil.copy(record.MANUAL, tmp_path / "speed.md")
    assert trial.run(tmp_path / "gpu.json", manual)
    results = json.loads((tmp_path / "gpu.json").read_bytes())
    found = [row["found"] for rows in results["rows"].values() for row in rows]
    assert (found[0], len(found)) == ("1 passed", 6)
    before, after = (
        p.read_text(encoding="utf-8").split("<!-- gpu -->") for p in (record.MANUAL, manual)
    )
    assert before[0] == after[0]
    assert after[1].startswith(f"\n\n{record.table(results)}\n\n<!-- end -->")


def test_other_values_and_a_step_that_breaks_are_failures(trial, tmp_path, monkeypatch):
    run_cells("augrc", profile=trial.profile, results=trial.committed, K=1)
    for step in ("test", "embed", "search"):
        monkeypatch.setattr(type(trial), step, lambda self: 1 / 0)
    trial._encoder.transform["image_mean"] = [0, 0, 0]
    assert not trial.run(tmp_path / "gpu.json", write(tmp_path / "speed.md", ""))
    rows = json.loads((tmp_path / "gpu.json").read_bytes())["rows"]
    assert rows["fill"][0]["found"].startswith("**failed**: cosine")
    assert rows["execute"][0]["found"].startswith("**failed**: 0 of")
    assert rows["<lambda>"][0]["found"] == "**failed**: ZeroDivisionError"
