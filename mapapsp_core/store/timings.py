"""The file in which a store keeps the times that `mapapsp latency` measured."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mapapsp_core.files import write_atomically
from mapapsp_core.store.folder import Store

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Timings:
    """For each stage, the time that each item took."""

    hardware: str
    entries: int  # in the memory that was searched
    milliseconds: dict[str, list[float]]


def save_timings(store: Store, timings: Timings) -> Path:
    """Write `timings.json` beside the encoder's tables."""
    content = json.dumps({"format_version": FORMAT_VERSION, **asdict(timings)}, indent=1)
    write_atomically(_path(store), f"{content}\n".encode())
    return _path(store)


def load_timings(store: Store) -> Timings | None:
    """What `save_timings` wrote, if it has run."""
    if not _path(store).exists():
        return None
    content = json.loads(_path(store).read_bytes())
    if (version := content.pop("format_version")) > FORMAT_VERSION:
        raise ValueError(f"{_path(store)} has format version {version}: upgrade mapapsp")
    return Timings(**content)


def _path(store: Store) -> Path:
    return store.root / store.encoder.name / "timings.json"
