"""Choose where models and searches run. Works without torch, which leaves only the CPU."""

import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# What a GPU's driver puts in /dev: NVIDIA's, its Jetsons', WSL's and AMD's.
_DRIVERS = ("nvidia*", "nvgpu*", "nvhost*", "dxg", "kfd")
MOST_LOADERS = 16  # each may hold a large image


def resolve_device(name: str) -> str:
    """`auto` is CUDA if present, then Apple's MPS, then the CPU. An absent device is an error."""
    if name == "cpu" or (name == "auto" and not _may_have_gpu()):
        return "cpu"
    available = [*_accelerators(), "cpu"]
    if name == "auto":
        return available[0]
    if name not in available:
        raise ValueError(f"device {name!r} is not available; use auto, {', '.join(available)}")
    return name


def processor_name() -> str:
    """The CPU's model, where the system tells it."""
    return _about_processor("model name") or platform.machine()


def has_bfloat16() -> bool:
    """Whether the CPU has instructions for it, where the system tells. Without, it is slow."""
    return "avx512_bf16" in _about_processor("flags").split()


def has_half(device: str) -> bool:
    """Whether a resolved device is faster in 16 bits: float16 on CUDA, and bfloat16 on a CPU."""
    return device.startswith("cuda") or (device == "cpu" and has_bfloat16())


def usable_cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def on_every_core(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map` in threads, for work that lets go of Python's lock, as decoding and hashing do."""
    with ThreadPoolExecutor(min(usable_cores(), MOST_LOADERS)) as pool:
        yield from pool.map(work, items)


def saved_at_a_time(device: str) -> int:
    """How many inputs a job computes before it saves them, on a resolved device."""
    return 32 if device == "cpu" else 1024


def search_backend(device: str) -> str:
    """How a memory is searched on a device."""
    return "auto" if (found := resolve_device(device)) == "cpu" else f"torch:{found}"


def _about_processor(field: str) -> str:
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith(field)), "")


def _may_have_gpu() -> bool:
    """On Linux, the want of a driver spares the seconds that importing torch takes."""
    if "torch" in sys.modules or sys.platform != "linux":
        return True
    return any(any(Path("/dev").glob(pattern)) for pattern in _DRIVERS)


def _accelerators() -> list[str]:
    if not find_spec("torch"):
        return []
    import torch

    if torch.cuda.is_available():
        return ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    return ["mps"] if torch.backends.mps.is_available() else []
