"""Real vectors from the snapshot, and synthetic memories of any size that resemble them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from mapapsp_core import benchmark
from mapapsp_core.abstain.building import SHARD_ROWS
from mapapsp_core.abstain.memories import SNAPSHOT_MEMORIES
from mapapsp_core.method.memory_folder import MANIFEST, MemoryFolder
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import Entry
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_NOISE = 0.012  # in each dimension: a copy keeps a cosine of about 0.95 with its original


@cache
def workspace() -> Workspace:
    """The snapshot."""
    return Workspace(Settings(device="cpu"))


@cache
def captions() -> Vectors:
    """All of its memory captions."""
    tables = (workspace().table(Entry(name, "captions")) for name in SNAPSHOT_MEMORIES)
    return np.concatenate([table.vectors["vector"] for table in tables])


def queries() -> Vectors:
    """COCO's 1,000 test images."""
    return benchmark("coco").items.images


def stored(path: Path, size: int | None = None) -> MemoryFolder:
    """The real captions on disk, or with `size` so many noisy copies of them. Resumes."""
    folder = MemoryFolder(path, workspace().encoder.model_dump(mode="json"))
    folder = MemoryFolder.open(path) if (path / MANIFEST).exists() else folder
    real, wanted = captions(), size or len(captions())
    noise = _NOISE * np.random.default_rng(0).standard_normal((SHARD_ROWS, real.shape[1]), "f4")
    while (rows := min(SHARD_ROWS, wanted - folder.size)) > 0:
        if size:
            picks = np.random.default_rng(folder.size).integers(len(real), size=rows)
            vectors = real[picks] + noise[:rows]
        else:
            vectors = real[folder.size : folder.size + rows]
        entries = pd.DataFrame({"caption": [""] * rows, "image": ""})
        folder = folder.appended(str(folder.size), entries, vectors)
    return folder
