"""A folder of a user's benchmarks: a profile, its manifests, and a store that began as ours."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from mapapsp_core.abstain.classes import class_sentence
from mapapsp_core.abstain.files.reading import UserFile, read_user_table
from mapapsp_core.abstain.files.table import IMAGE_COLUMNS, PREDICTION_COLUMNS
from mapapsp_core.abstain.items import checked_lines
from mapapsp_core.abstain.splits import image_rows
from mapapsp_core.abstain.wording import no_caption, raw_output
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.data.readers.common import coco_id, flickr_id
from mapapsp_core.extract.answers import plan_claims, plan_words
from mapapsp_core.extract.consensus import plan_consensus
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.plans import ReadDataset, plan_predictions, plan_tables
from mapapsp_core.files import bundled, write_atomically
from mapapsp_core.report.labels import TASKS
from mapapsp_core.store.folder import CHANGED, Entry, Store
from mapapsp_core.store.manifests import DatasetSpec, PredictorSpec, Profile, load_profile

_IMAGE_IDS: dict[str, Callable[[str], str]] = {  # by the data set's reader
    **dict.fromkeys(("coco", "coco_2017"), coco_id),
    **dict.fromkeys(("flickr8k", "flickr30k"), flickr_id),
}


@dataclass(frozen=True)
class Project:
    """Its profile changes only after the new tables are in its store."""

    folder: Path
    profile: Profile
    device: str

    @classmethod
    @contextmanager
    def opened(cls, folder: Path, device: str = "auto") -> Iterator["Project"]:
        """For one `add` at a time: any other waits for its turn."""
        path, begun = folder / "profile.yaml", folder / ".unfinished.yaml"
        # In this order, as another `add` may be making the folder.
        if any(folder.glob("[!.]*")) and not begun.exists() and not path.exists():
            raise ValueError(f"{folder} holds other files: choose another --to")
        with FileLock(folder / ".lock"):
            if not path.exists():
                _copy_snapshot(begun)
                begun.replace(path)
            yield cls(folder, load_profile(path), device)

    def add_captioner(self, name: str, source: Any, dataset: str, data: Path) -> tuple[int, int]:
        """Returns how many of the captions are of evaluated images, and how many there are."""
        spec = self.profile.dataset(dataset)
        if spec.task != "captioning":
            raise ValueError(f"{spec.title} is no captioning data set")
        _check_new(name, [*spec.predictors, *spec.pools, "rated", "all", CHANGED])
        captions = _captions(source, spec)
        file = (self.folder / "captions" / f"{dataset}-{name}.json").resolve()
        write_atomically(file, json.dumps(captions).encode())
        own = {name: PredictorSpec(title=name, file=str(file))}
        read = self._read(
            spec.model_copy(update={"predictors": own, "changed_references": False}), data
        )
        read = replace(read, data=replace(read.data, rated=[]))
        job = FeatureJob(read.store, device=self.device, half=True)
        plans = [*plan_predictions(read, name), *plan_words(read), *plan_consensus(read)]
        job.run([*plans, *plan_claims(_with_images(read), job.embedder)])
        self._list(spec.model_copy(update={"predictors": spec.predictors | own}))
        return len(read.captions_of(name)), len(captions)

    def add_dataset(self, name: str, file: UserFile, prompt: str, group: str = "") -> Counter[str]:
        """Returns the number of images in each role."""
        folder = (self.folder / "data" / name).resolve()
        _check_new(name, [*self.profile.datasets, *TASKS, "medical"])
        rows = image_rows(file, prompt, group, folder)
        write_atomically(folder / "images.json", json.dumps(rows).encode())
        template = class_sentence(prompt.replace("{}", "{name}"), "\0")
        spec = DatasetSpec(
            name=name,
            title=name,
            task="classification",
            reader="labelled",
            folder=str(folder),
            prompts={"own": template.replace("{", "{{").replace("}", "}}").replace("\0", "{name}")},
        )
        read = self._read(spec, folder)
        digests = {Path(row["image"]): row["id"] for row in rows}
        plans = [*plan_tables(replace(read, digests=digests))]
        FeatureJob(read.store, device=self.device, half=True).run(plans)
        self._list(spec)
        return Counter(row["role"] for row in rows)

    def _read(self, spec: DatasetSpec, data: Path) -> ReadDataset:
        datasets = self.profile.datasets | {spec.name: spec}
        profile = self.profile.model_copy(update={"datasets": datasets})
        found = load_dataset(profile, spec.name, data)
        others = {spec.name: found}
        for other in profile.datasets.values() if spec.task == "captioning" else ():
            if other.purpose == "truth" and (data / other.folder).is_dir():  # for CHAIR
                others[other.name] = load_dataset(profile, other.name, data)
        store = Store(profile.store, profile.encoder())
        return ReadDataset(profile, spec, found, {}, store, others)

    def _list(self, spec: DatasetSpec) -> None:
        """Write a data set's manifest, and name it in the profile."""
        manifest, path = f"datasets/{spec.name}.yaml", self.folder / "profile.yaml"
        _write_yaml(self.folder / manifest, spec.model_dump(mode="json", exclude_defaults=True))
        fields = yaml.safe_load(path.read_bytes())
        names = zip(fields["datasets"], self.profile.datasets, strict=True)
        listed = [manifest if name == spec.name else written for written, name in names]
        _write_yaml(path, fields | {"datasets": list(dict.fromkeys([*listed, manifest]))})


def _with_images(read: ReadDataset) -> ReadDataset:
    """With the digests that the store has of them, if all are at hand: claims are looked for."""
    rows = read.store.read(Entry(read.spec.name, "images"), with_vectors=False).rows
    known = dict(zip(rows["image_id"], rows["digest"], strict=True))
    files = {p.path: known[p.id] for p in read.data.pictures if p.id in known}
    return replace(read, digests=files) if all(map(Path.exists, files)) else read


def _copy_snapshot(profile: Path) -> None:
    """The profile comes first, to mark the folder as ours. A copy that stopped starts again."""
    fields = yaml.safe_load((bundled("data_manifests") / "profiles/sample.yaml").read_bytes())
    _write_yaml(profile, fields | {"store": "store", "splits": "splits"})
    sample = load_profile("sample")
    for name, folder in {"store": sample.store, "splits": Path(str(sample.splits))}.items():
        for file in filter(Path.is_file, folder.rglob("*")):
            write_atomically(profile.parent / name / file.relative_to(folder), file.read_bytes())


def _check_new(name: str, taken: list[str]) -> None:
    if not re.fullmatch(r"(?!large_)\w+", name, re.ASCII):
        raise ValueError(f"{name!r} cannot be a name: use letters, digits and underscores")
    if name in taken:
        raise ValueError(f"the name {name!r} is taken: choose another")


def _captions(source: Any, spec: DatasetSpec) -> list[dict[str, str]]:
    """In the form that the publishers' readers take."""
    table = read_user_table(source, PREDICTION_COLUMNS)
    column, images = table.require(PREDICTION_COLUMNS), table.texts(IMAGE_COLUMNS)
    records = {}
    for row, image in zip(table.rows, images, strict=True):
        where, caption = f"{table.name}, {row.place}", checked_lines(row.cells[column])
        if row.fault or not (caption or row.cells[column] == ""):  # some captioners write nothing
            raise ValueError(f"{where} {row.fault or 'has no caption'}")
        if caption and (fault := raw_output(caption) or no_caption(caption)):
            raise ValueError(f"{where}: the caption {fault}")
        try:
            id_ = _IMAGE_IDS.get(spec.reader, str)(image)
        except ValueError:
            raise ValueError(
                f"{where}: {image[:100]!r} is no id or file name of {spec.title}. For images of "
                "your own, use `mapapsp score`"
            ) from None
        if id_ in records:
            raise ValueError(f"{where} repeats an image")
        records[id_] = {"image_id": image, "image": image, "caption": caption}
    return list(records.values())


def _write_yaml(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(path, yaml.safe_dump(fields, sort_keys=False).encode())
