"""Images with captions, and captions alone."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path

from mapapsp_core.data.readers.common import coco_id, flickr_id, read_json, read_lines, read_records
from mapapsp_core.data.records import Caption, Dataset, Picture, Rated, shuffled, tidy
from mapapsp_core.store.manifests import PredictorSpec

Predictors = dict[str, PredictorSpec]


def read_coco(folder: Path, part: str, role: str, predictors: Predictors) -> Dataset:
    """MS-COCO: `annotations/captions_<part>.json`, with the images in `<part>/`."""
    content = read_json(folder / "annotations" / f"captions_{part}.json")
    paths = {coco_id(row["id"]): folder / part / row["file_name"] for row in content["images"]}
    return Dataset(
        pictures=[Picture(id_, path, role, group=id_) for id_, path in paths.items()],
        captions=[
            Caption(str(row["id"]), coco_id(row["image_id"]), tidy(row["caption"]))
            for row in content["annotations"]
        ],
        predictions=_read_predictions(folder, predictors, "image_id", coco_id),
    )


def read_coco_2017(folder: Path, memory_images: int, predictors: Predictors) -> Dataset:
    """All of MS-COCO 2017: val2017 is the test part, and train2017 the memory."""
    test = read_coco(folder, "val2017", "test", predictors)
    train = read_coco(folder, "train2017", "memory", {})
    pictures = test.pictures + _few_with_pixels(train.pictures, memory_images)
    return replace(test, pictures=pictures, captions=test.captions + train.captions)


def read_flickr30k(folder: Path, memory_images: int, predictors: Predictors) -> Dataset:
    """Flickr30k with Karpathy's split, in BLIP's lists. A training row has only one caption."""
    parts: dict[str, dict[str, Picture]] = {"test": {}, "validation": {}, "memory": {}}
    captions: list[Caption] = []
    for (role, pictures), part in zip(parts.items(), ("test", "val", "train"), strict=True):
        for row in read_records(folder / f"flickr30k_{part}.json"):
            id_, texts = flickr_id(row["image"]), row["caption"]
            pictures[id_] = Picture(id_, folder / row["image"], role, group=id_)
            for text in [texts] if isinstance(texts, str) else texts:
                captions.append(Caption(str(len(captions)), id_, tidy(text)))
    memory = _few_with_pixels([*parts["memory"].values()], memory_images)
    pictures_in_order = [*parts["test"].values(), *parts["validation"].values(), *memory]
    predictions = _read_predictions(folder, predictors, "image", flickr_id)
    return Dataset(pictures_in_order, captions, predictions=predictions)


def _few_with_pixels(memory: list[Picture], count: int) -> list[Picture]:
    """A caption memory is searched by text. Only the other variants and tuning need images."""
    kept = {picture.id for picture in shuffled(memory)[:count]}
    return [p if p.id in kept else replace(p, role="text_only") for p in memory]


def read_flickr8k(folder: Path, predictors: Predictors) -> Dataset:
    """Flickr8k: the official lists and token file, with the images in `Flicker8k_Dataset/`."""
    text = folder / "Flickr8k_text"
    pictures = {
        name: Picture(flickr_id(name), folder / "Flicker8k_Dataset" / name, role, flickr_id(name))
        for part, role in {"test": "test", "dev": "validation", "train": "memory"}.items()
        for name in read_lines(text / f"Flickr_8k.{part}Images.txt")
    }
    captions = []
    for line in read_lines(text / "Flickr8k.token.txt"):
        key, caption = line.split("\t", 1)
        name, number = key.split("#")
        if name in pictures:
            image_id = pictures[name].id
            captions.append(Caption(f"{image_id}#{number}", image_id, tidy(caption)))
    predictions = _read_predictions(folder, predictors, "image", flickr_id)
    rated = _read_expert_ratings(text / "ExpertAnnotations.txt", captions)
    return Dataset(list(pictures.values()), captions, predictions=predictions, rated=rated)


def _read_expert_ratings(path: Path, captions: list[Caption]) -> list[Rated]:
    """As in CLIPScore's evaluation, an image's own reference captions are left out."""
    texts, own = {c.id: c.text for c in captions}, {(c.image_id, c.text) for c in captions}
    rated = []
    for image, key, *marks in map(str.split, read_lines(path) if path.exists() else []):
        name, number = key.split("#")
        id_ = f"{flickr_id(name)}#{number}"
        rated.append(Rated(id_, flickr_id(image), texts[id_], tuple(map(int, marks))))
    return [one for one in rated if (one.image_id, one.text) not in own]


def read_scikit_image(folder: Path, files: list[str], predictors: Predictors) -> Dataset:
    """Photographs that ship inside scikit-image. They have no reference captions."""
    photographs = Path(str(resources.files("skimage") / "data"))
    paths = {f"skimage/{Path(name).stem}": photographs / name for name in files}
    return Dataset([Picture(id_, path, "test", id_) for id_, path in paths.items()])


def _read_predictions(
    folder: Path, predictors: Predictors, id_column: str, to_id: Callable[[str], str]
) -> dict[str, dict[str, str]]:
    return {
        name: {
            to_id(row[id_column]): tidy(row[spec.column])
            for row in read_records(folder / spec.file)
        }
        for name, spec in predictors.items()
        if spec.file
    }
