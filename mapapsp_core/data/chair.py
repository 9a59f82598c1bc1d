"""CHAIR (Rohrbach et al., 2018): a caption is false if it names a COCO object that is not there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from mapapsp_core.method.words import find_names

_IRREGULAR = {
    "man": "men",
    "child": "children",
    "mouse": "mice",
    "goose": "geese",
    "knife": "knives",
    "calf": "calves",
    "thief": "thieves",
    "ox": "oxen",
}
_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
# Pairs of words that name less than their two words do. An empty name is no object.
_PAIRS = {
    **{f"{age} {animal}": animal for age in ("baby", "adult") for animal in _ANIMALS},
    **dict.fromkeys(("baby animal", "adult animal", "baby cub", "adult cub"), ""),
    **dict.fromkeys(("home plate", "train track"), ""),
    "passenger jet": "airplane",
    "passenger train": "train",
    "toilet seat": "toilet",
}


@dataclass(frozen=True)
class Chair:
    """The words for COCO's 80 objects, and the objects that are in each image."""

    words: dict[str, str]  # each form of each word, with its object
    present: dict[str, set[str]]  # by image id

    @classmethod
    def of(
        cls,
        synonyms: Iterable[str],
        outlined: Mapping[str, set[str]],
        references: Iterable[tuple[str, str]],
    ) -> Self:
        """An object is present if people outlined it, or named it in a reference caption.

        Args:
            synonyms: For each object, its name and its other words, with commas between them.
            outlined: The objects of each image.
            references: Pairs of an image's id and a caption.
        """
        lines = ([word.strip() for word in line.split(",")] for line in synonyms)
        names = {word: words[0] for words in lines for word in words} | _PAIRS
        plurals = {form: name for word, name in names.items() for form in _plurals(word)}
        chair = cls(plurals | names, {image: set(own) for image, own in outlined.items()})
        for image, text in references:
            chair.present.setdefault(image, set()).update(chair.named(text))
        return chair

    def named(self, text: str, whole: str = "") -> set[str]:
        """The objects that `text` names. If it is a sentence, `whole` is its caption."""
        is_toilet = "toilet" in (whole or text).lower()
        return {
            name
            for name, start, end in find_names(text, self.words)
            if not (is_toilet and text[start:end].lower() in ("seat", "seats"))
        }


def _plurals(word: str) -> Iterator[str]:
    yield f"{word}es" if word.endswith(("s", "ch", "sh", "x")) else f"{word}s"
    if word.endswith("y"):
        yield f"{word[:-1]}ies"
    yield from (word.removesuffix(a) + b for a, b in _IRREGULAR.items() if word.endswith(a))
