"""Build a memory on disk from a user's captions, with or without images."""

import logging
import shutil
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from filelock import FileLock

from mapapsp_core.abstain.entries import EntryReader, NewEntry
from mapapsp_core.abstain.files.reading import encoded
from mapapsp_core.abstain.held import HeldEntries
from mapapsp_core.abstain.memories import check_encoder, find_encoder
from mapapsp_core.devices import resolve_device, saved_at_a_time, search_backend
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.plans import Plan
from mapapsp_core.files import digest
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.memory_folder import MANIFEST, IndexKind, MemoryFolder
from mapapsp_core.store.folder import Entry, Store
from mapapsp_core.store.manifests import EncoderSpec

SHARD_ROWS = 65_536
_WORK = ".work"  # the batches of the shard in progress
_LOCK, _MARKER = ".mapapsp.lock", ".mapapsp"  # the marker, in `_WORK`, says that a build is ours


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
            (work := self.out / _WORK).mkdir(exist_ok=True)
            (work / _MARKER).touch()
            folder = self._add(folder, source, reader, append).with_index(index).finished()
            for leftover in self.out.glob(f".*.{'[0-9a-f]' * 32}.tmp"):  # of a run that was killed
                leftover.unlink()
            shutil.rmtree(work)
            return folder

    def _open(self) -> MemoryFolder:
        names, work = {path.name for path in self.out.glob("*")} - {_LOCK}, self.out / _WORK
        begun = (work / _MARKER).exists()
        if names and not begun and (MANIFEST not in names or _WORK in names):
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
        job = self._job(EncoderSpec(**folder.encoder))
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
                    folder = self._embed(replace(folder, unfinished=keys[0]), job, keys[-1], new)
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

    def _job(self, spec: EncoderSpec) -> FeatureJob:
        from mapapsp_core.extract.models.encoders import load_encoder

        size = saved_at_a_time(resolve_device(self.device))
        store = Store(self.out.resolve() / _WORK, spec)
        load = partial(load_encoder, spec, self.device)
        return FeatureJob(store, load, batch_size=size, cluster=self.cluster)

    def _embed(
        self, folder: MemoryFolder, job: FeatureJob, key: str, entries: list[NewEntry]
    ) -> MemoryFolder:
        plans = [_plan("captions", [(digest(e.caption), e.caption) for e in entries])]
        if pictured := [(e.pixels, e.image) for e in entries if e.pixels]:
            plans.append(_plan("images", pictured))
        # A scorer knows an entry's class and image by a vector that all but equals its own.
        job.half = not pictured
        job.run(plans)
        tables = [job.store.read(plan.entry) for plan in plans]
        cells = [(entry.caption, entry.name, entry.origin) for entry in entries]
        rows = pd.DataFrame(cells, columns=["caption", "image", "origin"])
        folder = folder.appended(key, rows, *(table.vectors["vector"] for table in tables))
        self.added += len(entries)
        self.truncated += tables[0].provenance["truncated_texts"]
        job.forget_outputs()
        for used in job.store.root.glob("*/"):
            shutil.rmtree(used)
        return folder


def _plan(kind: str, inputs: list[tuple[str, Any]]) -> Plan:
    keys = [key for key, _ in inputs]
    return Plan(Entry("shard", kind), pd.DataFrame({"key": keys}), {"vector": keys}, dict(inputs))
