"""Read a captioner's or a pool's captions sentence by sentence, from the store."""

import numpy as np
import pandas as pd

from mapapsp_core.method.items import Sentences
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.method.words import listed
from mapapsp_core.store.folder import Entry, NotComputedError, claims_entry, words_entry
from mapapsp_core.store.manifests import DatasetSpec
from mapapsp_core.study.workspace import Workspace


def answer_ids(rows: pd.DataFrame) -> "pd.Series[str]":
    """A captioner has one caption for an image, and so needs no other id."""
    return rows["id" if "id" in rows else "image_id"]


def all_among(ids: "pd.Series[str]", known: "pd.Series[str]") -> bool:
    """pandas' `isin` is slow when it is given many texts."""
    return set(known.tolist()).issuperset(ids.tolist())


def sentence_rows(
    work: Workspace, spec: DatasetSpec, predictor: str, kind: str, answers: pd.DataFrame
) -> pd.DataFrame:
    """The `words`, `chair` or `claims` of each sentence of `answers`, with its `item`'s number."""
    pool = spec.pools.get(predictor)
    source = (pool and pool.sentences_of) or predictor
    if kind == "claims":
        entry = claims_entry(work.profile, spec.name, source)
    else:
        entry = (
            words_entry(spec.name, source) if kind == "words" else Entry(spec.name, kind, source)
        )
    table = work.table(entry).rows
    if source != predictor:
        table = table.assign(id=sentence_ids(table))
    wanted = pd.DataFrame({"id": answer_ids(answers).to_numpy(), "item": range(len(answers))})
    if kind != "claims" and not all_among(wanted["id"], table["id"]):  # a caption may claim nothing
        raise NotComputedError(f"{entry.name} lacks some of these answers")
    return wanted.merge(table).sort_values(["item", "position"])


def claim_rows(
    work: Workspace, spec: DatasetSpec, predictor: str, answers: pd.DataFrame
) -> pd.DataFrame:
    """As `Items.claims` gives them, and with CHAIR's verdict `is_there` where it has one."""
    if spec.task != "captioning":
        raise NotComputedError("only captions have claims")
    claims = sentence_rows(work, spec, predictor, "claims", answers)
    sentences = sentence_rows(work, spec, predictor, "words", answers)[["item", "position"]]
    return claims.merge(sentences.assign(sentence=range(len(sentences))))


def sentence_ids(rows: pd.DataFrame) -> "pd.Series[str]":
    """Of sentences that are answers of their own."""
    return rows["id"] + "#" + rows["position"].astype(str)


def read_sentences(
    work: Workspace, spec: DatasetSpec, predictor: str, answers: pd.DataFrame, whole: Vectors
) -> Sentences:
    """`whole` has each answer's vector, which is also that of its only sentence."""
    if spec.task != "captioning":
        raise NotComputedError("only captions are read by sentence")
    rows = sentence_rows(work, spec, predictor, "words", answers)
    item = rows["item"].to_numpy()
    vectors = sentence_vectors(work, spec, predictor, rows, whole[item])
    return Sentences(item, vectors, listed(rows["nouns"]), rows["words"].to_numpy())


def sentence_vectors(
    work: Workspace, spec: DatasetSpec, predictor: str, rows: pd.DataFrame, whole: Vectors
) -> Vectors:
    """`whole`, with each sentence's own vector where its caption has several."""
    if (several := rows.duplicated(["item", "id"], keep=False).to_numpy()).any():
        table, keys = work.table(Entry(spec.name, "sentences", predictor)), ["id", "position"]
        places = rows.loc[several, keys].merge(table.rows.reset_index(names="at"), how="left")
        whole[several] = table.vectors["vector"][places["at"].to_numpy(np.intp)]
    return whole
