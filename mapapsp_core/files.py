"""Where the project's own files are, and how to name and write a file safely."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

_PACKAGE = Path(__file__).resolve().parent
SHARED_WORK = "MAPAPSP_SHARED_WORK"  # the variable in which a build names a folder


def bundled(folder: str) -> Path:
    """Locate `book`, `notebooks` or `data_manifests`, in a wheel or in a checkout."""
    installed = _PACKAGE / "_bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def notebook_files(folder: Path) -> list[Path]:
    """The notebooks in `folder` and in its `course`."""
    return sorted([*folder.glob("*.ipynb"), *folder.glob("course/*.ipynb")])


def digest(value: Any) -> str:
    """A short, stable fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def shared_folder() -> str | None:
    """Where the notebooks of one build leave costly results for each other, if this is one."""
    return os.environ.get(SHARED_WORK)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step: a crash leaves the old file or the new one, never a part."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only when it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names no file
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
