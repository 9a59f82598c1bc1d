"""Score a user's captions sentence by sentence, and put them together again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, groupby, takewhile

import numpy as np
import pandas as pd

from mapapsp_core.abstain.files.table import UserTable, column_key
from mapapsp_core.abstain.items import Layout, checked_lines
from mapapsp_core.method.scores import Floats
from mapapsp_core.method.words import split_lines, split_sentences

_NUMBERS = ["caption_row", "sentence_number"]
_NEVER = -1e9  # the score of a sentence that depends on one with no score
_REFERS_BACK = re.compile(r"(its?|they|their|he|his|she|her)\b", re.IGNORECASE)


def sentence_table(table: UserTable, layout: Layout) -> UserTable:
    """A row for each sentence, with its caption's other cells. A bad row stays as it is."""
    if layout.task != "captioning":
        raise ValueError("only captions can be scored by sentence")
    column, rows = table.require(layout.columns[1]), []
    for number, (row, item) in enumerate(zip(table.rows, layout.items(table), strict=True), 1):
        texts = [row.cells[column]] if isinstance(item, str) else _shown(item.written)
        for position, text in enumerate(texts, 1):
            cells = [*row.cells[:column], text, *row.cells[column + 1 :], number, position]
            rows.append(row._replace(cells=cells))
    taken = {*map(column_key, _NUMBERS)}
    header = [f"input_{name}" if column_key(name) in taken else name for name in table.header]
    return replace(table, header=[*header, *_NUMBERS], rows=rows)


def capped_scores(table: UserTable, layout: Layout, scores: Floats) -> Floats:
    """In a table of sentences, none scores above what it depends on.

    "It is brown." goes with the sentence before it, and a heading with the best one under it. So a
    threshold alone says what is kept, which the guarantee needs.
    """
    if not all(map(table.has, _NUMBERS)):
        return scores
    texts, captions = table.texts(layout.columns[1]), table.texts(_NUMBERS[:1])
    capped = np.nan_to_num(scores, nan=_NEVER)
    for _, own in groupby(range(len(texts)), captions.__getitem__):
        rows = [*own]
        for row in rows[1:]:
            if _REFERS_BACK.match(texts[row]) and not _level(texts[row - 1]):
                capped[row] = min(capped[row], capped[row - 1])
        for row in reversed(rows):
            if under := _count_under(texts[row : rows[-1] + 1]):
                capped[row] = min(capped[row], capped[row + 1 : row + 1 + under].max())
    return np.where(np.isnan(scores), np.nan, capped)


def trimmed_captions(table: UserTable, layout: Layout, scored: pd.DataFrame) -> pd.DataFrame:
    """From the scored rows of `sentence_table`: for each caption, what is kept and what is not."""
    column = table.require(layout.columns[1])
    rejected = scored.iloc[:, column].where((scored["problem"] == "") & ~scored["accept"])
    captions = scored["caption_row"].to_numpy(int) - 1
    worst = scored.loc[scored["score"].fillna(-np.inf).groupby(captions).idxmin()]
    found = worst.iloc[:, list(scored).index("score") :].reset_index(drop=True)
    found.insert(0, "left_out", rejected.groupby(captions).agg(lambda own: " ".join(own.dropna())))
    each = zip(table.rows, scored["accept"].groupby(captions).agg(list), strict=True)
    found.insert(0, "trimmed", [trim(checked_lines(row.cells[column]), kept) for row, kept in each])
    return found.drop(columns=found.filter(like="plain_").columns)


def trim(caption: str, kept: Sequence[bool]) -> str:
    """The caption in its own layout, with only the sentences that are `kept`."""
    lines, left = [], iter(kept)
    for line in split_lines(caption) if any(kept) else ():
        own = [*compress(line.sentences, [next(left) for _ in line.sentences])]
        if own or not line.sentences:
            lines.append(line.marker + " ".join(own))
    return re.sub(r"\n\s*\n", "\n\n", "\n".join(lines)).strip("\n")


def _shown(caption: str) -> list[str]:
    """Its sentences without their markup, but for the marks of a heading."""
    levels = (line.level for line in split_lines(caption) for _ in line.sentences)
    each = zip(levels, split_sentences(caption), strict=True)
    return [f"{'#' * level} {text}".lstrip() for level, text in each]


def _count_under(sentences: list[str]) -> int:
    """How many of the others the first one heads."""
    top = _level(sentences[0])
    return len([*takewhile(lambda one: not 0 < _level(one) <= top, sentences[1:])]) if top else 0


def _level(sentence: str) -> int:
    return len(marks[1]) if (marks := re.match(r"(#+) ", sentence)) else 0
