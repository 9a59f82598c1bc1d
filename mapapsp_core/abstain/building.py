"""Build a memory on disk from a user's captions, with or without images."""

import logging
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from filelock import FileLock

from mapapsp_core.abstain.entries import EntryReader, NewEntry
from mapapsp_core.abstain.files.reading import encoded
from mapapsp_core.abstain.held import HeldEntries
from mapapsp_core.abstain.memories import check_encoder, find_encoder
from mapapsp_core.devices import search_backend
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.files import digest
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.memory_folder import BEGUN, MANIFEST, WORK, IndexKind, MemoryFolder
from mapapsp_core.store.manifests import EncoderSpec

SHARD_ROWS = 65_536
_LOCK = ".mapapsp.lock"


def build_memory(
    source: Any,
    out: str | Path,
    *,
    images: str | Path | bool | None = None,
    prompt: str | None = None,
    encoder: str | None = None,
    append: bool = False,
    index: IndexKind = "auto",
    device: str = "auto",
    encoding: str | None = None,
) -> Memory:
    """Embed captions, and any images beside them, into the folder `out`. Run it again to resume.

    A bad row is logged by its number and left out.

    Args:
        source: A table as for `Scorer.score`, with `caption` (or `label`) and perhaps `image`. Or
            a folder of class folders, a `.txt` file with a caption on each line, or any iterable
            of captions or dictionaries.
        out: The folder to write.
        images: The folder that paths start from, or False to leave the images out.
        prompt: For class labels, the sentence that each becomes, with `{name}` for the label.
        encoder: A name, a Hub id or a YAML file. The default is SigLIP B/16, or that of `out`.
        append: Add to the memory at `out` the rows that it lacks.
        index: `exact`, `compressed`, or `auto` to compress from 200,000 entries.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        encoding: Of a text file that is not Unicode.
    """
    builder = MemoryBuilder(Path(out), encoder, device)
    builder.build(encoded(source, encoding), EntryReader(images, prompt=prompt), append, index)
    if builder.truncated:
        message = "%d captions were too long for the encoder, and were cut"
        logging.getLogger(__name__).warning(message, builder.truncated)
    return Memory.open(out, backend=search_backend(device))


@dataclass
class MemoryBuilder:
    """Fills one folder, and counts what it did."""

    out: Path
    encoder: str | None = None
    device: str = "auto"
    cluster: Cluster | None = None
    added: int = field(default=0, init=False)
    held: int = field(default=0, init=False)  # entries that it had already
    classes: dict[str, None] = field(default_factory=dict, init=False)
    truncated: int = field(default=0, init=False)
    problems: list[str] = field(default_factory=list, init=False)

    def build(
        self, source: Any, reader: EntryReader, append: bool, index: IndexKind
    ) -> MemoryFolder:
        """Add each shard of `source` that the memory does not hold yet."""
        if index not in get_args(IndexKind):
            raise ValueError(f"index must be auto, exact or compressed, not {index!r}")
        if not (self.out / _LOCK).exists():
            self._open()  # which refuses a folder before the lock is put into it
        self.out.mkdir(parents=True, exist_ok=True)
        with FileLock(self.out / _LOCK):
            folder = self._open()
            (self.out / WORK).mkdir(exist_ok=True)
            (self.out / BEGUN).touch()
            folder = self._add(folder, source, reader, append).with_index(index).finished()
            for leftover in self.out.glob(f".*.{'[0-9a-f]' * 32}.tmp"):  # of a run that was killed
                leftover.unlink()
            shutil.rmtree(self.out / WORK)
            return folder

    def _open(self) -> MemoryFolder:
        names = {path.name for path in self.out.glob("*")} - {_LOCK}
        if names and not (self.out / BEGUN).exists() and (MANIFEST not in names or WORK in names):
            raise ValueError(f"{self.out} holds files that are not a memory: choose another folder")
        if MANIFEST not in names:
            return MemoryFolder(self.out, find_encoder(self.encoder).model_dump(mode="json"))
        folder = MemoryFolder.open(self.out, to_build=True)
        if self.encoder:
            check_encoder(EncoderSpec(**folder.encoder), find_encoder(self.encoder))
        return folder

    def _add(
        self, folder: MemoryFolder, source: Any, reader: EntryReader, append: bool
    ) -> MemoryFolder:
        held = [shard.key for shard in folder.shards]
        keys: list[str] = []
        known = HeldEntries(folder if append else replace(folder, shards=()))
        spec, cache = EncoderSpec(**folder.encoder), self.out.resolve() / WORK / "cache"
        embedder = Embedder(spec, cache, self.device, cluster=self.cluster)
        other = (
            f"{self.out} holds another memory: choose another folder, or use --append to add to it"
        )
        for rows in reader.shards(source, SHARD_ROWS):
            if entries := self._usable(rows):
                # The shard's number is in its key, so that a stream which repeats itself is kept.
                keys.append(digest([len(keys), [[e.caption, e.pixels] for e in entries]]))
                if not append and keys[: len(held)] != held[: len(keys)]:
                    raise ValueError(other)
                if folder.unfinished not in ("", keys[0]):
                    raise ValueError(
                        f"{self.out} is unfinished: first run the build that was stopped again, "
                        "with the same file"
                    )
                new = known.others(entries)
                if new := [] if keys[-1] in held else new:
                    folder = replace(folder, unfinished=keys[0])
                    folder = self._embed(folder, embedder, keys[-1], new)
                self.held += len(entries) - len(new)
                self.classes |= dict.fromkeys(entry.label for entry in entries if entry.label)
        if not keys:
            raise ValueError(f"no row can go into the memory; {self.problems[0]}")
        if not append and len(keys) < len(held):
            raise ValueError(other)
        return folder

    def _usable(self, rows: list[NewEntry | str]) -> list[NewEntry]:
        entries = [row for row in rows if isinstance(row, NewEntry)]
        for problem in (row for row in rows if isinstance(row, str)):
            self.problems.append(problem)
            if entries or self.added:  # or else one error will speak for them all
                logging.getLogger(__name__).warning("left out: %s", problem)
        return entries

    def _embed(
        self, folder: MemoryFolder, embedder: Embedder, key: str, entries: list[NewEntry]
    ) -> MemoryFolder:
        images = [entry.image for entry in entries if entry.image is not None]
        # A scorer knows an entry's class and image by a vector that all but equals its own.
        embedder = replace(embedder, half=not images)
        texts = embedder.texts([entry.caption for entry in entries])
        pictured, unreadable = embedder.images(images)
        if unreadable:
            raise ValueError(f"an image changed during the build: {min(unreadable.values())}")
        cells = [(entry.caption, entry.name, entry.origin) for entry in entries]
        rows = pd.DataFrame(cells, columns=["caption", "image", "origin"])
        vectors = (table.vectors["vector"] for table in (texts, pictured) if table)
        folder = folder.appended(key, rows, *vectors)
        self.added += len(entries)
        self.truncated += int(texts.rows["truncated"].sum())
        shutil.rmtree(embedder.cache)
        return folder
