"""Cut a caption into lines and sentences, and find listed words in it. No model is needed."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from mapapsp_core.files import bundled

if TYPE_CHECKING:
    import pandas as pd

_BREAK = re.compile(
    r"""(?<=[.!?])\s+|(?<=[.!?]["')*_])\s+(?=[A-Z])|(?<=[.!?]\*\*)\s+|(?<=[\u3002\uff01\uff1f])"""
    r"|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z ])"  # a missing space
)
# A full stop that ends no sentence, matched with a line break in the place of what follows it.
_GOES_ON = re.compile(
    r"(\b(Mrs?|Ms|Dr|St|Mt|vs|e\.g|i\.e)|(^|: )\d\d?)\.\n"
    r"|\b([Aa]pprox|ca|etc|[ap]\.m|ft|oz|lbs?)\.\n(?![A-Z])|\b([Nn]o|[Ff]ig)\.\n\d"
    r"|\b[A-Z]\.\n(?!(An?|The|There|This|It|They|In|On) )"  # an initial
)
_WORD = re.compile(r"[^\W\d_]+|[.,;:!?]")


class Line(NamedTuple):
    """One line of a caption, which may be written in Markdown."""

    marker: str  # what stands before its words, such as "- " or "### "
    level: int  # of a heading, or else 0
    sentences: list[str]  # with their markup


def split_lines(text: str) -> list[Line]:
    """A line ends a sentence, so each is read alone. One without words is all `marker`."""
    lines = []
    for line in text.splitlines():
        tokens = _markdown().parse(line.strip())
        words = "".join(token.content for token in tokens if token.type == "inline")
        if any(map(str.isalnum, _plain(words))):
            level = int(tokens[0].tag[1]) if tokens[0].type == "heading_open" else 0
            lines.append(Line(line[: line.rfind(words)], level, _sentences(words)))
        else:
            lines.append(Line("" if any(map(str.isalpha, line)) else line, 0, []))
    return lines


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, without their markup.

    >>> split_sentences("A St. Bernard sleeps. two cats watch!\\n- **Eyes:** green")
    ['A St. Bernard sleeps.', 'two cats watch!', 'Eyes: green']
    """
    return [_plain(one) for line in split_lines(text) for one in line.sentences] or [text]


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
def listed_nouns() -> frozenset[str]:
    """The words that name no thing, and some pairs of words that name one."""
    lines = (bundled("data_manifests") / "nouns.txt").read_text("utf-8").splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))


def listed(cells: "pd.Series[str]") -> list[list[str]]:
    """The names in each cell of a table's column, where they have commas between them."""
    return [cell.split(",") if cell else [] for cell in cells.tolist()]


def _sentences(line: str) -> list[str]:
    sentences: list[str] = []
    for piece in filter(None, _BREAK.split(line)):
        has_words = any(map(str.isalnum, piece))
        if sentences and (not has_words or _GOES_ON.search(f"{sentences[-1]}\n{piece}")):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return sentences


def _plain(words: str) -> str:
    tokens = _markdown().parseInline(words)[0].children
    return " ".join("".join(token.content for token in tokens).split())


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["fence", "reference"])
