"""Commands from a cold start, the book and the tests, against a release."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import PHOTOGRAPHS
from benchmarks.measure import Result, Setup, speedup
from benchmarks.processes import Finished, in_turn, python, time_and_memory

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
        runs = _each(setup, *_MAPAPSP, *words.split())
        yield Result(work, setup.against, speedup([run.seconds for run in runs]))


def score(setup: Setup) -> Iterator[Result]:
    """Two rows. The classes are those of an earlier run."""
    classes = "\n".join(f"thing {number}" for number in range(3 if setup.tiny else 30))
    for name, text in {"two.csv": _CAPTIONS, "labels.csv": _LABELS, "classes.txt": classes}.items():
        (setup.scratch / name).write_text(text)
    cases = {"two captions": "two.csv", "two labels of 30": "labels.csv --classes classes.txt"}
    for work, words in cases.items():
        options = "--images", PHOTOGRAPHS, "--out", "scored.csv", "--device", "cpu"
        runs = _each(setup, *_MAPAPSP, "score", *words.split(), *options)
        yield Result(f"`mapapsp score`, {work}", setup.against, time_and_memory(runs))


def compare(setup: Setup) -> Iterator[Result]:
    """How long it takes to try a score."""
    runs = [python(tree, setup.scratch, "-c", _COMPARISON) for tree in setup.trees]
    yield Result("`compare`, three scores on every data set", setup.against, time_and_memory(runs))
    notebook = "notebooks/own_score.ipynb"
    runs = [python(t, setup.scratch, "-m", "papermill", t / notebook, "-") for t in setup.trees]
    yield Result("The same, in a notebook through papermill", setup.against, time_and_memory(runs))


def book(setup: Setup) -> Iterator[Result]:
    """Each version's own chapters."""
    runs, only = [], ["--only", "worked_example"] if setup.tiny else []
    for tree in setup.trees:
        shutil.rmtree(setup.scratch / "book", ignore_errors=True)
        runs.append(python(tree, setup.scratch, *_MAPAPSP, "book", "--out", "book", *only))
    counts = ", ".join(str(len(re.findall("^Ran ", run.said, re.MULTILINE))) for run in runs)
    found = f"{time_and_memory(runs)}; notebooks {counts}"
    yield Result("The whole book, from the snapshot", setup.against, found)


def tests(setup: Setup) -> Iterator[Result]:
    """Each version's own tests, as its `make test` runs them. Failures are shown."""
    data = str(Path(os.environ.get("MAPAPSP_DATA", setup.scratch / "no data")).resolve())
    runs, only = [], ["tests/selective/test_curves.py"] if setup.tiny else []
    for tree in setup.trees:
        workers = re.findall(r"WORKERS \?= (.*)", (tree / "Makefile").read_text())[0].split()
        command = "-m", "pytest", "-q", *workers, *only
        runs.append(
            python(tree, tree, *command, check=False, OMP_NUM_THREADS="1", MAPAPSP_DATA=data)
        )
    counts = (re.findall(r"\d+ (?:passed|failed|error)", run.said.splitlines()[-1]) for run in runs)
    found = f"{speedup([run.seconds for run in runs])}; {', '.join(map(' and '.join, counts))}"
    yield Result("`make test`", setup.against, found)


def _each(setup: Setup, *arguments: object) -> list[Finished]:
    def run(tree: Path) -> Finished:
        (setup.scratch / "scored.csv").unlink(missing_ok=True)
        return python(tree, setup.scratch, *arguments, MAPAPSP_CACHE=str(setup.scratch / "cache"))

    return in_turn(setup, run)
