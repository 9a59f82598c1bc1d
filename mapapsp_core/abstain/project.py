"""A folder of a user's benchmarks: a profile, its manifests, and a store that began as ours."""

import json
import re
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from mapapsp_core.abstain.classes import check_named, class_sentence
from mapapsp_core.abstain.entries import EntryReader, NewEntry
from mapapsp_core.abstain.files.reading import read_user_table
from mapapsp_core.abstain.files.table import IMAGE_COLUMNS, PREDICTION_COLUMNS, check_spellings
from mapapsp_core.abstain.items import checked_text
from mapapsp_core.data.images import open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.devices import resolve_device, saved_at_a_time
from mapapsp_core.extract.answers import plan_words
from mapapsp_core.extract.consensus import plan_consensus
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.plans import Plan, ReadDataset, plan_predictions, plan_tables
from mapapsp_core.files import bundled, write_atomically
from mapapsp_core.store.folder import Store
from mapapsp_core.store.manifests import DatasetSpec, PredictorSpec, Profile, load_profile

_ROLES = ("test", "memory", "test", "validation", "memory")  # a class's images take them in turn


@dataclass(frozen=True)
class Project:
    """Its profile changes only after the new tables are in its store."""

    folder: Path
    device: str = "auto"

    def add_captioner(self, name: str, source: Any, dataset: str, data: Path) -> tuple[int, int]:
        """Returns how many of the captions are of evaluated images, and how many there are."""
        profile = self._profile()
        spec, captions = profile.dataset(dataset), _captions(source)
        if spec.task != "captioning":
            raise ValueError(f"{spec.title} is no captioning data set")
        _check_new(name, [*spec.predictors, *spec.pools, "rated", "all"])
        file = (self.folder / "captions" / f"{dataset}-{name}.json").resolve()
        write_atomically(file, json.dumps(captions).encode())
        own = {name: PredictorSpec(title=name, file=str(file))}
        read = self._read(profile, spec.model_copy(update={"predictors": own}), data)
        read = replace(read, data=replace(read.data, rated=[]))
        plans = [*plan_predictions(read, name), *plan_words(read), *plan_consensus(read)]
        self._embed(profile, plans)
        self._list(spec.model_copy(update={"predictors": spec.predictors | own}))
        return len(read.captions_of(name)), len(captions)

    def add_dataset(self, name: str, source: Any, prompt: str) -> Counter[str]:
        """Returns the number of images in each role."""
        profile, folder = self._profile(), (self.folder / "data" / name).resolve()
        _check_new(name, [*profile.datasets, "captioning", "classification", "matching", "medical"])
        rows = _with_roles(_labelled(source, prompt), folder)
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
        read = self._read(profile, spec, folder)
        digests = {Path(row["image"]): row["id"] for row in rows}
        self._embed(profile, [*plan_tables(replace(read, digests=digests))])
        self._list(spec)
        return Counter(row["role"] for row in rows)

    def _profile(self) -> Profile:
        if not (path := self.folder / "profile.yaml").exists():
            if self.folder.exists() and any(self.folder.iterdir()):
                raise ValueError(f"{self.folder} holds other files: choose another --to")
            sample = load_profile("sample")
            fields = yaml.safe_load(
                (bundled("data_manifests") / "profiles/sample.yaml").read_bytes()
            )
            shutil.copytree(sample.store, self.folder / "store")
            shutil.copytree(str(sample.splits), self.folder / "splits")
            _write_yaml(path, fields | {"store": "store", "splits": "splits"})
        return load_profile(path)

    def _read(self, profile: Profile, spec: DatasetSpec, data: Path) -> ReadDataset:
        profile = profile.model_copy(update={"datasets": profile.datasets | {spec.name: spec}})
        found, store = (
            load_dataset(profile, spec.name, data),
            Store(profile.store, profile.encoder()),
        )
        others = {spec.name: found}
        for other in profile.datasets.values() if spec.task == "captioning" else ():
            if other.purpose == "truth" and (data / other.folder).is_dir():  # for CHAIR
                others[other.name] = load_dataset(profile, other.name, data)
        return ReadDataset(profile, spec, found, {}, store, others)

    def _embed(self, profile: Profile, plans: list[Plan]) -> None:
        from mapapsp_core.extract.models.encoders import load_encoder

        spec, size = profile.encoder(), saved_at_a_time(resolve_device(self.device))
        load = partial(load_encoder, spec, self.device)
        FeatureJob(Store(profile.store, spec), load, batch_size=size).run(plans)

    def _list(self, spec: DatasetSpec) -> None:
        """Write a data set's manifest, and name it in the profile."""
        manifest, path = f"datasets/{spec.name}.yaml", self.folder / "profile.yaml"
        _write_yaml(self.folder / manifest, spec.model_dump(mode="json", exclude_defaults=True))
        fields = yaml.safe_load(path.read_bytes())
        names = zip(fields["datasets"], load_profile(path).datasets, strict=True)
        listed = [manifest if name == spec.name else written for written, name in names]
        _write_yaml(path, fields | {"datasets": list(dict.fromkeys([*listed, manifest]))})


def _check_new(name: str, taken: list[str]) -> None:
    if not re.fullmatch(r"(?!large_)\w+", name, re.ASCII):
        raise ValueError(f"{name!r} cannot be a name: use letters, digits and underscores")
    if name in taken:
        raise ValueError(f"the name {name!r} is taken: choose another")


def _captions(source: Any) -> list[dict[str, str]]:
    """In the form that the publishers' readers take."""
    table = read_user_table(source, PREDICTION_COLUMNS)
    column, images = table.require(PREDICTION_COLUMNS), table.texts(IMAGE_COLUMNS)
    records = {}
    for row, image in zip(table.rows, images, strict=True):
        caption = checked_text(row.cells[column])
        is_text = caption or row.cells[column] == ""  # some captioners do write nothing
        if row.fault or not is_text or image in records:
            fault = row.fault or ("repeats an image" if is_text else "has no caption")
            raise ValueError(f"{table.name}, {row.place} {fault}")
        records[image] = {"image_id": image, "image": image, "caption": caption}
    return list(records.values())


def _labelled(source: Any, prompt: str) -> list[NewEntry]:
    """Each distinct image once, in an order that its pixels fix."""
    rows = [row for shard in EntryReader(prompt=prompt).shards(source, 4096) for row in shard]
    if faults := [row for row in rows if isinstance(row, str)]:
        raise ValueError(f"{faults[0]}. Mend or remove such rows ({len(faults)})")
    entries = {row.origin: row for row in rows if isinstance(row, NewEntry)}
    labels = sorted({entry.label for entry in entries.values()})
    if "" in entries or len(labels) < 2:
        raise ValueError("a data set needs an image and a label in each row, and two classes")
    check_named(labels, prompt)
    check_spellings(labels, "labels")
    return [entries[origin] for origin in sorted(entries)]


def _with_roles(entries: list[NewEntry], folder: Path) -> list[dict[str, str]]:
    """An image that has no file gets one in `folder`."""
    turns: dict[str, int] = defaultdict(int)
    rows = []
    for entry in entries:
        if not isinstance(path := entry.image, Path):
            folder.mkdir(parents=True, exist_ok=True)
            open_image(path or b"").save(path := folder / f"{entry.origin}.png")
        role = _ROLES[turns[entry.label] % len(_ROLES)]
        rows.append({"id": entry.origin, "image": str(path.resolve()), "label": entry.label})
        rows[-1]["role"] = role
        turns[entry.label] += 1
    return rows


def _write_yaml(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(path, yaml.safe_dump(fields, sort_keys=False).encode())
