"""Views of the score's instability, and of its spread between classes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mapapsp_core.data.manifests import Profile
from mapapsp_core.report import style
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import as_text, column_label, method_label

_IMAGES_SHOWN = 20


def instability_figure(references: pd.DataFrame, profile: Profile) -> Figure | None:
    """The scores of each image's captions, for images evenly spaced in order of their mean."""
    groups = list(references.groupby("dataset", sort=False))
    if not groups:
        return None
    figure, grid = style.panels(len(groups), 2.2, columns=1, extra=0.2)
    for axes, (dataset, rows) in zip(grid, groups, strict=True):
        order = rows.groupby("image_id")["score"].mean().sort_values().index
        shown = order[((np.arange(_IMAGES_SHOWN) + 0.5) * len(order) / _IMAGES_SHOWN).astype(int)]
        for place, image_id in enumerate(shown):
            scores = rows.loc[rows["image_id"] == image_id, "score"].sort_values()
            axes.plot([place] * len(scores), scores, "o-", color=style.BLUE, ms=3.5, linewidth=0.7)
        axes.set(xticks=[], xlabel="Images, in order of their mean score", ylabel="PAPSP score")
        axes.set_title(column_label(profile, str(dataset)), weight="bold")
    return figure


def instability(table: pd.DataFrame, profile: Profile) -> str:
    """A sentence for each data set of Figure 2's result file."""
    lines = []
    for dataset, rows in table.groupby("dataset", sort=False):
        within, overall = rows.set_index("metric")["value"][["sd_within_image", "sd_overall"]]
        lines.append(
            f"- **On {as_text(column_label(profile, str(dataset)))}, differences among one image's "
            f"captions account for {(within / overall) ** 2:.0%} of the score's variance.** Its "
            f"standard deviation is {within:.3f} within an image, and {overall:.3f} over the "
            f"captions of all {rows['n'].max():,} images."
        )
    return "\n".join(lines) or "The store holds no image together with its reference captions."


def map_figure(points: pd.DataFrame, title: str) -> Figure:
    """Images on their first two principal axes, coloured by their true class's score."""
    figure, (axes,) = style.panels(1, 4.2, columns=1, extra=0)
    dots = axes.scatter(points["x"], points["y"], c=points["score"], s=12, cmap="viridis", lw=0)
    figure.colorbar(dots, label="Cosine with the true class's prompt")
    axes.set(xticks=[], yticks=[], xlabel="First principal axis", ylabel="Second principal axis")
    axes.set_title(title, weight="bold")
    return figure


def class_spread_figure(answers: pd.DataFrame) -> Figure:
    """For each score, every right answer's percentile, by class in order of the class's median."""
    groups = list(answers.groupby(["method", "memory"], sort=False))
    figure, grid = style.panels(len(groups), 2.2, extra=0)
    for place, (axes, (names, rows)) in enumerate(zip(grid, groups, strict=True)):
        method, memory = map(str, names)
        medians = rows.groupby("label")["percentile"].median().sort_values()
        x = rows["label"].map({label: rank for rank, label in enumerate(medians.index)})
        colour = style.look(method, memory, place)["color"]
        axes.scatter(x, rows["percentile"], color=colour, s=7, alpha=0.5, lw=0)
        axes.plot(medians.to_numpy(), color=style.BLACK, linewidth=1)
        axes.set(xticks=[], ylim=(-3, 103), xlabel="Classes, by median", ylabel="Percentile")
        axes.set_title(method_label(method, memory), weight="bold", fontsize=10)
    return figure


def class_spread_table(table: pd.DataFrame) -> HtmlTable:
    """Figure 3's result file."""
    rows = [
        [method_label(str(method), str(memory)), *(f"{share:.0%}" for share in shares["value"])]
        for (method, memory), shares in table.groupby(["method", "memory"], sort=False)
    ]
    caption = "The share of the percentile's variance that lies between classes."
    return HtmlTable(caption, ["Score", "Real classes", "Shuffled classes"], {"": rows})


def class_spread(table: pd.DataFrame) -> str:
    """Which scores vary less between classes than PAPSP does."""
    shares = table[table["metric"] == "class_share"].set_index(["method", "memory"])["value"]
    others, papsp = shares.drop(("papsp", "none")), shares["papsp", "none"]
    return (
        f"**The class explains {papsp:.0%} of the variance of PAPSP's percentiles.** That share is "
        f"lower for {(others < papsp).sum()} of the {len(others)} other scores, which range from "
        f"{others.min():.0%} to {others.max():.0%}."
    )
