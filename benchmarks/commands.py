"""Commands from a cold start, the book and the tests."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import PHOTOGRAPHS
from benchmarks.measure import ROOT, Result, Setup
from benchmarks.processes import Finished, python

_MAPAPSP = "-m", "mapapsp_core"
_CAPTIONS = "image,prediction\nchelsea.png,a tabby cat\nrocket.jpg,a lighthouse on a rocky coast\n"
_LABELS = "image,prediction\nchelsea.png,thing 1\nrocket.jpg,thing 2\n"
_COMPARISON = """
from mapapsp_core import compare, scores

def mine(items):
    near = items.memory("in_domain").neighbours(items.images, 30, encoder=items.encoder)
    return (items.images * items.texts).sum(1) - near.similarities.mean(1)

compare({"PAPSP": scores.Papsp(), "MA-PAPSP": scores.MaPapsp("in_domain"), "Mine": mine}).frame
"""


def start(setup: Setup) -> Iterator[Result]:
    """The commands that do next to nothing."""
    rows = "".join(f"{number / 100},{number % 3 // 2}\n" for number in range(100))
    (setup.scratch / "small.csv").write_text(f"score,loss\n{rows}")
    cases = {"`mapapsp --help`": "--help", "`mapapsp evaluate`, 100 rows": "evaluate small.csv"}
    for work, words in cases.items():
        yield Result(work, "", f"{_median_run(setup, *words.split()).seconds:.3g} s")


def score(setup: Setup) -> Iterator[Result]:
    """Two rows, with no vector from an earlier run."""
    classes = "\n".join(f"thing {number}" for number in range(3 if setup.tiny else 30))
    for name, text in {"two.csv": _CAPTIONS, "labels.csv": _LABELS, "classes.txt": classes}.items():
        (setup.scratch / name).write_text(text)
    cases = {"two captions": "two.csv", "two labels of 30": "labels.csv --classes classes.txt"}
    for work, words in cases.items():
        options = "--images", PHOTOGRAPHS, "--out", "scored.csv", "--device", "cpu"
        run = _median_run(setup, "score", *words.split(), *options)
        yield Result(f"`mapapsp score`, {work}", "", str(run))


def compare(setup: Setup) -> Iterator[Result]:
    """How long it takes to try a score."""
    run = python(setup.scratch, "-c", _COMPARISON)
    yield Result("`compare`, three scores on every data set", "", str(run))
    run = python(setup.scratch, "-m", "papermill", ROOT / "notebooks/own_score.ipynb", "-")
    yield Result("The same, in a notebook through papermill", "", str(run))


def book(setup: Setup) -> Iterator[Result]:
    """Every chapter, with no earlier run to reuse."""
    only = ["--only", "worked_example"] if setup.tiny else []
    run = python(setup.scratch, *_MAPAPSP, "book", "--fresh", "--out", "book", *only)
    count = len(re.findall("^Ran ", run.said, re.MULTILINE))
    yield Result("The whole book, from the snapshot", "", f"{run}; {count} notebooks")


def tests(setup: Setup) -> Iterator[Result]:
    """As `make test` runs them. Failures are shown."""
    data = str(Path(os.environ.get("MAPAPSP_DATA", setup.scratch / "no data")).resolve())
    only = ["tests/selective/test_curves.py"] if setup.tiny else []
    workers = re.findall(r"WORKERS \?= (.*)", (ROOT / "Makefile").read_text())[0].split()
    command = "-m", "pytest", "-q", *workers, *only
    run = python(ROOT, *command, check=False, OMP_NUM_THREADS="1", MAPAPSP_DATA=data)
    counts = re.findall(r"\d+ (?:passed|failed|error)", run.said.splitlines()[-1])
    yield Result("`make test`", "", f"{run.seconds:.3g} s; {' and '.join(counts)}")


def _median_run(setup: Setup, *arguments: object) -> Finished:
    """A first round, which is not counted, fills the system's cache."""
    runs, cache = [], str(setup.scratch / "cache")
    for _ in range(setup.rounds + (not setup.tiny)):
        (setup.scratch / "scored.csv").unlink(missing_ok=True)
        shutil.rmtree(cache, ignore_errors=True)
        runs.append(python(setup.scratch, *_MAPAPSP, *arguments, MAPAPSP_CACHE=cache))
    return sorted(runs[-setup.rounds :], key=lambda run: run.seconds)[setup.rounds // 2]
