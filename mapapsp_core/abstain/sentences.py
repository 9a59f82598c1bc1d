"""Score a user's captions sentence by sentence, and put them together again."""

from dataclasses import replace

import pandas as pd

from mapapsp_core.abstain.files.table import UserTable, column_key
from mapapsp_core.abstain.items import Layout
from mapapsp_core.method.words import split_sentences

_NUMBERS = ["caption_row", "sentence_number"]


def sentence_table(table: UserTable, layout: Layout) -> UserTable:
    """A row for each sentence, with its caption's other cells. A bad row stays as it is."""
    if layout.task != "captioning":
        raise ValueError("only captions can be scored by sentence")
    column, rows = table.require(layout.columns[1]), []
    for number, (row, item) in enumerate(zip(table.rows, layout.items(table), strict=True), 1):
        texts = [row.cells[column]] if isinstance(item, str) else split_sentences(item.texts[0])
        for position, text in enumerate(texts, 1):
            cells = [*row.cells[:column], text, *row.cells[column + 1 :], number, position]
            rows.append(row._replace(cells=cells))
    taken = {*map(column_key, _NUMBERS)}
    header = [f"input_{name}" if column_key(name) in taken else name for name in table.header]
    return replace(table, header=[*header, *_NUMBERS], rows=rows)


def trimmed_captions(table: UserTable, layout: Layout, scored: pd.DataFrame) -> pd.DataFrame:
    """From the scored rows of `sentence_table`: for each caption, what is kept and what is not."""
    texts = scored.iloc[:, table.require(layout.columns[1])].where(scored["problem"] == "")
    rows = scored.assign(trimmed=texts.where(scored["accept"]))
    rows = rows.assign(left_out=texts.where(~scored["accept"]))
    by_caption = rows.groupby(rows["caption_row"].to_numpy(int) - 1)
    worst = rows.loc[rows["score"].fillna(-float("inf")).groupby(by_caption.ngroup()).idxmin()]
    found = worst.iloc[:, list(rows).index("score") : len(scored.columns)].reset_index(drop=True)
    for name in ("left_out", "trimmed"):
        found.insert(0, name, by_caption[name].agg(lambda own: " ".join(own.dropna())))
    return found.drop(columns=found.filter(like="plain_").columns)
