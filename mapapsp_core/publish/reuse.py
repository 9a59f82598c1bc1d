"""Fingerprints that decide whether a notebook's last run still holds."""

import hashlib
import sys
import time
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from mapapsp_core.files import bundled, digest
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

PACKAGE = Path(__file__).resolve().parents[1]


def run_key(files: Iterable[Path], values: Mapping[str, Any]) -> str:
    """Changes with `files`, the parameters in `values`, the data and the installed packages."""
    work = Workspace(Settings.parse({**values, "device": "cpu"}))
    memories = [Path(name) for name in values.get("memory", [])]  # each may be a folder
    return digest(
        [
            [content(path) for path in files],
            dict(values),
            [repr(work.profile), repr(work.encoder), _listing(work.store.root, but="cache")],
            [_listing(folder) for folder in memories if (folder / "memory.json").exists()],
            _listing(bundled("data_manifests"), but="results"),
            values.get("predictions") and time.time(),  # its images could be anywhere
            _installed(),
        ]
    )


def module_contents(loaded: list[Path], folder: Path, start: float) -> dict[str, str]:
    """Our modules and those in a notebook's `folder`, the latter by their paths within it.

    One that was edited after the run's `start` gets a fingerprint that nothing matches.
    """
    modules = {}
    for path in loaded:
        is_ours = "mapapsp_core" in path.parts and path.resolve().is_relative_to(PACKAGE)
        if is_ours or path.is_relative_to(folder):
            name = path.relative_to(folder) if path.is_relative_to(folder) else path
            edited = path.is_file() and path.stat().st_mtime > start
            modules[str(name)] = "edited" if edited else content(path)
    return modules


def content(path: Path) -> str:
    """A fingerprint of a file's bytes."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "missing"


@cache
def _installed() -> list[str]:
    return [sys.version, *sorted(f"{found.name} {found.version}" for found in distributions())]


def _listing(folder: Path, but: str = "") -> list[tuple[str, int, int]]:
    """The size and time of each file under `folder`, less one subfolder."""
    tops = [path for path in folder.iterdir() if path.name != but]
    paths = sorted(path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
