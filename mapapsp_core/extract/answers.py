"""Plan what a caption's truth is judged from: its sentences, their things, and CHAIR."""

from collections.abc import Iterator

import pandas as pd

from mapapsp_core.data.chair import Chair
from mapapsp_core.extract.plans import Plan, ReadDataset, plan_negatives_by_id, plan_texts
from mapapsp_core.method.words import split_sentences, thing_prompts, things, things_in
from mapapsp_core.store.folder import LEXICON, Entry, things_entry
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
    """All that the grounded score and CHAIR need of one data set, as answers and as a memory."""
    spec = source.spec
    if source.store.encoder.name in source.profile.partial_encoders:
        return
    if captions := source.data.memory_captions():
        nouns = pd.DataFrame({"nouns": [",".join(things_in(c.text)) for c in captions]})
        yield Plan(things_entry(spec.name, "nouns"), nouns)
    if spec.task != "captioning":
        return
    names = pd.DataFrame({"name": things()})
    yield plan_texts(things_entry(LEXICON, "things"), names, thing_prompts())
    for name, answers in answers_of(source).items():
        if name in spec.pools:
            yield from _plan_pool(source, name, answers)
        if name not in spec.pools or not spec.pools[name].sentences_of:
            yield from _plan_sentences(source, name, _sentences(answers))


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
    words = keys.assign(words=texts.str.split().map(len), nouns=texts.map(things_in).map(",".join))
    yield Plan(things_entry(dataset, "words", name), words)
    if (several := rows.duplicated("id", keep=False)).any():
        own = keys[several].reset_index(drop=True)
        yield plan_texts(Entry(dataset, "sentences", name), own, [*texts[several]])
    for chair in filter(None, (data.chair for data in source.others.values())):
        if len(known := rows[rows["image_id"].isin(chair.present)].reset_index(drop=True)):
            yield Plan(Entry(dataset, "chair", name), _judged(known, chair))


def _judged(rows: pd.DataFrame, chair: Chair) -> pd.DataFrame:
    """The objects that each sentence has `named`, and those of them that are `absent`."""
    named = [*map(chair.named, rows["text"], rows["whole"])]
    absent = [own - chair.present[i] for own, i in zip(named, rows["image_id"], strict=True)]
    lists = {"named": named, "absent": absent}
    joined = {name: [",".join(sorted(own)) for own in each] for name, each in lists.items()}
    return rows[["id", "position"]].assign(**joined)


def _test_images(source: ReadDataset) -> list[str]:
    return [picture.id for picture in source.data.pictures if picture.role == "test"]
