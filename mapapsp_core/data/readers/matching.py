"""Images with a true and a false description. The images belong to COCO or Flickr."""

from collections import defaultdict
from pathlib import Path

from mapapsp_core.data.readers.common import coco_id, flickr_id, read_json, read_records
from mapapsp_core.data.records import Dataset, Pair, Picture, tidy

# VALSE's validity rule: at least two of its three annotators chose the caption over the foil.
_VALSE_MIN_VOTES = 2


def read_sugarcrepe(folder: Path, subsets: list[str], images: str) -> Dataset:
    """SugarCrepe: one JSON file a subset, pooled. Its keys have gaps."""
    pairs = [
        Pair(
            f"{subset}/{key}",
            coco_id(item["filename"]),
            tidy(item["caption"]),
            tidy(item["negative_caption"]),
            subset,
        )
        for subset in subsets
        for key, item in read_json(folder / f"{subset}.json").items()
    ]
    return Dataset(_coco_pictures(pairs, (folder / images).resolve()), pairs=pairs)


def read_valse(folder: Path, file: str, images: str) -> Dataset:
    """One VALSE file on COCO images, keeping the items that its annotators validated."""
    pairs = [
        Pair(key, coco_id(item["image_file"]), tidy(item["caption"]), tidy(item["foil"]))
        for key, item in read_json(folder / file).items()
        if item["mturk"]["caption"] >= _VALSE_MIN_VOTES
    ]
    return Dataset(_coco_pictures(pairs, (folder / images).resolve()), pairs=pairs)


def read_esnlive(folder: Path, images: str, pairs_per_image: int) -> Dataset:
    """e-SNLI-VE: an image's entailed and contradicting sentences, paired in order of their ids."""
    paths = {flickr_id(path.name): path for path in (folder / images).resolve().glob("*.jpg")}
    pictures, pairs = [], []
    for part, role in {"test": "test", "dev": "validation"}.items():
        for id_, sentences in _sentences_by_image(folder / f"esnlive_{part}.csv").items():
            path = paths.get(id_, folder / images / f"{id_.removeprefix('flickr/')}.jpg")
            pictures.append(Picture(id_, path, role, group=id_))
            entailed = sentences["entailment"][:pairs_per_image]
            couples = zip(entailed, sentences["contradiction"], strict=False)
            pairs += [Pair(f"{id_}#{n}", id_, *couple) for n, couple in enumerate(couples)]
    return Dataset(pictures, pairs=pairs)


def _sentences_by_image(path: Path) -> dict[str, dict[str, list[str]]]:
    sentences: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(read_records(path), key=lambda row: str(row["pairID"])):
        sentences[flickr_id(row["Flickr30kID"])][row["gold_label"]].append(tidy(row["hypothesis"]))
    return sentences


def _coco_pictures(pairs: list[Pair], images: Path) -> list[Picture]:
    ids = dict.fromkeys(pair.image_id for pair in pairs)
    return [
        Picture(id_, images / f"{int(id_.removeprefix('coco/')):012d}.jpg", "test", group=id_)
        for id_ in ids
    ]
