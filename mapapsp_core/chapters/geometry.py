"""Figures 2 and 3: the two faults that the paper finds in the PAPSP score."""

from contextlib import suppress

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from mapapsp_core.report import style
from mapapsp_core.store.folder import Entry, NotComputedError
from mapapsp_core.store.manifests import choose
from mapapsp_core.study.benchmarks import Benchmark
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import Row, to_frame
from mapapsp_core.study.workspace import Workspace

_SHUFFLES = 200
_IMAGES_SHOWN = 20


def classification_set(work: Workspace) -> str:
    """The set that `dataset` names; by default the last, which in the sample is UCF-101."""
    if not (names := {spec.name: spec.name for spec in reversed(work.of_task("classification"))}):
        raise NotComputedError("the profile has no classification data set")
    return choose(names, work.settings.dataset, "classification data set")


def reference_scores(work: Workspace) -> pd.DataFrame:
    """The PAPSP `score` of each human caption of each memory image."""
    frames = []
    for spec in work.of_task("captioning"):
        with suppress(NotComputedError):
            images, texts = (work.table(Entry(spec.name, kind)) for kind in ("images", "captions"))
            rows = texts.rows.reset_index(names="text").merge(images.rows.reset_index(names="row"))
            pairs = images.vectors["vector"][rows["row"]] * texts.vectors["vector"][rows["text"]]
            about = {"dataset": spec.name, "case": spec.title}
            frames.append(rows[["image_id"]].assign(**about, score=pairs.sum(axis=1)))
    return pd.concat(frames) if frames else pd.DataFrame(columns=["dataset", "case"])


def instability(references: pd.DataFrame, work: Workspace) -> pd.DataFrame:
    """Figure 2's rows: the score's spread among one image's captions, and among all of them."""
    rows: list[Row] = []
    for (dataset, case), own in references.groupby(["dataset", "case"], sort=False):
        row = {"method": "PAPSP", "kind": "papsp", "loss": "none", "sp_vlm": work.encoder.name}
        row |= {"dataset": str(dataset), "case": str(case)}
        row["note"] = work.profile.dataset(str(dataset)).stand_in or ""
        variances = own.groupby("image_id")["score"].var()
        rows += [
            {**row, "n": len(variances), "metric": metric, "detail": detail, "value": value}
            for metric, detail, value in [
                ("sd_within_image", "Within an image", np.sqrt(variances.mean())),
                ("sd_overall", "Over all images", own["score"].std()),
            ]
        ]
    return to_frame(rows)


def instability_figure(references: pd.DataFrame) -> Figure | None:
    """The scores of each image's captions, for images evenly spaced in order of their mean."""
    if not (panels := list(references.groupby("case", sort=False))):
        return None
    figure, grid = style.panels(len(panels), 2.2, columns=1, extra=0.2)
    for axes, (case, rows) in zip(grid, panels, strict=True):
        order = rows.groupby("image_id")["score"].mean().sort_values().index
        shown = order[len(order) // _IMAGES_SHOWN // 2 :: max(len(order) // _IMAGES_SHOWN, 1)]
        sns.stripplot(
            rows, x="image_id", y="score", order=shown, jitter=False, color=style.BLUE, ax=axes
        )
        axes.set(xticks=[], xlabel="Images, in order of their mean score", ylabel="PAPSP score")
        axes.set_title(str(case), weight="bold")
    return figure


def map_figure(one: Benchmark) -> Figure:
    """Images on their first two principal axes, coloured by their true class's cosine."""
    images = one.items.images
    centred = images - images.mean(axis=0)
    x, y = (centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T).T
    cosines = np.vecdot(images, one.items.candidates[one.rows["label"]])
    figure, (axes,) = style.panels(1, 4.2, columns=1, extra=0)
    sns.scatterplot(x=x, y=y, hue=cosines, palette="viridis", s=12, linewidth=0, ax=axes)
    sns.move_legend(axes, "center left", bbox_to_anchor=(1, 0.5), title="Cosine", frameon=False)
    axes.set(xticks=[], yticks=[], xlabel="First principal axis", ylabel="Second principal axis")
    axes.set_title(one.spec.title, weight="bold")
    return figure


def right_answers(result: Comparison, one: Benchmark) -> pd.DataFrame:
    """Each correct answer's percentile among the correct ones, by `label` and `group`."""
    values = pd.DataFrame(result.cases[0].values).set_index([one.rows["label"], one.rows["group"]])
    return 100 * values[one.losses() == 0].rank(pct=True)


def class_shares(result: Comparison, percentiles: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Figure 3's rows: the share of a score's variance that real and shuffled classes explain."""
    labels, groups = (percentiles.index.get_level_values(n).to_numpy() for n in ("label", "group"))
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    rng = np.random.default_rng(seed)
    rows = []
    for name, values in percentiles.items():
        shuffled = (rng.permutation(labels[firsts])[group_of] for _ in range(_SHUFFLES))
        by_chance = np.mean([variance_explained(values.to_numpy(), s) for s in shuffled])
        real = variance_explained(values.to_numpy(), labels)
        row = {**result.cases[0].rows[str(name)], "n": len(values), "error_rate": np.nan}
        for metric, detail, value in [
            ("class_share", "Real classes", real),
            ("class_share_by_chance", "Shuffled classes", by_chance),
        ]:
            rows.append(row | {"metric": metric, "detail": detail, "value": value})
    return to_frame(rows)


def variance_explained(values: np.ndarray, labels: np.ndarray) -> float:
    """Eta squared: the variance of the labels' means, over that of the values."""
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return float(means[labels].var() / values.var()) if values.var() else 0.0


def class_figure(percentiles: pd.DataFrame, table: pd.DataFrame) -> Figure:
    """A panel for each score, with its percentiles by class, in order of the classes' medians."""
    looks = style.looks(table)
    figure, grid = style.panels(len(looks), 2.2, extra=0)
    for axes, (name, look) in zip(grid, looks.items(), strict=True):
        medians = percentiles[name].groupby("label").median()
        x = percentiles.index.get_level_values("label").map(medians.rank(method="first"))
        y = percentiles[name].to_numpy()
        sns.scatterplot(x=x, y=y, color=look.colour, s=7, alpha=0.5, linewidth=0, ax=axes)
        sns.lineplot(x=x, y=y, estimator="median", errorbar=None, color=style.BLACK, ax=axes)
        axes.set(xticks=[], ylim=(-3, 103), xlabel="Classes, by median", ylabel="Percentile")
        axes.set_title(name, weight="bold", fontsize=10)
    return figure
