"""Captions of COCO's images that are judged by their truth: modern models', and Nebula's."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mapapsp_core.data.chair import Chair
from mapapsp_core.data.readers.captioning import Predictors, read_coco
from mapapsp_core.data.readers.common import coco_id, read_json, read_lines
from mapapsp_core.data.records import Caption, Dataset, Picture, Pooled, tidy


def read_coco_truth(
    folder: Path,
    coco: str,
    long: dict[str, str],
    nebula: str,
    predictors: Predictors,
) -> Dataset:
    """The pools `long` and `nebula`, cut to val2017, and the objects of all of its images.

    Args:
        folder: With `synonyms.txt`. It may hold its own `val2017` and `instances_val2017.json`.
        coco: The folder of COCO itself.
        long: Each file of long captions, by its captioner.
        nebula: The file of rated captions.
        predictors: It has none: a pool holds the captions of many.
    """
    references = read_coco(folder / coco, "val2017", "test", {}).captions
    objects = _own_or(folder / "instances_val2017.json", folder / coco / "annotations")
    chair = Chair.of(
        read_lines(folder / "synonyms.txt"),
        _outlined(objects),
        ((caption.image_id, caption.text) for caption in references),
    )
    written = (one for name, file in long.items() for one in _long_captions(name, folder / file))
    pools = {
        "long": [one for one in written if one.image_id in chair.present and one.text],
        "nebula": list(_rated(folder / nebula, references)),
    }
    images = _own_or(folder / "val2017", folder / coco)
    ids = sorted({one.image_id for pool in pools.values() for one in pool})
    pictures = [Picture(i, images / f"{i.split('/')[1]:0>12}.jpg", "test", i) for i in ids]
    return Dataset(pictures, pools=pools, chair=chair)


def _own_or(own: Path, folder: Path) -> Path:
    return own if own.exists() else folder / own.name


def _outlined(path: Path) -> dict[str, set[str]]:
    content, objects = read_json(path), defaultdict(set)
    names = {category["id"]: category["name"] for category in content["categories"]}
    for row in content["annotations"]:
        objects[coco_id(row["image_id"])].add(names[row["category_id"]])
    return objects


def _long_captions(captioner: str, path: Path) -> Iterator[Pooled]:
    texts = {
        coco_id(r["image_id"]): r["text" if "text" in r else "caption"] for r in _objects_in(path)
    }
    for image, text in texts.items():
        yield Pooled(f"{captioner}, {image}", image, tidy(text), captioner)


def _objects_in(path: Path) -> list[dict[str, Any]]:
    """JSON objects in a row, each of which starts a line and may take several."""
    return [*map(json.loads, re.split(r"\n(?={)", path.read_text("utf-8-sig").strip()))]


def _rated(path: Path, references: list[Caption]) -> Iterator[Pooled]:
    """Nebula hides its images' ids, but its reference captions are COCO's."""
    images = defaultdict(set)
    for caption in references:
        images[caption.text].add(caption.image_id)
    for row in read_json(path):
        if len(found := set.intersection(*(images[tidy(text)] for text in row["refs"]))) == 1:
            yield Pooled(row["imgid"], found.pop(), tidy(row["mt"]), rating=row["score"])
