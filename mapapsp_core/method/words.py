"""Cut a caption into sentences, and find the things that it names. No model is needed."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from mapapsp_core.files import bundled

if TYPE_CHECKING:
    import pandas as pd

THINGS_FILE = "things.txt"

_BREAK = re.compile(r"""(?<=[.!?])\s+|(?<=[.!?]["')])\s+(?=[A-Z])|(?<=[\u3002\uff01\uff1f])""")
# A full stop that ends no sentence: after a title, an initial or the number of a list's item.
_GOES_ON = re.compile(r"(\b(Mrs?|Ms|Dr|St|Mt|vs|e\.g|i\.e|[A-Z])|(^|: )\d\d?)\.$")
_WORD = re.compile(r"[^\W\d_]+|[.,;:!?]")


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, which together hold all of its words.

    >>> split_sentences("A St. Bernard sleeps. two cats watch!")
    ['A St. Bernard sleeps.', 'two cats watch!']
    """
    sentences: list[str] = []
    for piece in filter(None, _BREAK.split(text.strip())):
        if sentences and (_GOES_ON.search(sentences[-1]) or not any(map(str.isalnum, piece))):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return sentences or [text]


def find_names(text: str, names: Mapping[str, str]) -> Iterator[tuple[str, int, int]]:
    """What `names` gives for each word or pair of words in `text`, with where it starts and ends.

    A pair comes first, so a "hot dog" is no dog.
    """
    words, at = list(_WORD.finditer(text)), 0
    while at < len(words):
        pair = words[at : at + 2]
        found = pair if " ".join(word[0] for word in pair).lower() in names else pair[:1]
        if name := names.get(" ".join(word[0] for word in found).lower()):
            yield name, found[0].start(), found[-1].end()
        at += len(found)


@cache
def thing_forms() -> dict[str, str]:
    """Each written form of a thing that can be checked, such as "knives", with its name."""
    lines = (bundled("data_manifests") / THINGS_FILE).read_text("utf-8").splitlines()
    rows = (line.split(",") for line in lines if not line.startswith("#"))
    return {form: forms[0] for forms in rows for form in forms}


@cache
def things() -> tuple[str, ...]:
    """The names of all things that can be checked, in alphabetical order."""
    return tuple(sorted(set(thing_forms().values())))


def thing_prompts() -> list[str]:
    """The sentence that each of `things` is embedded as."""
    return [f"a photo of a {name}." for name in things()]


def listed(cells: "pd.Series[str]") -> list[list[str]]:
    """The names in each cell of a table's column, where they have commas between them."""
    return [cell.split(",") if cell else [] for cell in cells.tolist()]


def things_in(text: str) -> list[str]:
    """The things that a text names, once each and in alphabetical order.

    >>> things_in("Two men eat hot dogs on a sunny day.")
    ['hot dog', 'man']
    """
    return sorted({name for name, _, _ in find_names(text, thing_forms())})


@cache
def listed_nouns() -> frozenset[str]:
    """The nouns that name no thing, and some pairs of words that name one."""
    lines = (bundled("data_manifests") / "nouns.txt").read_text("utf-8").splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))
