"""Work out which tables a data set needs, and what goes into each."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.data.records import EVALUATION_ROLES, Dataset
from mapapsp_core.features.cache import digest
from mapapsp_core.features.store import Entry, classes_entry, negatives_entry

# Long lists of texts that are never themselves judged. They tolerate lower precision.
BULK_KINDS = ("captions", "negatives")


@dataclass(frozen=True)
class Plan:
    """A table before its vectors exist."""

    entry: Entry
    rows: pd.DataFrame
    keys: dict[str, list[str]]  # for each vector column, the content key of each row
    inputs: dict[str, str] | dict[str, Path]  # content key to text or image file
    measure: Callable[[], pd.DataFrame] | None = None  # costly extra columns
    measured_from: str = ""  # a digest of what `measure` reads

    @property
    def fingerprint(self) -> str:
        """Changes whenever the finished table would."""
        return digest([self.rows.to_dict("list"), self.keys, self.measured_from])


def plan_tables(spec: DatasetSpec, data: Dataset, digests: dict[Path, str]) -> Iterator[Plan]:
    """All tables of one data set. `digests` holds the pixel digest of each readable image."""
    if any(picture.path in digests for picture in data.pictures):
        yield _plan_images(spec, data, digests)
    for prompt, template in spec.prompts.items():
        rows = pd.DataFrame({"name": data.class_names})
        texts = [template.format(name=name) for name in data.class_names]
        yield Plan(classes_entry(spec.name, prompt, template), rows, *_keyed(vector=texts))
    if data.pairs:
        rows = pd.DataFrame(data.pairs)
        keyed = _keyed(true=rows.pop("true").tolist(), false=rows.pop("false").tolist())
        yield Plan(Entry(spec.name, "pairs"), rows, *keyed)
    for predictor in spec.predictors:
        yield from _plan_predictions(spec, data, predictor)
    if captions := data.memory_captions():
        rows = pd.DataFrame(captions)
        keyed = _keyed(vector=rows.pop("text").tolist())
        yield Plan(Entry(spec.name, "captions"), rows, *keyed)


def _plan_images(spec: DatasetSpec, data: Dataset, digests: dict[Path, str]) -> Plan:
    pictures = [p for p in data.pictures if p.role != "text_only" and p.path in digests]
    keys = [digests[picture.path] for picture in pictures]
    rows = pd.DataFrame(pictures).drop(columns="path").rename(columns={"id": "image_id"})
    files = {digests[picture.path]: picture.path for picture in pictures}
    return Plan(Entry(spec.name, "images"), rows.assign(digest=keys), {"vector": keys}, files)


def _plan_predictions(spec: DatasetSpec, data: Dataset, predictor: str) -> Iterator[Plan]:
    from mapapsp_core.method.negatives import hard_negatives

    corpora = _references_by_role(data)
    written = data.predictions[predictor]
    captions = {id_: written[id_] for corpus in corpora for id_ in corpus if id_ in written}
    if not captions:
        raise ValueError(f"{predictor} has no caption for any evaluated image of {spec.title}")
    yield Plan(
        Entry(spec.name, "predictions", predictor),
        pd.DataFrame({"image_id": list(captions)}),
        *_keyed(vector=list(captions.values())),
        measure=partial(_measure_captions, captions, corpora),
        measured_from=digest(corpora),
    )
    for rule in spec.predictors[predictor].negatives:
        entry = negatives_entry(spec.name, predictor, rule)
        negatives = hard_negatives(list(captions.values()), rule=rule, **entry.settings)
        ids = [id_ for id_, texts in zip(captions, negatives, strict=True) for _ in texts]
        keyed = _keyed(vector=[text for texts in negatives for text in texts])
        yield Plan(entry, pd.DataFrame({"image_id": ids}), *keyed)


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
    from mapapsp_core.models.caption_metrics import caption_similarity

    return caption_similarity(captions, corpora).loc[list(captions)].reset_index(drop=True)


def _keyed(**columns: list[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    key_of = {text: digest(text) for texts in columns.values() for text in texts}
    keys = {name: [key_of[text] for text in texts] for name, texts in columns.items()}
    return keys, {key: text for text, key in key_of.items()}
