"""Fetch or make a data set's pieces. A piece appears whole or not at all."""

import gzip
import hashlib
import json
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import pooch
from filelock import FileLock
from tqdm.auto import tqdm

from mapapsp_core.extract.recipes import RECIPES, Files
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import DatasetSpec, Download, Source, choose

_RETRIES = 2
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, KeyError)


class DownloadError(OSError):
    """A piece is not what it should be."""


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
        return not (self.download.url or self.download.hub or self.download.recipe)

    @property
    def advice(self) -> str:
        """Where to apply, and where the files go."""
        if self.is_manual:
            return f"get it from {self.download.apply}, so that {self.target} exists"
        return f"accept the terms at {self.download.apply}, and run `hf auth login`"

    def fetch(self) -> None:
        """Download, check and unpack the piece. Files that are already there are never replaced."""
        for need in self.download.needs:
            replace(self, download=need).fetch()
        origin = self.download.url or self.download.hub or self.download.recipe
        work = self.data / ".downloads" / digest(origin)
        work.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(work.with_suffix(".lock")):
            if self.target.exists():
                return
            ready = work / "ready"
            shutil.rmtree(ready, ignore_errors=True)
            ready.mkdir(parents=True)
            try:
                destination = self._prepare(work, ready)
                if not (ready / self.target.relative_to(destination)).exists():
                    raise DownloadError(f"{origin} does not hold {self.download.provides}")
            except DownloadError:
                shutil.rmtree(work)  # keeping a wrong file would only repeat the error
                raise
            _move_in(ready, destination, last=self.target)
            shutil.rmtree(work)

    def _prepare(self, work: Path, ready: Path) -> Path:
        """Put the piece's files in `ready`, and return the folder that they belong in."""
        download, file = self.download, ready / self.target.name
        if download.hub:
            _export_from_hub(download, file)
        elif download.recipe:
            made = _made(download, work, self.data)
            file.write_bytes(gzip.compress(made, mtime=0) if file.suffix == ".gz" else made)
        elif download.unpack is None:
            _fetched(str(download.url), download.checksum, work).replace(file)
        else:
            unpack(_fetched(str(download.url), download.checksum, work), ready)
            return self._within_data(download.unpack)
        return self.target.parent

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


def _fetched(url: str, checksum: str | None, folder: Path) -> Path:
    """Download a file into `folder`, unless an earlier run left it there whole."""
    name = digest(url)
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.Pooch(folder, "", {name: checksum}, {name: url}, retry_if_failed=_RETRIES)
    try:
        path = Path(fetcher.fetch(name, progressbar=True))
    except (OSError, ValueError) as error:
        raise OSError(f"{url} failed: {error}") from error
    with path.open("rb") as file:
        if file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise DownloadError(f"{url} gave a web page: fetch it in a browser")
    return path


def _made(download: Download, folder: Path, data: Path) -> bytes:
    """A recipe's output. It reads no source before all are checked."""
    recipe = choose(RECIPES, download.recipe, "recipe")
    files: Files = {}
    for source in download.sources:
        own = _contents(source, _fetched(source.url, None, folder))
        _check(b"".join(own.values()), source.checksum, source.url)
        files |= own
    made = recipe(files, data)
    if download.checksum:
        _check(made, download.checksum, f"what the recipe {download.recipe} made from {data}")
    return made


def _contents(source: Source, path: Path) -> Files:
    if source.members is None:
        return {source.url: path.read_bytes()}
    try:
        with zipfile.ZipFile(path) as archive:
            names = (name for name in archive.namelist() if re.search(source.members, name))
            return {name: archive.read(name) for name in names}
    except _DAMAGED as error:
        raise DownloadError(f"{source.url} is damaged: {error}") from error


def _check(content: bytes, checksum: str, what: str) -> None:
    algorithm, expected = checksum.split(":")
    if (found := hashlib.new(algorithm, content).hexdigest()) != expected:
        raise DownloadError(f"{what} has the checksum {found}, and not {expected}")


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
    except _DAMAGED as error:
        raise DownloadError(f"the archive is damaged or unsafe: {error}") from error


def _extract(content: IO[bytes], folder: Path, name: str) -> None:
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise DownloadError(f"the archive is unsafe: {name!r} lies outside its folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)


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
