"""Photographs that ship with scikit-image, and captions that are invented or a model's."""

from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image

from mapapsp_core.files import bundled
from mapapsp_core.method.words import split_sentences
from mapapsp_core.store.manifests import load_profile

PHOTOGRAPHS = Path(str(resources.files("skimage") / "data"))
_NAMES = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg")
_WORDS = ("a", "the", "dog", "woman", "train", "red", "small", "stands", "near", "on", "beach.")
_PLACES = ("In the middle", "On the left", "On the right", "Further back", "Nearby")


def photographs(count: int) -> list[Image.Image]:
    """Six in turn, at 640 x 480. Each is turned a little further, so that no two are the same."""
    six = [Image.open(PHOTOGRAPHS / name).convert("RGB").resize((640, 480)) for name in _NAMES]
    return [six[number % len(six)].rotate(number // len(six) / 4) for number in range(count)]


def jpeg_files(folder: Path, count: int) -> list[Path]:
    """Write so many of those."""
    folder.mkdir(parents=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, image in zip(paths, photographs(count), strict=True):
        image.save(path, quality=90)
    return paths


def captions(count: int) -> list[str]:
    """Each of twelve words, and all different."""
    drawn = np.random.default_rng(0).choice(_WORDS, (count, 11)).tolist()
    return [" ".join([str(number), *words]) for number, words in enumerate(drawn)]


def long_captions(count: int) -> list[str]:
    """Each joins five of SmolVLM's sentences. A place before each makes them all different."""
    written = pd.read_parquet(
        load_profile("sample").store / "siglip_b16/coco/written-smolvlm.parquet"
    )
    said = [*dict.fromkeys(split_sentences(text)[0].rstrip(".") for text in written["text"])]
    rng = np.random.default_rng(0)
    each = [
        [f"{place}, {one[0].lower()}{one[1:]}." for one in rng.choice(said, count, replace=False)]
        for place in _PLACES
    ]
    return [*map(" ".join, zip(*each, strict=True))]


def nouns() -> list[str]:
    """A few hundred everyday ones, to make captions of."""
    kinds = yaml.safe_load((bundled("data_manifests") / "noun_kinds.yaml").read_bytes())
    return sorted({word for kind in kinds for words in kind["words"] for word in words.split("/")})
