"""Photographs that ship with scikit-image, and invented captions."""

from importlib import resources
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from mapapsp_core.files import bundled

PHOTOGRAPHS = Path(str(resources.files("skimage") / "data"))
_NAMES = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg")
_WORDS = ("a", "the", "dog", "woman", "train", "red", "small", "stands", "near", "on", "beach.")


def photographs(count: int) -> list[Image.Image]:
    """Six in turn, at 640 x 480."""
    six = [Image.open(PHOTOGRAPHS / name).convert("RGB").resize((640, 480)) for name in _NAMES]
    return [six[number % len(six)] for number in range(count)]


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


def nouns() -> list[str]:
    """A few hundred everyday ones, to make captions of."""
    kinds = yaml.safe_load((bundled("data_manifests") / "noun_kinds.yaml").read_bytes())
    return sorted({word for kind in kinds for words in kind["words"] for word in words.split("/")})
