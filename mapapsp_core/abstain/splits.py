"""Read a user's labelled images, and give each its role: test, validation or memory."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mapapsp_core.abstain.classes import check_named
from mapapsp_core.abstain.entries import EntryReader, NewEntry
from mapapsp_core.abstain.files.reading import UserFile, user_tables
from mapapsp_core.abstain.files.table import LABEL_COLUMNS, label_key
from mapapsp_core.data.images import open_image

_TURNS = ("test", "memory", "test", "validation", "memory")  # with no split, a class deals these
_ROLE_OF_SPLIT = {
    **dict.fromkeys(("train", "training", "memory"), "memory"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_AT_ONCE = 4096


class _Image(NamedTuple):
    entry: NewEntry
    place: str
    label: str
    split: str | None  # None if the user gave no split at all
    group: str


def image_rows(file: UserFile, prompt: str, group: str, folder: Path) -> list[dict[str, str]]:
    """Each distinct image, as `read_labelled` takes it. One with no file gets it in `folder`."""
    parts = _split_folders(file) or {None: file}
    images = _distinct(
        [i for name, part in parts.items() for i in _read(part, prompt, group, name)]
    )
    labels = sorted({image.label for image in images})
    if len(labels) < 2:
        raise ValueError("a data set needs two classes")
    check_named(labels, prompt)
    for one, other in pairwise(sorted(labels, key=label_key)):
        if label_key(one) == label_key(other):
            raise ValueError(f"the labels {one!r} and {other!r} read alike: mend or rename one")
    rows = []
    for image, role in zip(images, _roles(images), strict=True):
        if not isinstance(path := image.entry.image, Path):
            folder.mkdir(parents=True, exist_ok=True)
            open_image(path or b"").save(path := folder / f"{image.entry.origin}.png")
        known = {"id": image.entry.origin, "image": str(path.resolve())}
        rows.append(known | {"label": image.label, "role": role, "group": image.group})
    return rows


def _split_folders(file: UserFile) -> dict[str | None, UserFile]:
    """The folders in `file`, if each is named as a split."""
    folders = sorted(file.path.glob("[!._]*/"))
    if all(folder.name.lower() in _ROLE_OF_SPLIT for folder in folders):
        return {folder.name: replace(file, path=folder) for folder in folders}
    return {}


def _read(file: UserFile, prompt: str, group: str, split: str | None) -> list[_Image]:
    """`split` is that of the whole file. Without it, a column may give each row's."""
    about: list[tuple[str, str | None, str]] = []
    for table in user_tables(file, LABEL_COLUMNS, _AT_ONCE):
        label, count = table.header[table.require(LABEL_COLUMNS)], len(table.rows)
        places = [f"{table.name}, {row.place}" for row in table.rows]
        if "" in (labels := table.texts([label])):
            raise ValueError(f"{places[labels.index('')]} has no label")
        splits = table.texts(["split"]) if table.has("split") and not split else [split] * count
        about += zip(places, splits, table.texts([group]) if group else [""] * count, strict=True)
    shards = EntryReader(caption_column=label, prompt=prompt).shards(file, _AT_ONCE)
    rows = [row for shard in shards for row in shard]
    if faults := [row for row in rows if isinstance(row, str)]:
        raise ValueError(f"{file.path}, {faults[0]}. Mend or remove such rows ({len(faults)})")
    entries = [row for row in rows if isinstance(row, NewEntry) and row.origin]
    if not len(entries) == len(rows) == len(about):
        raise ValueError("a data set needs one image and one label in each row")
    return [
        _Image(entry, place, entry.label, _role(split, place), group)
        for entry, (place, split, group) in zip(entries, about, strict=True)
    ]


def _role(split: str | None, place: str) -> str | None:
    if split is not None and split.lower() not in _ROLE_OF_SPLIT:
        raise ValueError(f"{place}: the split must be train, val or test, and is {split[:100]!r}")
    return split and _ROLE_OF_SPLIT[split.lower()]


def _distinct(images: list[_Image]) -> list[_Image]:
    """Each picture once, in an order that its pixels fix."""
    found: dict[str, _Image] = {}
    for image in images:
        first = found.setdefault(image.entry.origin, image)
        for field, kinds in ("label", "classes"), ("split", "splits"), ("group", "groups"):
            if (one := getattr(first, field)) != (other := getattr(image, field)):
                raise ValueError(
                    f"{first.place} ({one}) and {image.place} ({other}) are one picture in two "
                    f"{kinds}: remove it from one"
                )
    return [found[origin] for origin in sorted(found)]


def _roles(images: list[_Image]) -> list[str]:
    """A group stays whole. With no split, it takes the next role of its first class."""
    groups: dict[str, list[_Image]] = {}
    for image in images:
        groups.setdefault(image.group or image.entry.origin, []).append(image)
    roles, turns = {}, Counter[str]()
    for name, (first, *others) in groups.items():
        if apart := next((image for image in others if image.split != first.split), None):
            raise ValueError(
                f"the group {name[:100]!r} is in two splits, which would flatter every score: "
                f"{first.place} ({first.split}) and {apart.place} ({apart.split})"
            )
        label = min(image.label for image in groups[name])
        roles[name] = first.split or _TURNS[turns[label] % len(_TURNS)]
        turns[label] += 1
    counts = Counter(roles.values())
    if counts["test"] < 2 or not counts["memory"]:
        raise ValueError(
            "a data set needs two images or groups to test, and one to train on, for the memory: "
            f"this has {counts['test']} and {counts['memory']}"
        )
    return [roles[image.group or image.entry.origin] for image in images]
