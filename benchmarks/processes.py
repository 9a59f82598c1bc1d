"""Run Python on this checkout or on a release, and measure the whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from threading import Event, Thread

import psutil

from benchmarks.measure import Setup, speedup


@dataclass(frozen=True)
class Finished:
    """One process."""

    seconds: float
    peak: float  # GB, summed over it and its children
    said: str


def python(
    tree: Path, folder: Path, *arguments: object, check: bool = True, **variables: str
) -> Finished:
    """Run in `folder`, with the package in `tree`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join(filter(None, [str(tree), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""} | variables
    command, ended, sizes = [sys.executable, *map(str, arguments)], Event(), [0]
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        Thread(target=_watch, args=(process.pid, ended, sizes), daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        log.seek(0)
        said = log.read()
    if check and process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed with {tree}:\n{said[-3000:]}")
    return Finished(seconds, max(sizes) / 1e9, said)


def in_turn(setup: Setup, run: Callable[[Path], Finished]) -> list[Finished]:
    """For each tree, its median time and highest peak. A first round fills the system's cache."""
    rounds = [[run(tree) for tree in setup.trees] for _ in range(setup.rounds + (not setup.tiny))]
    return [
        Finished(median(one.seconds for one in own), max(one.peak for one in own), own[-1].said)
        for own in zip(*rounds[-setup.rounds :], strict=True)
    ]


def time_and_memory(runs: Sequence[Finished]) -> str:
    """Ours first."""
    peaks = ", ".join(f"{run.peak:.2f} GB" for run in runs)
    return f"{speedup([run.seconds for run in runs])}; at peak {peaks}"


def _watch(pid: int, ended: Event, sizes: list[int]) -> None:
    while not ended.wait(0.1):
        with suppress(psutil.Error):
            family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
            sizes.append(sum(process.memory_info().rss for process in family))
