"""What a reader returns, whatever the publisher's layout."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from mapapsp_core.data.chair import Chair
from mapapsp_core.files import digest

EVALUATION_ROLES = ("test", "validation")
# A `text_only` image gives its captions to a memory; its pixels are not used.
MEMORY_ROLES = ("memory", "text_only")


@dataclass(frozen=True)
class Picture:
    """One image. Data sets that share an image give it the same id, such as `coco/139`."""

    id: str
    path: Path
    role: str
    group: str  # the unit of resampling: the image itself, its video or its patient
    label: int = -1


@dataclass(frozen=True)
class Caption:
    """A caption written by a person: a reference for scoring, or an entry of a memory."""

    id: str
    image_id: str
    text: str


@dataclass(frozen=True)
class Pair:
    """A two-way choice between a true and a false description of one image."""

    id: str
    image_id: str
    true: str
    false: str
    subset: str = ""


@dataclass(frozen=True)
class Rated:
    """A caption that people judged against an image, and the mark that each of them gave."""

    id: str
    image_id: str
    text: str
    marks: tuple[int, ...]


@dataclass(frozen=True)
class Pooled:
    """One of several captions of an image, by any captioner. People rate it from 0 to 1."""

    id: str
    image_id: str
    text: str
    captioner: str = ""
    rating: float | None = None


@dataclass(frozen=True)
class Dataset:
    """Everything read from one data set. `predictions` maps predictor, then image id, to text."""

    pictures: list[Picture] = field(default_factory=list)
    captions: list[Caption] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    class_names: list[str] = field(default_factory=list)
    predictions: dict[str, dict[str, str]] = field(default_factory=dict)
    rated: list[Rated] = field(default_factory=list)
    pools: dict[str, list[Pooled]] = field(default_factory=dict)
    chair: Chair | None = None  # what is in its images, and in those of other data sets

    def memory_captions(self) -> list[Caption]:
        """Captions of memory images, and captions that come without any image."""
        roles = {picture.id: picture.role for picture in self.pictures}
        return [c for c in self.captions if roles.get(c.image_id, "text_only") in MEMORY_ROLES]


def shuffled(pictures: list[Picture]) -> list[Picture]:
    """A fixed random order that depends on the ids alone, so data sets that share images agree."""
    return sorted(pictures, key=lambda picture: digest(picture.id))


def tidy(text: str) -> str:
    """Collapse every run of white space, line breaks included, to one space."""
    return " ".join(text.split())


def first_sentence(text: str) -> str:
    """A model's answer up to its first full stop or line break."""
    return tidy(re.split(r"(?<=[.!?])\s|\n", text.strip(), maxsplit=1)[0])
