"""Work out which tables the encoder must fill for a data set, and what goes into each."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from mapapsp_core.data.records import EVALUATION_ROLES, Dataset, Picture
from mapapsp_core.extract.subsets import predicted_pictures
from mapapsp_core.files import digest
from mapapsp_core.store.folder import (
    PROXY_REFERENCES,
    Entry,
    Store,
    classes_entry,
    control_entry,
    negatives_entry,
    rewritten_entry,
    written_entry,
)
from mapapsp_core.store.manifests import NEGATIVE_RULES, DatasetSpec, Profile


@dataclass(frozen=True)
class Plan:
    """A table before a model has filled it."""

    entry: Entry
    rows: pd.DataFrame
    keys: dict[str, list[str]] = field(default_factory=dict)  # of each vector column's inputs
    inputs: dict[str, Any] = field(default_factory=dict)  # content key to text or image file
    measure: Callable[[], pd.DataFrame] | None = None  # costly extra columns
    measured_from: str = ""  # a digest of what `measure` reads

    @property
    def fingerprint(self) -> str:
        """Changes whenever the finished table would."""
        return digest([self.rows.to_dict("list"), self.keys, self.measured_from])


@dataclass(frozen=True)
class ReadDataset:
    """A data set as it was read, and the store that holds what earlier stages made of it."""

    profile: Profile
    spec: DatasetSpec
    data: Dataset
    digests: dict[Path, str]  # of each readable image
    store: Store
    others: dict[str, Dataset] = field(default_factory=dict)  # all that were read, by name

    def captions_of(self, predictor: str) -> dict[str, str]:
        """One captioner's caption for each image that it is evaluated on."""
        spec = self.spec.predictors[predictor]
        if spec.model:
            rows = self.store.read(written_entry(self.profile, self.spec.name, predictor)).rows
            return dict(zip(rows["image_id"], rows["text"], strict=True))
        given, wanted = self.data.predictions[predictor], predicted_pictures(self.data, spec)
        if not (captions := {p.id: given[p.id] for p in wanted if p.id in given}):
            title = self.spec.title
            raise ValueError(f"{predictor} has no caption for any evaluated image of {title}")
        return captions

    def class_texts(self, prompt: str | None = None) -> list[str]:
        """Each class's name in one of the data set's templates, by default the first."""
        template = self.spec.prompts[prompt or next(iter(self.spec.prompts))]
        return [template.format(name=name) for name in self.data.class_names]

    @property
    def classes(self) -> Entry:
        """The table of the first template's class sentences."""
        return classes_entry(self.spec.name, *next(iter(self.spec.prompts.items())))

    def pictures(self, *roles: str) -> list[Picture]:
        """Those of these roles whose files could be opened."""
        return [p for p in self.data.pictures if p.role in roles and p.path in self.digests]


def plan_tables(source: ReadDataset) -> Iterator[Plan]:
    """All tables of one data set that hold the encoder's vectors."""
    spec, data = source.spec, source.data
    if any(picture.path in source.digests for picture in data.pictures):
        yield _plan_images(source)
    for prompt, template in spec.prompts.items():
        rows, texts = pd.DataFrame({"name": data.class_names}), source.class_texts(prompt)
        yield plan_texts(classes_entry(spec.name, prompt, template), rows, texts)
    if spec.purpose == "medical" and spec.task == "classification":
        yield _plan_templates(source)
    if data.pairs:
        rows = pd.DataFrame(data.pairs)
        keyed = _keyed(true=rows.pop("true").tolist(), false=rows.pop("false").tolist())
        yield Plan(Entry(spec.name, "pairs"), rows, *keyed)
    for predictor in spec.predictors if spec.task == "captioning" else ():
        yield from plan_predictions(source, predictor)
    if any(predictor.controls for predictor in spec.predictors.values()):
        yield from _plan_controls(source)
    if any(swapped.of == spec.name for swapped in source.profile.swapped.values()):
        yield from _plan_swappable(source)
    if data.rated:
        yield from _plan_rated(source)
    if captions := data.memory_captions():
        rows = pd.DataFrame(captions).drop(columns="text")
        yield plan_texts(Entry(spec.name, "captions"), rows, [c.text for c in captions])


def _plan_images(source: ReadDataset) -> Plan:
    digests = source.digests
    pictures = [p for p in source.data.pictures if p.role != "text_only" and p.path in digests]
    keys = [digests[picture.path] for picture in pictures]
    rows = pd.DataFrame(pictures).drop(columns="path").rename(columns={"id": "image_id"})
    files = {digests[picture.path]: picture.path for picture in pictures}
    entry = Entry(source.spec.name, "images")
    return Plan(entry, rows.assign(digest=keys), {"vector": keys}, files)


def plan_predictions(source: ReadDataset, predictor: str) -> Iterator[Plan]:
    """One captioner's captions with their metrics, and their negatives."""
    captions, corpora = source.captions_of(predictor), _references_by_role(source.data)
    yield Plan(
        Entry(source.spec.name, "predictions", predictor),
        pd.DataFrame({"image_id": list(captions)}),
        *_keyed(vector=list(captions.values())),
        measure=partial(_measure_captions, captions, corpora) if source.data.captions else None,
        measured_from=digest(corpora),
    )
    for rule in source.spec.predictors[predictor].negatives:
        yield from _plan_negatives(source, predictor, captions, rule)


def _plan_negatives(
    source: ReadDataset, predictor: str, captions: dict[str, str], rule: str
) -> Iterator[Plan]:
    entry = negatives_entry(source.spec.name, predictor, rule)
    wording = rewritten_entry(source.profile, source.spec.name, predictor, rule)
    if rule in NEGATIVE_RULES:
        negatives = _by_rule(entry, captions, rule)
        # A snapshot holds no one else's words.
        if source.spec.predictors[predictor].model or source.spec.purpose == "gallery":
            rows = pd.DataFrame([*negatives.values()], pd.Index(list(captions), name="image_id"))
            yield Plan(wording, rows.add_prefix("negative_").reset_index())
    else:
        written = source.store.read(wording).rows.filter(like="negative").to_numpy().tolist()
        negatives = dict(zip(captions, written, strict=True))
    yield _plan_lists(entry, negatives)


def _by_rule(entry: Entry, captions: dict[str, str], rule: str) -> dict[str, list[str]]:
    """Each caption's negatives, as many as `entry` asks for."""
    from mapapsp_core.extract.negatives import hard_negatives

    negatives = hard_negatives([*captions.values()], rule=rule, **entry.settings)
    return dict(zip(captions, negatives, strict=True))


def _plan_controls(source: ReadDataset) -> Iterator[Plan]:
    """For the test images: their references, more negatives, and metrics on fewer references."""
    name, (references, _) = source.spec.name, _references_by_role(source.data)
    yield _plan_lists(Entry(name, "references"), references)
    others = {id_: texts[PROXY_REFERENCES:] for id_, texts in references.items()}
    for predictor in (n for n, spec in source.spec.predictors.items() if spec.controls):
        captions = {i: text for i, text in source.captions_of(predictor).items() if i in references}
        yield Plan(
            Entry(name, "held_out", predictor),
            pd.DataFrame({"image_id": list(captions)}),
            measure=partial(_measure_captions, captions, [others]),
            measured_from=digest([captions, others]),
        )
        for rule in source.spec.predictors[predictor].controls:
            entry = control_entry(source.spec, predictor, rule)
            yield _plan_lists(entry, _by_rule(entry, captions, rule))


def _plan_swappable(source: ReadDataset) -> Iterator[Plan]:
    """Each test image's first reference."""
    if source.store.encoder.name not in source.profile.partial_encoders:
        firsts = {id_: own[:1] for id_, own in _references_by_role(source.data)[0].items()}
        yield _plan_lists(Entry(source.spec.name, "swappable"), firsts)


def plan_texts(entry: Entry, rows: pd.DataFrame, texts: list[str]) -> Plan:
    """A table with one text's vector in each row."""
    return Plan(entry, rows, *_keyed(vector=texts))


def _plan_lists(entry: Entry, texts: dict[str, list[str]], key: str = "image_id") -> Plan:
    """A row for each of an image's, or a caption's, texts."""
    ids = [id_ for id_, own in texts.items() for _ in own]
    return plan_texts(entry, pd.DataFrame({key: ids}), [*chain(*texts.values())])


def plan_negatives_by_id(dataset: str, name: str, texts: dict[str, str]) -> Plan:
    """The usual negatives of captions that have ids of their own."""
    entry = negatives_entry(dataset, name, "all_nouns")
    return _plan_lists(entry, _by_rule(entry, texts, "all_nouns"), "id")


def _plan_rated(source: ReadDataset) -> Iterator[Plan]:
    name, rated = source.spec.name, source.data.rated
    rows = pd.DataFrame(rated)[["id", "image_id"]].assign(rating=[fmean(r.marks) for r in rated])
    yield plan_texts(Entry(name, "rated"), rows, [one.text for one in rated])
    yield plan_negatives_by_id(name, "rated", {r.id: r.text for r in rated})


def _plan_templates(source: ReadDataset) -> Plan:
    """CIDEr and METEOR of each class's template caption against each true class's."""
    texts = source.class_texts()
    labels = [picture.label for picture in source.data.pictures if picture.role == "test"]
    couples = list(product(sorted(set(labels)), range(len(texts))))
    # Repeating every reference once for each class leaves CIDEr's word weights as they are.
    corpus = {f"{n}/{c}": [texts[t]] for n, t in enumerate(labels) for c in range(len(texts))}
    captions = {f"{labels.index(true)}/{chosen}": texts[chosen] for true, chosen in couples}
    return Plan(
        Entry(source.spec.name, "templates"),
        pd.DataFrame(couples, columns=["label", "chosen"]),
        measure=partial(_measure_captions, captions, [corpus]),
        measured_from=digest(corpus),
    )


def _references_by_role(data: Dataset) -> list[dict[str, list[str]]]:
    """The reference captions of the test images, then of the validation images."""
    references = defaultdict(list)
    for caption in data.captions:
        references[caption.image_id].append(caption.text)
    return [
        {picture.id: references[picture.id] for picture in data.pictures if picture.role == role}
        for role in EVALUATION_ROLES
    ]


def _measure_captions(
    captions: dict[str, str], corpora: list[dict[str, list[str]]]
) -> pd.DataFrame:
    return _measured(json.dumps([captions, corpora]))


@cache
def _measured(captions_and_corpora: str) -> pd.DataFrame:
    """Kept, because every encoder's table needs the same values."""
    from mapapsp_core.extract.models.caption_metrics import caption_similarity

    captions, corpora = json.loads(captions_and_corpora)
    return caption_similarity(captions, corpora).loc[list(captions)].reset_index(drop=True)


def _keyed(**columns: list[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    key_of = {text: digest(text) for texts in columns.values() for text in texts}
    keys = {name: [key_of[text] for text in texts] for name, texts in columns.items()}
    return keys, {key: text for text, key in key_of.items()}
