"""Fetch a data set's pieces. A piece appears whole or not at all, and a broken fetch resumes."""

import hashlib
import json
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from filelock import FileLock
from tqdm.auto import tqdm

from mapapsp_core.files import digest
from mapapsp_core.store.manifests import DatasetSpec, Download

_CHUNK = 1 << 16
_ATTEMPTS = 3
_TIMEOUT, _USUAL_PAUSE, _LONGEST_PAUSE = 60, 10, 300  # seconds
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class DownloadError(OSError):
    """A piece could not be fetched, or is not what it should be."""


@dataclass(frozen=True)
class Piece:
    """A download of one data set, under the folder `data`."""

    spec: DatasetSpec
    download: Download
    data: Path

    @property
    def target(self) -> Path:
        """What exists once the piece is there."""
        return self._within_data(self.download.provides)

    @property
    def is_present(self) -> bool:
        """Whether the piece is there. Where publishers' layouts differ, `provides` is a pattern."""
        folder = self.data / self.spec.folder
        return self.target.exists() or any(folder.glob(self.download.provides))

    @property
    def is_manual(self) -> bool:
        """Whether only a person can get it."""
        return not (self.download.url or self.download.hub)

    @property
    def advice(self) -> str:
        """Where to apply, and where the files go."""
        if self.is_manual:
            return f"get it from {self.download.apply}, so that {self.target} exists"
        return f"accept the terms at {self.download.apply}, and run `hf auth login`"

    def fetch(self) -> None:
        """Download, check and unpack the piece. Files that are already there are never replaced."""
        work = self.data / ".downloads" / digest(self.download.url or self.download.hub)
        work.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(work.with_suffix(".lock")):
            if self.target.exists():
                return
            ready = work / "ready"
            shutil.rmtree(ready, ignore_errors=True)
            ready.mkdir(parents=True)
            destination = self._prepare(work / "partial", ready)
            if not (ready / self.target.relative_to(destination)).exists():
                raise DownloadError(f"{self.download.url} does not hold {self.download.provides}")
            _move_in(ready, destination, last=self.target)
            shutil.rmtree(work)

    def _prepare(self, partial: Path, ready: Path) -> Path:
        """Put the piece's files in `ready`, and return the folder that they belong in."""
        download = self.download
        if download.hub:
            _export_from_hub(download, ready / self.target.name)
            return self.target.parent
        fetch_file(str(download.url), partial)
        try:
            _check(partial, download)
            if download.unpack is None:
                partial.replace(ready / self.target.name)
                return self.target.parent
            unpack(partial, ready)
        except DownloadError:
            partial.unlink()  # resuming a wrong file would only repeat the error
            raise
        return self._within_data(download.unpack)

    def _within_data(self, relative: str) -> Path:
        path = Path(os.path.normpath(self.data.resolve() / self.spec.folder / relative))
        if not path.is_relative_to(self.data.resolve()):
            raise ValueError(f"{self.spec.name}'s download {relative} lies outside {self.data}")
        return path


def pieces(specs: list[DatasetSpec], data: Path) -> list[Piece]:
    """What the data sets need. A piece that several share is listed once."""
    found: dict[Path, Piece] = {}
    for piece in (Piece(spec, download, data) for spec in specs for download in spec.downloads):
        found.setdefault(piece.target, piece)
    return list(found.values())


def fetch_file(url: str, partial: Path) -> None:
    """Download `url` into `partial`, going on from the bytes that it already has."""
    if not url.startswith(("https://", "http://")):
        raise ValueError(f"only http and https addresses are fetched, not {url}")
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            return _continue(url, partial)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in _BUSY:
                pause = _seconds_to_wait(error.headers.get("Retry-After", ""))
                if pause > _LONGEST_PAUSE or not attempts_left:
                    raise DownloadError(f"{url} is busy: try again in {pause:.0f} s") from error
                time.sleep(pause)
            elif isinstance(error, HTTPError) and error.code < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise DownloadError(f"{url} failed: {error}") from error
            elif not attempts_left:
                raise DownloadError(f"{url} failed: {error}. Run this again to resume.") from error


def _seconds_to_wait(retry_after: str) -> float:
    """`Retry-After` is a number of seconds, a date, or absent."""
    if retry_after.isdecimal():
        return int(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return _USUAL_PAUSE


def unpack(archive: Path, folder: Path) -> None:
    """Extract a zip or tar archive's files, refusing any path or link that leads out of it."""
    try:
        if tarfile.is_tarfile(archive):
            # `extractall` has no safe filter before Python 3.11.4. Here a link becomes a copy
            # of the member that it names, and is a KeyError if there is none.
            with tarfile.open(archive) as tar:
                for member in tar:
                    if content := tar.extractfile(member):
                        _extract(content, folder, member.name)
        else:
            with zipfile.ZipFile(archive) as zipped:
                for name in (entry.filename for entry in zipped.filelist if not entry.is_dir()):
                    _extract(zipped.open(name), folder, name)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, KeyError) as error:
        raise DownloadError(f"the archive is damaged or unsafe: {error}") from error


def _extract(content: IO[bytes], folder: Path, name: str) -> None:
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise DownloadError(f"the archive is unsafe: {name!r} lies outside its folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)


def _continue(url: str, partial: Path) -> None:
    version = partial.with_suffix(".version")  # so that a file that changed starts again
    tag = version.read_text() if version.exists() else ""
    have = partial.stat().st_size if tag and partial.exists() else 0
    headers = {"Range": f"bytes={have}-", "If-Range": tag} if have else {}
    try:
        response = urlopen(Request(url, headers=headers), timeout=_TIMEOUT)
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing lies beyond what we have
        raise
    with response:
        have = have if response.status == HTTPStatus.PARTIAL_CONTENT else 0
        length = response.headers.get("Content-Length")
        total = have + int(length) if length else None
        etag = response.headers.get("ETag", "")
        is_strong = etag and not etag.startswith("W/")  # a weak one never matches an If-Range
        version.write_text(etag if is_strong else response.headers.get("Last-Modified", ""))
        bar = tqdm(initial=have, total=total, unit="B", unit_scale=True, leave=False)
        with bar, partial.open("ab" if have else "wb") as file:
            while chunk := response.read(_CHUNK):
                bar.update(file.write(chunk))
    if total and partial.stat().st_size < total:
        raise ConnectionError(f"only {partial.stat().st_size} of {total} bytes came")


def _check(path: Path, download: Download) -> None:
    with path.open("rb") as file:
        if file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise DownloadError(f"{download.url} gave a web page: fetch it in a browser")
        if download.checksum:
            algorithm, expected = download.checksum.split(":")
            file.seek(0)
            if (found := hashlib.file_digest(file, algorithm).hexdigest()) != expected:
                raise DownloadError(f"{download.url} has the checksum {found}, and not {expected}")


def _move_in(source: Path, destination: Path, last: Path) -> None:
    """Merge two folders. `last` marks the piece as present, so it moves after all else."""
    destination.mkdir(parents=True, exist_ok=True)
    for path in sorted(source.iterdir(), key=lambda p: last.is_relative_to(destination / p.name)):
        if not (goal := destination / path.name).exists():
            shutil.move(path, goal)
        elif goal.is_dir() and path.is_dir():
            _move_in(path, goal, last)


def _export_from_hub(download: Download, target: Path) -> None:
    """Stream a Hub data set into JSON Lines, with its images as files in `images/` beside it."""
    import datasets

    try:
        rows = datasets.load_dataset(**(download.hub or {}), streaming=True)
    except RuntimeError as error:  # as for a data set with a loading script
        raise DownloadError(f"`datasets` cannot load {download.hub}: {error}") from error
    rows = rows.select_columns(download.columns)
    for name, feature in (rows.features or {}).items():
        if isinstance(feature, datasets.Image):
            rows = rows.cast_column(name, datasets.Image(decode=False))
    with target.open("w", encoding="utf-8") as file:
        for number, row in enumerate(tqdm(rows, unit="row", leave=False)):
            saved = {k: _saved(v, target.parent / f"images/{number}_{k}") for k, v in row.items()}
            file.write(json.dumps(saved) + "\n")


def _saved(value: Any, image_path: Path) -> Any:
    if not isinstance(value, dict) or "bytes" not in value:
        return value
    path = image_path.with_suffix(Path(value["path"] or "x.png").suffix)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(value["bytes"])
    return path.name
