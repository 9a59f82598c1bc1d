"""Images with class labels. Labels count from zero; names are as published."""

from pathlib import Path

from scipy.io import loadmat

from mapapsp_core.data.readers.common import read_json, read_lines
from mapapsp_core.data.records import Dataset, Picture


def read_pets(folder: Path) -> Dataset:
    """Oxford-IIIT Pet: `annotations/{test,trainval}.txt` and `images/`."""
    pictures, names = [], {}
    for part, role in {"test": "test", "trainval": "memory"}.items():
        for line in read_lines(folder / "annotations" / f"{part}.txt"):
            stem, class_number, *_ = line.split()
            id_, label = f"pets/{stem}", int(class_number) - 1
            names[label] = stem.rsplit("_", 1)[0]
            pictures.append(Picture(id_, folder / "images" / f"{stem}.jpg", role, id_, label))
    return Dataset(pictures, class_names=_in_label_order(names))


def read_flowers(folder: Path) -> Dataset:
    """Flowers-102: `setid.mat`, `imagelabels.mat`, `cat_to_name.json` and `jpg/`."""
    labels = loadmat(folder / "imagelabels.mat")["labels"].ravel()
    parts = loadmat(folder / "setid.mat")
    pictures = []
    for part, role in {"tstid": "test", "valid": "validation", "trnid": "memory"}.items():
        for number in parts[part].ravel().tolist():
            id_, path = f"flowers/{number}", folder / "jpg" / f"image_{number:05d}.jpg"
            pictures.append(Picture(id_, path, role, id_, int(labels[number - 1]) - 1))
    names = {int(key) - 1: name for key, name in read_json(folder / "cat_to_name.json").items()}
    return Dataset(pictures, class_names=_in_label_order(names))


def read_ucf101(folder: Path) -> Dataset:
    """UCF-101 middle frames with the CoOp split. Clips cut from one video form a group."""
    parts = read_json(folder / "split_zhou_UCF101.json")
    pictures, names = [], {}
    for part, role in {"test": "test", "val": "validation", "train": "memory"}.items():
        for file, label, name in parts[part]:
            id_, path = f"ucf101/{Path(file).stem}", folder / "UCF-101-midframes" / file
            names[label] = name
            pictures.append(Picture(id_, path, role, id_.rsplit("_", 1)[0], label))
    return Dataset(pictures, class_names=_in_label_order(names))


def _in_label_order(names: dict[int, str]) -> list[str]:
    return [names[label].replace("_", " ") for label in range(len(names))]


def read_labelled(folder: Path) -> Dataset:
    """`mapapsp add dataset`'s `images.json`: `id`, `image`, `label`, `role` and any `group`."""
    rows = read_json(folder / "images.json")
    numbers = {name: n for n, name in enumerate(sorted({row["label"] for row in rows}))}
    pictures = [
        Picture(
            id_, folder / row["image"], row["role"], row.get("group") or id_, numbers[row["label"]]
        )
        for row in rows
        for id_ in [f"{folder.name}/{row['id']}"]
    ]
    return Dataset(pictures, class_names=[name.replace("_", " ") for name in numbers])
