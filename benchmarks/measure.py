"""What every benchmark returns, and how it is timed."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import Any, TypeVar

import psutil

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
    tiny: bool = False  # only enough input to show that a benchmark runs

    @property
    def rounds(self) -> int:
        """Of each timing."""
        return 1 if self.tiny else 3


def speedup(ours: float, peers: float) -> str:
    """How our seconds compare with the peer's."""
    return f"{peers / ours:.2f}x as fast ({ours:.3g} s, {peers:.3g} s)"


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
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        memory_of(pool.submit(os.getpid).result()) as sizes,
    ):
        return pool.submit(run).result(), max(sizes)


def _bytes_of(process: psutil.Process) -> int:
    """On Linux, a page that a forked loader shares with its parent counts once."""
    held = process.memory_full_info()
    return int(getattr(held, "pss", held.rss))


@contextmanager
def memory_of(pid: int) -> Iterator[list[float]]:
    """A list that grows five times a second by the GB that a process and its children hold."""
    ended, sizes = Event(), [0.0]

    def watch() -> None:
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
                sizes.append(sum(map(_bytes_of, family)) / 1e9)

    Thread(target=watch, daemon=True).start()
    try:
        yield sizes
    finally:
        ended.set()
