"""`mapapsp evaluate` and `mapapsp calibrate` on a CSV file of a million rows."""

import contextlib
import io
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from click import ClickException

from benchmarks.measure import Result, Setup, alone
from mapapsp_core.cli.main import main

ROWS = 1_000_000
_OUT_OF_REACH = "0.001"  # a risk for which the command fails
_COMMANDS = {
    "evaluate": ["evaluate"],
    "calibrate": ["calibrate", "--risk", "0.1"],
    "calibrate, with a risk that is out of reach,": ["calibrate", "--risk", _OUT_OF_REACH],
}


def run(setup: Setup) -> Iterator[Result]:
    """Each command in a new process, with its imports and its reading."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.5, 1, ROWS)
    table = pd.DataFrame({"score": scores, "loss": (rng.random(ROWS) > scores).astype(int)})
    setup.scratch.mkdir(parents=True, exist_ok=True)
    table.to_csv(path := setup.scratch / "million.csv", index=False)
    for name, arguments in _COMMANDS.items():
        seconds, peak = alone(partial(_cpu_seconds, [*arguments, str(path)]))
        yield Result(f"{name} on {ROWS:,} rows", "", f"{seconds:.1f} CPU s, {peak:.2f} GB")


def _cpu_seconds(arguments: list[str]) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            main(arguments, standalone_mode=False)
        except ClickException:
            if _OUT_OF_REACH not in arguments:
                raise
    return time.process_time()
