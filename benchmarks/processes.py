"""Run Python on this checkout, and measure the whole process."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.measure import ROOT, memory_of


@dataclass(frozen=True)
class Finished:
    """One process."""

    seconds: float
    peak: float  # GB, summed over it and its children
    said: str

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s; at peak {self.peak:.2f} GB"


def python(folder: Path, *arguments: object, check: bool = True, **variables: str) -> Finished:
    """Run in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""} | variables
    command = [sys.executable, *map(str, arguments)]
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        with memory_of(process.pid) as sizes:
            process.wait()
        seconds = time.perf_counter() - start
        log.seek(0)
        said = log.read()
    if check and process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{said[-3000:]}")
    return Finished(seconds, max(sizes), said)
