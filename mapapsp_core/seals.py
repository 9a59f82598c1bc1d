"""A checksum inside a file, which shows that we wrote it and that nobody has added to it."""

import hashlib
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mapapsp_core.files import replacing

_MARK, _DIGITS = "mapapsp-", 16
BLANK_SEAL = _MARK + "0" * _DIGITS


@contextmanager
def sealing(path: Path) -> Iterator[BinaryIO]:
    """A file to write. It must end with `BLANK_SEAL`, or nearly, which becomes its checksum."""
    with replacing(path) as file:
        yield file
        file.flush()
        with mmap.mmap(file.fileno(), 0) as content:
            place = _place(content)
            content[place] = _checksum(content, place)


def is_sealed(path: Path) -> bool:
    """Whether a file that is not empty is exactly as `sealing` left it."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place = _place(content)
        return content[place] == _checksum(content, place)


def _place(content: mmap.mmap) -> slice:
    start = content.rfind(_MARK.encode()) + len(_MARK)
    return slice(start, start + _DIGITS)


def _checksum(content: mmap.mmap, place: slice) -> bytes:
    with memoryview(content) as view:
        found = hashlib.sha256(view[: place.start])
        found.update(view[place.stop :])
    return found.hexdigest()[:_DIGITS].encode()
