"""Work out what the models other than the encoder must do: caption, rewrite, classify, judge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mapapsp_core.data.images import open_image
from mapapsp_core.data.records import Picture, shuffled
from mapapsp_core.extract.baselines import Answer, score_claims
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.extract.plans import Plan, ReadDataset
from mapapsp_core.extract.subsets import first_items, predicted_pictures
from mapapsp_core.files import digest
from mapapsp_core.method.few_shot import prototype_cosines
from mapapsp_core.method.rewriting import rewritten_negatives
from mapapsp_core.method.scores import cosines
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import (
    Entry,
    baseline_entry,
    labels_entry,
    prototypes_entry,
    rewritten_entry,
    written_entry,
)
from mapapsp_core.store.manifests import NEGATIVE_RULES, BaselineSpec, ModelSpec


@dataclass(frozen=True, kw_only=True)
class ModelPlan(Plan):
    """A table that holds no vectors. `compute` gives the outputs for a batch of inputs."""

    models: list[ModelSpec]
    compute: Callable[[Zoo, list[Any]], pd.DataFrame | Vectors]  # rows, or vectors for `finish`
    finish: Callable[[Vectors], pd.DataFrame] | None = None  # from all those vectors to the columns


def model_plan(
    source: ReadDataset,
    entry: Entry,
    rows: pd.DataFrame | list[str],
    inputs: Sequence[Picture | Answer | str],
    model: ModelSpec,
    run: Callable[[Any, list[Any]], pd.DataFrame | Vectors],
    **more: Any,
) -> ModelPlan:
    """`run` gets the loaded `model` and some `inputs`. `rows` may be only their images' ids."""
    rows = pd.DataFrame({"image_id": rows}) if isinstance(rows, list) else rows
    more |= {"models": [model], "compute": lambda zoo, some: run(zoo.get(model), some)}
    return ModelPlan(entry, rows, *keyed(source, inputs), **more)


def keyed(
    source: ReadDataset, inputs: Sequence[Picture | Answer | str]
) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """A plan's `keys` and `inputs`, for one output from each. A picture's input is its file."""

    def key(one: Picture | Answer | str) -> str:
        if isinstance(one, Picture):
            return source.digests[one.path]
        return digest(one if isinstance(one, str) else [source.digests[one.image], one.text])

    keys, given = [*map(key, inputs)], (i.path if isinstance(i, Picture) else i for i in inputs)
    return {"output": keys}, dict(zip(keys, given, strict=True))


def plan_predictors(source: ReadDataset) -> Iterator[ModelPlan]:
    """The captions and class labels of the predictors that are models."""
    for name, predictor in source.spec.predictors.items():
        if predictor.model:
            model = source.profile.model(predictor.model)
            plan = {"encoder": _plan_choices, "backbone": _plan_labels}.get(
                model.kind, _plan_captions
            )
            pictures = predicted_pictures(source.data, predictor)
            yield plan(source, name, model, [p for p in pictures if p.path in source.digests])


def plan_rewriting(source: ReadDataset) -> Iterator[ModelPlan]:
    """The negatives that language models write."""
    for name, predictor in source.spec.predictors.items():
        for writer in (rule for rule in predictor.negatives if rule not in NEGATIVE_RULES):
            captions, model = source.captions_of(name), source.profile.model(writer)
            entry = rewritten_entry(source.profile, source.spec.name, name, writer)
            yield model_plan(source, entry, [*captions], [*captions.values()], model, _rewrite)


def plan_baselines(source: ReadDataset) -> Iterator[ModelPlan]:
    """Each baseline's scores for one predictor's answers on the judged test items."""
    profile, name = source.profile, source.spec.name
    if name not in profile.judged:
        return
    paths = {p.id: p.path for p in source.pictures("test")}
    answers = _answers(source)
    items = first_items(answers[answers["image_id"].isin(paths)], profile.judged[name])
    claims = [*map(Answer, items["image_id"].map(paths), items["text"])]
    for baseline, spec in profile.baselines.items():
        models = {role: profile.model(model) for role, model in spec.models.items()}
        yield ModelPlan(
            baseline_entry(profile, name, baseline),
            items.drop(columns="text").reset_index(drop=True),
            *keyed(source, claims),
            models=list(models.values()),
            compute=partial(_judge, spec, models),
        )


def plan_prototypes(source: ReadDataset) -> Iterator[ModelPlan]:
    """TrustVLM's term, by each backbone that the data set lists."""
    models = (source.profile.model(p.model) for p in source.spec.predictors.values() if p.model)
    for model in {m.name: m for m in models if m.kind == "backbone"}.values():
        yield _plan_prototypes(source, model)


def nearest_mean(queries: np.ndarray, shots: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For (n, d) queries, the label whose shots have the nearest mean."""
    return np.asarray(prototype_cosines(queries, shots, labels).idxmax(axis=1))


def _plan_captions(
    source: ReadDataset, name: str, model: ModelSpec, pictures: list[Picture]
) -> ModelPlan:
    def caption(captioner: Any, paths: list[Path]) -> pd.DataFrame:
        return pd.DataFrame({"text": captioner.caption([*map(open_image, paths)])})

    entry = written_entry(source.profile, source.spec.name, name)
    return model_plan(source, entry, [p.id for p in pictures], pictures, model, caption)


def _plan_labels(
    source: ReadDataset, name: str, model: ModelSpec, pictures: list[Picture]
) -> ModelPlan:
    memory = shuffled(source.pictures("memory"))
    count, classes = source.spec.predictors[name].shots, range(len(source.data.class_names))
    shots = [p for label in classes for p in [m for m in memory if m.label == label][:count]]
    labels = [shot.label for shot in shots]

    def classify(vectors: Vectors) -> pd.DataFrame:
        known, queries = np.split(vectors, [len(shots)])
        return pd.DataFrame({"chosen": nearest_mean(queries, known, np.array(labels))})

    entry, ids = labels_entry(source.profile, source.spec.name, name), [p.id for p in pictures]
    how = {"finish": classify, "measured_from": digest(labels)}
    return model_plan(source, entry, ids, shots + pictures, model, _embed_images, **how)


def _plan_prototypes(source: ReadDataset, model: ModelSpec) -> ModelPlan:
    """Three classes for each test image, since rounding may change which the encoder puts first."""
    images = source.store.read(Entry(source.spec.name, "images"))
    classes = source.store.read(source.classes).vectors["vector"]
    shots, tested = (images.rows[images.rows["role"] == role] for role in ("memory", "test"))
    likeliest = np.argsort(-cosines(images.vectors["vector"][tested.index], classes))[:, :3]
    pictures = {picture.id: picture for picture in source.data.pictures}

    def compare(vectors: Vectors) -> pd.DataFrame:
        known, queries = np.split(vectors, [len(shots)])
        found = prototype_cosines(queries, known, shots["label"].to_numpy())
        every = found.reindex(columns=range(len(classes))).to_numpy(np.float32)
        return pd.DataFrame({"cosine": np.take_along_axis(every, likeliest, 1).ravel()})

    ids = np.repeat([*tested["image_id"]], likeliest.shape[1])
    rows = pd.DataFrame({"image_id": ids, "chosen": likeliest.ravel()})
    inputs = [pictures[id_] for id_ in (*shots["image_id"], *tested["image_id"])]
    entry, run = prototypes_entry(source.spec.name, model), partial(_embed_images, averaged=True)
    how = {"finish": compare, "measured_from": digest([*shots["label"]])}
    return model_plan(source, entry, rows, inputs, model, run, **how)


def _embed_images(backbone: Any, paths: list[Path], averaged: bool = False) -> Vectors:
    return np.asarray(backbone.embed([*map(open_image, paths)], averaged))


def _plan_choices(
    source: ReadDataset, name: str, model: ModelSpec, pictures: list[Picture]
) -> ModelPlan:
    """Another encoder picks each image's class, or each pair's sentence. A tie is an error."""
    ids = pd.Index([picture.id for picture in pictures], name="image_id")
    if pairs := [pair for pair in source.data.pairs if pair.image_id in ids]:
        rows = pd.DataFrame(pairs)[["id", "image_id"]]
        texts = [text for pair in pairs for text in (pair.true, pair.false)]
    else:
        rows, texts = ids.to_frame(index=False), source.class_texts()

    def embed(encoder: Any, inputs: list[Path | str]) -> Vectors:
        paths = [path for path in inputs if isinstance(path, Path)]
        words = [text for text in inputs if isinstance(text, str)]
        parts = [encoder.embed_images([*map(open_image, paths)])] if paths else []
        parts += [encoder.embed_texts(words)] if words else []  # texts come after all images
        return np.concatenate(parts)

    def choose(vectors: Vectors) -> pd.DataFrame:
        images, candidates = np.split(vectors, [len(pictures)])
        if not pairs:
            return pd.DataFrame({"chosen": cosines(images, candidates).argmax(axis=1)})
        own = images[ids.get_indexer(pd.Index(rows["image_id"]))]
        true, false = cosines(own, candidates.reshape(len(pairs), 2, -1)).T
        return pd.DataFrame({"chosen": (true <= false).astype(int)})

    entry = labels_entry(source.profile, source.spec.name, name)
    return model_plan(source, entry, rows, [*pictures, *texts], model, embed, finish=choose)


def _rewrite(writer: Any, captions: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rewritten_negatives(writer, captions)).add_prefix("negative_")


def _judge(
    spec: BaselineSpec, models: dict[str, ModelSpec], zoo: Zoo, claims: list[Answer]
) -> pd.DataFrame:
    return pd.DataFrame({"score": score_claims(spec.method, claims, zoo, models, spec.options)})


def _answers(source: ReadDataset) -> pd.DataFrame:
    """What the judged predictor says about each item: its text, and which candidate that is."""
    spec, read = source.spec, source.store.read
    if spec.task == "captioning":
        predictor = source.profile.judged_predictors.get(spec.name, next(iter(spec.predictors)))
        captions = source.captions_of(predictor)
        return pd.DataFrame({"image_id": list(captions), "chosen": 0, "text": [*captions.values()]})
    images = read(Entry(spec.name, "images"))
    if spec.task == "classification":
        classes = read(source.classes).vectors["vector"]
        chosen = cosines(images.vectors["vector"], classes).argmax(axis=1)
        texts = np.array(source.class_texts())[chosen]
        return images.rows[["image_id"]].assign(chosen=chosen, text=texts)
    pairs = read(Entry(spec.name, "pairs"))
    image_rows = pd.Index(images.rows["image_id"]).get_indexer(pd.Index(pairs.rows["image_id"]))
    candidates = np.stack([pairs.vectors["true"], pairs.vectors["false"]], axis=1)
    chosen = cosines(images.vectors["vector"][image_rows], candidates).argmax(axis=1)
    said = [p.false if c else p.true for p, c in zip(source.data.pairs, chosen, strict=True)]
    return pairs.rows[["id", "image_id"]].assign(chosen=chosen, text=said)
