"""Mark a folder of hand-ins with Otter-Grader, each in a process of its own."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import pandas as pd
from tqdm import tqdm

from mapapsp_core.course.copies import hidden_tests
from mapapsp_core.devices import on_every_core
from mapapsp_core.files import write_atomically


def marks(folder: Path, lesson: int, seconds: int) -> pd.DataFrame:
    """A row for each notebook. One that cannot be marked has no marks, and a `problem`."""
    if not (hand_ins := sorted(folder.glob("*.ipynb"))):
        raise FileNotFoundError(f"{folder} holds no .ipynb file")
    tests = {Path(n): test for n, test in hidden_tests().items() if n.startswith(f"{lesson}_")}
    if not tests:
        raise ValueError(f"there is no lesson {lesson} with exercises to mark")
    with TemporaryDirectory() as work:
        for path, test in tests.items():
            write_atomically(Path(work, "tests", path.name), test)
        _otter(work, None, "generate")
        each = on_every_core(partial(_marked, Path(work, "autograder.zip"), seconds), hand_ins)
        rows = [{"hand_in": p.name, **row} for p, row in zip(tqdm(hand_ins), each, strict=True)]
    return pd.DataFrame(rows, columns=["hand_in", *(p.stem for p in tests), "total", "problem"])


def _marked(grader: Path, seconds: int, hand_in: Path) -> dict[str, Any]:
    work = mkdtemp(dir=grader.parent)
    try:
        _otter(work, seconds, "run", "--autograder", str(grader), str(hand_in.resolve()))
    except subprocess.TimeoutExpired:
        return {"problem": f"it did not finish in {seconds} seconds"}
    except ChildProcessError as error:
        return {"problem": str(error)}
    tests = json.loads(Path(work, "results.json").read_bytes())["tests"]
    found = {test["name"]: test["score"] for test in tests if "score" in test}
    return found | {"total": sum(found.values())} if found else {"problem": "Otter gave no marks"}


def _otter(work: str, seconds: int | None, *words: str) -> None:
    command, env = [sys.executable, "-m", "otter", *words], os.environ | {"TMPDIR": work}
    done = subprocess.run(command, cwd=work, env=env, timeout=seconds, capture_output=True)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(f"otter-grader failed: {last_line}")
