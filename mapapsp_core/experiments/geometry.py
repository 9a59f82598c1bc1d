"""Figures 2 and 3: the two faults that the paper finds in the PAPSP score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec, choose
from mapapsp_core.experiments.benchmarks import load_benchmark
from mapapsp_core.experiments.results import Cell, format_setting, status_of, to_frame
from mapapsp_core.experiments.trials import PAPSP, Scored, Trial, run_trial, usual_arms
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry, NotComputedError

_SHUFFLES = 200


def reference_scores(work: Workspace) -> pd.DataFrame:
    """The PAPSP score of each human caption of each memory image: dataset, image_id and score."""
    frames = []
    for spec in work.of_task("captioning"):
        try:
            images, captions = (work.table(Entry(spec.name, k)) for k in ("images", "captions"))
        except NotComputedError:
            continue
        rows = captions.rows.reset_index(names="text").merge(images.rows.reset_index(names="image"))
        pairs = images.vectors["vector"][rows["image"]] * captions.vectors["vector"][rows["text"]]
        frames.append(rows[["image_id"]].assign(dataset=spec.name, score=pairs.sum(axis=1)))
    return pd.concat(frames) if frames else pd.DataFrame(columns=["dataset", "image_id", "score"])


def figure_2(work: Workspace, references: pd.DataFrame) -> pd.DataFrame:
    """How much the score varies among one image's captions, and among all true pairs."""
    cells = []
    for dataset, rows in references.groupby("dataset", sort=False):
        within = np.sqrt(rows.groupby("image_id")["score"].var().mean())
        notes = [*filter(None, [work.profile.dataset(str(dataset)).stand_in])]
        cell = Cell(
            table="figure_2",
            dataset=str(dataset),
            loss="none",
            method="papsp",
            sp_vlm=work.encoder.name,
            n=rows["image_id"].nunique(),
            status=status_of(notes),
            note="; ".join(notes),
        )
        spreads = {"sd_within_image": within, "sd_overall": rows["score"].std()}
        cells += [replace(cell, metric=name, value=value) for name, value in spreads.items()]
    return to_frame(cells)


def classification_set(work: Workspace) -> DatasetSpec:
    """The set that `dataset` names; by default the last, which in the sample is UCF-101."""
    specs = {spec.name: spec for spec in reversed(work.of_task("classification"))}
    if not specs:
        raise NotComputedError("the profile has no classification data set")
    return choose(specs, work.settings.dataset, "classification data set")


def embedding_map(work: Workspace, spec: DatasetSpec) -> pd.DataFrame:
    """Each image on the first two principal axes, with its cosine to its true class's prompt."""
    benchmark = load_benchmark(work, spec.name, work.settings.part)
    images, prompts = benchmark.predictions.images, benchmark.predictions.candidates
    centred = images - images.mean(axis=0)
    x, y = (centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T).T
    return pd.DataFrame(
        {"x": x, "y": y, "score": (images * prompts[benchmark.items["label"]]).sum(1)}
    )


def score_classes(work: Workspace, spec: DatasetSpec) -> Scored:
    """All four scores on one classification set."""
    scored = run_trial(work, Trial(spec, usual_arms(work.settings, ("proxy", "ma_papsp"))))
    if not scored.draws:
        raise NotComputedError(scored.notes[PAPSP][0])
    return scored


def right_answers(scored: Scored) -> pd.DataFrame:
    """For each method, every correct prediction's percentile among the correct ones."""
    (draw,) = scored.draws
    items = draw.benchmark.items
    right = items.loc[items["zero_one"] == 0, ["label", "group"]]
    return pd.concat(
        right.assign(
            method=arm.method,
            memory=arm.memory,
            percentile=100 * pd.Series(scores)[right.index].rank(pct=True),
        )
        for arm, scores in draw.scores.items()
    )


def figure_3(work: Workspace, scored: Scored) -> pd.DataFrame:
    """The share of each score's variance that the class explains, and that shuffled classes do."""
    answers, rng = right_answers(scored), np.random.default_rng(work.settings.seed)
    cells = []
    for arm in scored.draws[0].scores:
        rows = answers[(answers["method"] == arm.method) & (answers["memory"] == arm.memory)]
        values, labels = rows["percentile"].to_numpy(), rows["label"].to_numpy()
        _, firsts, group_of = np.unique(rows["group"], return_index=True, return_inverse=True)
        shuffled = (rng.permutation(labels[firsts])[group_of] for _ in range(_SHUFFLES))
        shares = {
            "class_share": variance_explained(values, labels),
            "class_share_by_chance": np.mean([variance_explained(values, s) for s in shuffled]),
        }
        cell = Cell(
            table="figure_3",
            dataset=scored.trial.spec.name,
            loss="zero_one",
            method=arm.method,
            sp_vlm=work.encoder.name,
            p_vlm=scored.draws[0].benchmark.predictor,
            memory=arm.memory,
            setting=format_setting(scored.settings[arm]),
            n=len(rows),
            status=status_of(scored.notes[arm]),
            note="; ".join(scored.notes[arm]),
        )
        cells += [replace(cell, metric=name, value=float(share)) for name, share in shares.items()]
    return to_frame(cells)


def variance_explained(values: np.ndarray, labels: np.ndarray) -> float:
    """Eta squared: the variance of the labels' means, over that of the values."""
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return float(means[labels].var() / values.var()) if values.var() else 0.0
