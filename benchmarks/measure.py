"""What every benchmark returns, and how it is timed."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Result:
    """One row of the manual's table."""

    work: str
    against: str
    found: str


@dataclass(frozen=True)
class Setup:
    """What a run was given."""

    scratch: Path
    release: Path | None = None  # an earlier version's files
    tiny: bool = False  # only enough input to show that a benchmark runs

    @property
    def trees(self) -> list[Path]:
        """This checkout, and any release."""
        return [ROOT, *filter(None, [self.release])]

    @property
    def rounds(self) -> int:
        """Of each timing."""
        return 1 if self.tiny else 3

    @property
    def against(self) -> str:
        """The peer of a row that has no other."""
        return "the release" if self.release else ""


def speedup(seconds: Sequence[float]) -> str:
    """Our time, and how it compares with the peer's if that follows."""
    shown = ", ".join(f"{one:.3g} s" for one in seconds)
    return f"{seconds[1] / seconds[0]:.2f}x as fast ({shown})" if len(seconds) > 1 else shown


def timed(run: Callable[[], T]) -> tuple[float, T]:
    """The seconds that one call takes, and its result."""
    start, result = time.perf_counter(), run()
    return time.perf_counter() - start, result


def race(*runs: Callable[[], Any], rounds: int = 3) -> list[float]:
    """The median seconds of each. They take turns, so that a slow spell hits all alike."""
    times = [[timed(run)[0] for run in runs] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


def alone(run: Callable[[], T]) -> tuple[T, float]:
    """Call `run` in a new process. Returns its result, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, run).result()


def _with_peak(run: Callable[[], T]) -> tuple[T, float]:
    result, status = run(), Path("/proc/self/status")
    if status.exists():  # on Linux, `ru_maxrss` would start from the parent's
        return result, int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, peak / (1e9 if sys.platform == "darwin" else 1e6)
