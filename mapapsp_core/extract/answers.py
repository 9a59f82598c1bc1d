"""Plan what a caption's truth is judged from: its sentences, their claims, and CHAIR."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from mapapsp_core.data.chair import Chair
from mapapsp_core.data.records import EVALUATION_ROLES, Caption
from mapapsp_core.extract.checker import claim_cosines
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.extract.plans import Plan, ReadDataset, plan_negatives_by_id, plan_texts
from mapapsp_core.extract.reading import Claim, read_claims, things_in
from mapapsp_core.files import digest
from mapapsp_core.method.words import split_sentences
from mapapsp_core.store.folder import CHANGED, Entry, claims_entry, words_entry
from mapapsp_core.study.sentences import sentence_ids


def answers_of(source: ReadDataset) -> dict[str, pd.DataFrame]:
    """For each captioner and pool, the `image_id` and `text` of each caption, and any own `id`."""
    spec, data, columns = source.spec, source.data, ["image_id", "text"]
    each = {p: pd.DataFrame(source.captions_of(p).items(), None, columns) for p in spec.predictors}
    if data.rated:
        each["rated"] = pd.DataFrame(data.rated)[["id", *columns]]
    for name, pool in spec.pools.items():
        if pool.sentences_of:
            rows = _sentences(each[pool.sentences_of])
            each[name] = rows.assign(id=sentence_ids(rows))
        else:
            each[name] = pd.DataFrame(data.pools[name]).dropna(axis=1, how="all")
    return each


def plan_words(source: ReadDataset) -> Iterator[Plan]:
    """The sentences of one data set's captions, and CHAIR's verdict on each."""
    spec = source.spec
    if spec.task != "captioning" or source.store.encoder.name in source.profile.partial_encoders:
        return
    for name, answers in answers_of(source).items():
        if name in spec.pools:
            yield from _plan_pool(source, name, answers)
        if name not in spec.pools or not spec.pools[name].sentences_of:
            yield from _plan_sentences(source, name, _sentences(answers))


def plan_claims(source: ReadDataset, like: Embedder) -> Iterator[Plan]:
    """Those of each captioner and, if the manifest asks, of references with one word changed."""
    spec, profile = source.spec, source.profile
    if spec.task != "captioning" or source.store.encoder.name in profile.partial_encoders:
        return
    if not profile.checker or not _seen_images(source):
        return
    for name, answers in answers_of(source).items():
        if name not in spec.pools or not spec.pools[name].sentences_of:
            rows = _sentences(answers)
            yield _plan_claims(source, name, rows.assign(claims=_claims_of(*rows["text"])), like)
    if spec.changed_references:
        rows = _changed_references(source)
        yield _plan_claims(source, CHANGED, rows, like)
        keys = rows.drop(columns=["text", "claims"])
        measure, made_from = partial(_fits, source, rows, like), digest([*rows["text"]])
        yield Plan(Entry(spec.name, "cosines", CHANGED), keys, {}, {}, measure, made_from)


def _fits(source: ReadDataset, rows: pd.DataFrame, embedder: Embedder) -> pd.DataFrame:
    """Each sentence's cosine with its image."""
    images = source.store.read(Entry(source.spec.name, "images"))
    at = pd.Index(images.rows["image_id"]).get_indexer(pd.Index(rows["image_id"]))
    said = embedder.texts([*rows["text"]]).vectors["vector"]
    return pd.DataFrame({"fit": (images.vectors["vector"][at] * said).sum(axis=1).round(4)})


def _changed_references(source: ReadDataset) -> pd.DataFrame:
    """A test image's first colour and count, at `position` 1, and at 2 with another one's value."""
    tested, found = {*_test_images(source)}, dict[tuple[str, str], tuple[Caption, Claim]]()
    references = [caption for caption in source.data.captions if caption.image_id in tested]
    for one, claims in zip(references, read_claims(c.text for c in references), strict=True):
        for claim in claims:
            if (
                claim.kind in ("colour", "count")
                and one.text.lower().split().count(claim.value) == 1
            ):
                found.setdefault((one.image_id, claim.kind), (one, claim))
    rows, rng = [], random.Random(0)
    for (image, kind), (one, true) in found.items():
        others = [c.value for _, c in found.values() if c.kind == kind and c.value != true.value]
        for position, value in enumerate([true.value, rng.choice(others)] if others else [], 1):
            text = " ".join(value if w == true.value else w for w in one.text.lower().split())
            rows.append((f"{image} {kind}", image, position, text, [true._replace(value=value)]))
    return pd.DataFrame(rows, columns=["id", "image_id", "position", "text", "claims"])


def _plan_claims(source: ReadDataset, name: str, sentences: pd.DataFrame, like: Embedder) -> Plan:
    """`is_there` is CHAIR's verdict on a thing, which no score sees."""
    paths = _seen_images(source)
    of = sentences[sentences["image_id"].isin(paths)].explode("claims").dropna(subset="claims")
    claims, (numbers, ids) = [*of["claims"]], pd.factorize(of["image_id"])
    rows = of[["id", "position"]].reset_index(drop=True)
    rows = rows.join(pd.DataFrame(claims, columns=Claim._fields))
    for chair in _chairs(source):
        rows["is_there"] = [*map(partial(_is_there, chair), rows["thing"], of["image_id"])]
    checker, images = source.profile.encoder(source.profile.checker), [paths[i] for i in ids]

    def measure() -> pd.DataFrame:
        found = claim_cosines(like, checker, claims, images, [*numbers])
        return found.round(4).astype({"cosine": np.float32, "rival": np.float32})

    entry, pixels = claims_entry(source.profile, source.spec.name, name), source.digests
    return Plan(entry, rows, measure=measure, measured_from=digest([pixels[p] for p in images]))


def _is_there(chair: Chair, thing: str, image: str) -> bool | None:
    named = chair.named(thing)
    return named <= chair.present[image] if len(named) == 1 and image in chair.present else None


@cache
def _claims_of(*sentences: str) -> list[list[Claim]]:
    """Kept, because two stages and every encoder need the same ones."""
    return read_claims(sentences)


def _sentences(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each sentence, with its `position` from 1 and its `whole` caption."""
    named = answers if "id" in answers else answers.assign(id=answers["image_id"])
    rows = named.drop_duplicates("id").assign(whole=named["text"])
    rows = rows.assign(text=rows["text"].map(split_sentences)).explode("text", ignore_index=True)
    return rows.assign(position=rows.groupby("id").cumcount() + 1)


def _plan_pool(source: ReadDataset, name: str, answers: pd.DataFrame) -> Iterator[Plan]:
    if not source.spec.pools[name].sentences_of:
        entry = Entry(source.spec.name, "predictions", name)
        yield plan_texts(entry, answers.drop(columns="text"), [*answers["text"]])
    # Nothing is chosen for the paper's scores here, so only the test part needs negatives.
    tested = answers[answers["image_id"].isin(_test_images(source))]
    texts = dict(zip(tested["id"], tested["text"], strict=True))
    yield plan_negatives_by_id(source.spec.name, name, texts)


def _plan_sentences(source: ReadDataset, name: str, rows: pd.DataFrame) -> Iterator[Plan]:
    """A caption of one sentence has its vector already."""
    dataset, keys, texts = source.spec.name, rows[["id", "position"]], rows["text"]
    nouns = [",".join(things_in(claims)) for claims in _claims_of(*texts)]
    words = keys.assign(words=texts.str.split().map(len), nouns=nouns)
    yield Plan(words_entry(dataset, name), words)
    if (several := rows.duplicated("id", keep=False)).any():
        own = keys[several].reset_index(drop=True)
        yield plan_texts(Entry(dataset, "sentences", name), own, [*texts[several]])
    for chair in _chairs(source):
        if len(known := rows[rows["image_id"].isin(chair.present)].reset_index(drop=True)):
            yield Plan(Entry(dataset, "chair", name), _judged(known, chair))


def _judged(rows: pd.DataFrame, chair: Chair) -> pd.DataFrame:
    """The objects that each sentence has `named`, and those of them that are `absent`."""
    named = [*map(chair.named, rows["text"], rows["whole"])]
    absent = [own - chair.present[i] for own, i in zip(named, rows["image_id"], strict=True)]
    lists = {"named": named, "absent": absent}
    joined = {name: [",".join(sorted(own)) for own in each] for name, each in lists.items()}
    return rows[["id", "position"]].assign(**joined)


def _chairs(source: ReadDataset) -> list[Chair]:
    return [data.chair for data in source.others.values() if data.chair]


def _seen_images(source: ReadDataset) -> dict[str, Path]:
    return {picture.id: picture.path for picture in source.pictures(*EVALUATION_ROLES)}


def _test_images(source: ReadDataset) -> list[str]:
    return [picture.id for picture in source.data.pictures if picture.role == "test"]
