"""Turn a data set's stored features into one predictor's answers, and what decides their loss."""

import numpy as np
import pandas as pd

from mapapsp_core.files import digest
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import cosines
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.method.words import split_sentences
from mapapsp_core.selective.losses import choice_loss
from mapapsp_core.store.folder import (
    Entry,
    NotComputedError,
    classes_entry,
    control_entry,
    labels_entry,
    negatives_entry,
    written_entry,
)
from mapapsp_core.store.manifests import DatasetSpec, choose
from mapapsp_core.store.tables import StoreError, Table
from mapapsp_core.study.sentences import (
    all_among,
    answer_ids,
    sentence_ids,
    sentence_rows,
    sentence_vectors,
)
from mapapsp_core.study.swapped import swapped_pairs
from mapapsp_core.study.workspace import Workspace

RATED = "rated"  # in place of a predictor: the captions that people rated


def class_prompts(work: Workspace, spec: DatasetSpec, prompt: str | None = None) -> Table:
    """A data set's class names, and their vectors under one prompt, by default the first."""
    template = choose(spec.prompts, prompt, f"prompt of {spec.name}")
    return work.table(classes_entry(spec.name, prompt or next(iter(spec.prompts)), template))


def load_answers(
    work: Workspace, spec: DatasetSpec, part: str, predictor: str | None, prompt: str | None
) -> tuple[pd.DataFrame, Items]:
    """A row for each answer, and their vectors. With no `predictor`, the encoder answers."""
    images = work.table(Entry(work.profile.pictured(spec).name, "images"))
    rows = images.rows.reset_index(names="image_row")
    if predictor != RATED:
        rows = rows[rows["role"] == part]
    if predictor == RATED:
        rows, candidates = _rated(work, spec, rows)
    elif predictor in spec.pools:
        rows, candidates = _pooled(work, spec, str(predictor), rows)
    elif spec.task == "captioning":
        written = work.table(Entry(spec.name, "predictions", str(predictor))).rows
        rows = written.merge(rows, on="image_id").assign(chosen=0)
        rule = spec.predictors[str(predictor)].negatives[0]
        candidates = caption_candidates(work, spec, str(predictor), rows["image_id"], rule)
    elif swapped := work.profile.swapped.get(spec.name):
        rows, candidates = swapped_pairs(work, swapped, rows, images.vectors["vector"])
    elif spec.task == "matching":
        rows, candidates = _pairs(work, spec, _with_choices(work, spec, rows, predictor))
    else:
        rows = _with_choices(work, spec, rows, predictor)
        candidates = class_prompts(work, spec, prompt).vectors["vector"]
    if rows.empty:
        raise NotComputedError(f"there are no predictions for the data set's {part} part")
    rows = rows.reset_index(drop=True)
    vectors = images.vectors["vector"][rows.pop("image_row").to_numpy(np.intp)]
    if "chosen" not in rows:
        similarities = cosines(vectors, candidates)
        errors = choice_loss(similarities, rows["label"])
        rows = rows.assign(chosen=similarities.argmax(axis=1), zero_one=errors)
    if spec.purpose == "medical" and spec.task == "classification":
        rows = rows.merge(work.table(Entry(spec.name, "templates")).rows, how="left")
    chosen = rows["chosen"].to_numpy(np.intp)
    if spec.task == "matching":
        candidates, chosen = _shuffled(rows["id"], candidates, chosen)
    return rows, Items(vectors, candidates, chosen, work.encoder.name, spec.task)


def caption_candidates(
    work: Workspace,
    spec: DatasetSpec,
    predictor: str,
    image_ids: "pd.Series[str]",
    kind: str,
    count: int | None = None,
) -> Vectors:
    """(n, c, d): each image's predicted caption, and then its negatives of one kind."""
    if (about := spec.predictors.get(predictor)) is None or spec.task != "captioning":
        raise NotComputedError("only a captioner's answers have other negatives")
    entry = negatives_entry(spec.name, predictor, kind)
    if kind in about.controls and (count or kind not in about.negatives):
        entry = control_entry(spec, predictor, kind)
        if not all_among(image_ids, work.table(entry).rows["image_id"]):
            raise NotComputedError("the store has further negatives only for the test part")
    if (count or 0) > entry.settings["count"]:
        raise NotComputedError(f"the store has only {entry.settings['count']} such negatives")
    written = by_answer(work.table(Entry(spec.name, "predictions", predictor)), image_ids)
    return np.concatenate([written, by_answer(work.table(entry), image_ids)[:, :count]], axis=1)


def answer_words(
    work: Workspace, spec: DatasetSpec, predictor: str, prompt: str | None, rows: pd.DataFrame
) -> list[str] | None:
    """Each answer's sentence. Other people's are not in the store, and need `data`."""
    if spec.task == "classification":
        template, names = choose(spec.prompts, prompt, "prompt"), class_prompts(work, spec, prompt)
        return [template.format(name=n) for n in names.rows["name"].to_numpy()[rows["chosen"]]]
    if spec.task == "captioning" and (own := spec.predictors.get(predictor)) and own.model:
        written = work.table(written_entry(work.profile, spec.name, predictor)).rows
        return [*written.set_index("image_id")["text"][rows["image_id"]]]
    if (folder := work.settings.data) is None or spec.name in work.profile.swapped:
        return None
    from mapapsp_core.data.loading import load_dataset

    data = work.kept(
        ("data", folder, spec.name), lambda: load_dataset(work.profile, spec.name, folder)
    )
    if predictor == RATED:
        return [*rows["id"].map({one.id: one.text for one in data.rated})]
    if pool := spec.pools.get(predictor):
        texts = {one.id: one.text for one in data.pools[pool.sentences_of or predictor]}
        if not pool.sentences_of:
            return [*rows["id"].map(texts)]
        each = zip(rows["caption"], rows["position"], strict=True)
        return [split_sentences(texts[caption])[position - 1] for caption, position in each]
    if spec.task == "captioning":
        return [*rows["image_id"].map(data.predictions[predictor])]
    pairs = {pair.id: (pair.true, pair.false) for pair in data.pairs}
    return [pairs[id_][chosen] for id_, chosen in zip(rows["id"], rows["chosen"], strict=True)]


def by_answer(table: Table, wanted: "pd.Series[str]") -> Vectors:
    """(n, m, d), from a table with m rows in a run for each answer."""
    ids, vectors = pd.Index(answer_ids(table.rows).unique()), table.vectors["vector"]
    if (places := ids.get_indexer(pd.Index(wanted))).min(initial=0) < 0:
        raise StoreError(f"{table.provenance['name']} is stale, or is for other predictions")
    return np.asarray(vectors.reshape(len(ids), -1, vectors.shape[1])[places])


def _with_choices(
    work: Workspace, spec: DatasetSpec, images: pd.DataFrame, predictor: str | None
) -> pd.DataFrame:
    rows = images.assign(label=0) if spec.task == "matching" else images
    if predictor is None:
        return rows
    rows = rows.merge(work.table(labels_entry(work.profile, spec.name, predictor)).rows)
    return rows.assign(zero_one=(rows["chosen"] != rows["label"]).astype(float))


def _pairs(
    work: Workspace, spec: DatasetSpec, images: pd.DataFrame
) -> tuple[pd.DataFrame, Vectors]:
    """In the rows, as in the store, candidate 0 is the true description."""
    pairs = work.table(Entry(spec.name, "pairs"))
    rows = pairs.rows.reset_index(names="row").merge(images)
    candidates = np.stack([pairs.vectors["true"], pairs.vectors["false"]], axis=1)
    return rows, candidates[rows.pop("row").to_numpy()]


def _shuffled(
    ids: "pd.Series[str]", candidates: Vectors, chosen: np.ndarray
) -> tuple[Vectors, np.ndarray]:
    """Exchange the sentences of about half of the pairs, so that a score cannot read the order."""
    flipped = np.array([int(digest(id_), 16) % 2 for id_ in ids], bool)
    exchanged = np.where(flipped[:, None, None], candidates[:, ::-1], candidates)
    return exchanged, np.where(flipped, 1 - chosen, chosen)


def _rated(
    work: Workspace, spec: DatasetSpec, images: pd.DataFrame
) -> tuple[pd.DataFrame, Vectors]:
    """Experts rated from 1 to 4. The loss `expert` runs from 1 down to 0."""
    rated = work.table(Entry(spec.name, "rated"))
    negatives = work.table(negatives_entry(spec.name, RATED, "all_nouns"))
    rows = rated.rows.merge(images, how="left").dropna()
    texts, others = rated.vectors["vector"][rows.index], by_answer(negatives, rows["id"])
    rows = rows.assign(chosen=0, expert=(4 - rows["rating"]) / 3)
    return rows, np.concatenate([texts[:, None], others], axis=1)


def _pooled(
    work: Workspace, spec: DatasetSpec, name: str, images: pd.DataFrame
) -> tuple[pd.DataFrame, Vectors]:
    """A pool's captions or their sentences. Their negatives are read only if a score asks."""
    source = spec.pools[name].sentences_of or name
    table = work.table(Entry(spec.name, "predictions", source))
    rows = table.rows.reset_index(names="row").merge(images).assign(chosen=0)
    vectors = table.vectors["vector"][rows.pop("row").to_numpy()]
    if source != name:
        each = sentence_rows(work, spec, source, "chair", rows)
        vectors = sentence_vectors(work, spec, source, each, vectors[each["item"]])
        rows = rows.iloc[each["item"]].assign(position=each["position"].to_numpy())
        rows = rows.assign(caption=rows["id"], id=sentence_ids(rows))
    return rows.assign(people=1 - rows["rating"]) if "rating" in rows else rows, vectors[:, None]


def pooled_candidates(
    work: Workspace,
    spec: DatasetSpec,
    name: str,
    ids: "pd.Series[str]",
    own: Vectors,
    kind: str,
    count: int | None = None,
) -> Vectors:
    """(n, c, d): a pool's `own` captions, and then their negatives."""
    negatives = work.table(negatives_entry(spec.name, name, kind))
    if count or not all_among(ids, negatives.rows["id"]):
        raise NotComputedError("the store has a pool's usual negatives, for the test part only")
    return np.concatenate([own, by_answer(negatives, ids)], axis=1)
