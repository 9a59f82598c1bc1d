"""Make the inputs that are cut from other publishers' files.

A recipe gets its sources' contents by path, in the manifest's order, and the folder of data sets.
"""

import csv
import gzip
import io
import json
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

from mapapsp_core.data.readers.common import coco_id, flickr_id, read_json, read_lines
from mapapsp_core.files import bundled

Files = dict[str, bytes]
Row = tuple[str, str]  # the id of a caption's image, or else "", and its text

_COCO, _FLICKR8K = "coco/annotations/captions_val2017.json", "flickr8k/Flickr8k_text"
_FEWEST_WORDS, _MOST_WORDS = 3, 50
_ADDRESS = re.compile(r"https?:|www\.|\.(com|net|org)\b|@\w|\b(ig|insta|instagram) ?[:/]", re.I)
_ALSO_LEFT_OUT = "flickr/2947274789"  # of the snapshot's memory, for no recorded reason


def coco_train(files: Files, data: Path) -> bytes:
    """Four collections' captions of images outside val2017, by image and then by text."""
    in_val2017 = {image["id"] for image in read_json(data / _COCO)["images"]}
    first: dict[tuple[int, str], str] = {}
    for name, content in files.items():
        for image, text in _coco_captions(name, content):
            first.setdefault((image, _key(text)), text)
    rows = sorted((image, text) for (image, _), text in first.items() if image not in in_val2017)
    return _table(filtered([(str(image), text) for image, text in rows], data))


def flickr30k(files: Files, data: Path) -> bytes:
    """Multi30k's English captions, less the images that Flickr8k or e-SNLI-VE evaluates."""
    left_out = {_ALSO_LEFT_OUT, *map(flickr_id, _flickr8k_evaluated(data))}
    left_out |= _split("flickr8k", "reserved") | _split("esnlive", "test", "validation")
    named = {PurePosixPath(path).name: content for path, content in files.items()}
    rows: list[Row] = []
    for part in ("train", "val", "test_2016"):
        images = _lines(named[f"{part}_images.txt"])
        for number in range(1, 6):
            texts = _lines(gzip.decompress(named[f"{part}.{number}.en.gz"]))
            rows += zip((name.removesuffix(".jpg") for name in images), texts, strict=True)
    rows.sort(key=lambda row: row[0])
    return _table(filtered([row for row in rows if flickr_id(row[0]) not in left_out], data))


def redcaps(files: Files, data: Path) -> bytes:
    """The titles of the posts that RedCaps' site shows."""
    posts = (post for content in files.values() for post in json.loads(content))
    return _list((post[3] for post in posts), data)


def cc3m_train(files: Files, data: Path) -> bytes:
    """One text a line."""
    return _list(_lines(*files.values()), data)


def qvhighlights(files: Files, data: Path) -> bytes:
    """Every fourth description, since neighbouring frames repeat."""
    rows = [("", json.loads(line)["description"]) for line in _lines(*files.values())]
    return _table(filtered(rows, data)[::4])


def charades(files: Files, data: Path) -> bytes:
    """Each line is a video and its times, `##`, and a text."""
    return _list((line.partition("##")[2] for line in _lines(*files.values())), data)


def voc(files: Files, data: Path) -> bytes:
    """Each image's captions, some of which begin with a hyphen."""
    images = (image for content in files.values() for image in json.loads(content).values())
    return _list((text.lstrip("- ") for image in images for text in image["captions"]), data)


def nocaps(files: Files, data: Path) -> bytes:
    """Each item's true captions, and never its `foil`."""
    items = (item for content in files.values() for item in json.loads(content))
    return _list((text for item in items for text in (*item["references"], item["baseline"])), data)


def activitynet(files: Files, data: Path) -> bytes:
    """Each video's sentences."""
    videos = (video for content in files.values() for video in json.loads(content).values())
    return _list((text for video in videos for text in video["sentences"]), data)


def vinvl(files: Files, _data: Path) -> bytes:
    """VinVL's captions of the sample's test and validation images, in COCO's results format."""
    scored = _split("coco", "test", "validation")
    results = [
        {"image_id": int(image), "caption": json.loads(said)[0]["caption"]}
        for image, said in (line.split("\t") for line in _lines(*files.values()))
        if coco_id(image) in scored
    ]
    return json.dumps(results).encode()


def vl_checklist(files: Files, _data: Path) -> bytes:
    """The distinct items on those images. The first file gives Visual Genome's ids in COCO."""
    (_, genome), *subsets = files.items()
    scored = _split("coco", "test", "validation")
    in_coco = {
        str(image["image_id"]): image["coco_id"]
        for image in json.loads(genome)
        if image["coco_id"] and coco_id(image["coco_id"]) in scored
    }
    first: dict[str, Any] = {}
    for path, content in subsets:
        subset = path.partition("/data/")[2].removesuffix(".json")
        for image, texts in json.loads(content):
            true, false = texts["POS"], texts["NEG"]
            if (found := in_coco.get(PurePosixPath(image).stem)) and true != false:
                item = {"subset": subset, "vg_image": image, "coco_id": found}
                first.setdefault(repr([image, true, false]), item | {"POS": true, "NEG": false})
    return json.dumps([*first.values()]).encode()


RECIPES: dict[str, Callable[[Files, Path], bytes]] = {
    recipe.__name__: recipe
    for recipe in (
        *(coco_train, flickr30k, redcaps, cc3m_train, qvhighlights, charades, voc, nocaps),
        *(activitynet, vinvl, vl_checklist),
    )
}


def filtered(rows: list[Row], data: Path) -> list[Row]:
    """Each distinct text of a usual length that holds no address, and is no evaluated reference.

    An image with two such references is taken for an evaluated one, and loses all its rows.
    """
    seen = _held_out(data)
    references = Counter(image for image, text in rows if image and _key(text) in seen)
    kept = []
    for image, raw in rows:
        key, text = _key(raw), " ".join(raw.split())
        is_fit = _FEWEST_WORDS <= len(key.split()) <= _MOST_WORDS and not _ADDRESS.search(text)
        if is_fit and key not in seen and references[image] < 2:
            seen.add(key)
            kept.append((image, text))
    return kept


def _key(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", text.lower()))


def _held_out(data: Path) -> set[str]:
    """The keys of the references of COCO val2017, and of Flickr8k's test and dev images."""
    texts = [one["caption"] for one in read_json(data / _COCO)["annotations"]]
    evaluated = _flickr8k_evaluated(data)
    rows = (line.split("\t") for line in read_lines(data / _FLICKR8K / "Flickr8k.token.txt"))
    texts += [text for name, text in rows if name.partition("#")[0] in evaluated]
    return set(map(_key, texts))


def _flickr8k_evaluated(data: Path) -> set[str]:
    lists = (data / _FLICKR8K / f"Flickr_8k.{part}Images.txt" for part in ("test", "dev"))
    return {name for path in lists for name in read_lines(path)}


def _split(dataset: str, *roles: str) -> set[str]:
    split = read_json(bundled("data_manifests") / f"splits/sample/{dataset}.json")
    return {image for role in roles for image in split[role]}


class _PlainUnpickler(pickle.Unpickler):
    """Reads lists, dictionaries, texts and numbers. A pickle can call only what it can name."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise ValueError(f"a source asks to load {module}.{name}, and only plain data is read")


def _coco_captions(name: str, content: bytes) -> Iterator[tuple[int, str]]:
    if name.endswith(".pkl"):
        for item in _PlainUnpickler(io.BytesIO(content)).load():
            yield item["image_id"], item["caption"]
    elif name.endswith(".csv"):
        for item in csv.DictReader(io.StringIO(content.decode())):
            yield int(item["coco_id"]), item["prompt"]
    else:
        for item in json.loads(content):
            texts = [item["caption"]] if isinstance(item["caption"], str) else item["caption"]
            yield from ((int(item["image"].removesuffix(".jpg")[-12:]), text) for text in texts)


def _lines(*contents: bytes) -> list[str]:
    return [line.decode() for content in contents for line in content.splitlines()]


def _list(texts: Iterable[str], data: Path) -> bytes:
    return _table(filtered([("", text) for text in texts], data))


def _table(rows: list[Row]) -> bytes:
    return "".join(
        f"{image}\t{text}\n" for image, text in [("image_id", "caption"), *rows]
    ).encode()
