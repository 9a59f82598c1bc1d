"""One image of a classification set, followed through every step of the method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mapapsp_core.data.images import open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.report import style, tables
from mapapsp_core.report.labels import Markdown
from mapapsp_core.store.folder import Entry, NotComputedError
from mapapsp_core.study.workspace import Workspace


def first_classification_set(work: Workspace) -> str:
    """The first one that the store holds."""
    for spec in work.of_task("classification"):
        if work.store.path(Entry(spec.name, "images")).exists():
            return spec.name
    raise NotComputedError("the worked example needs the features of a classification data set")


def top_classes(
    values: np.ndarray, names: np.ndarray, predicted: int, true: int, heading: str
) -> Markdown:
    """The three classes with the highest values, and the predicted and true class at any rank."""
    marks = {predicted: " (predicted)", true: " (true)"}
    ranked = np.argsort(-values).tolist()
    shown = [label for rank, label in enumerate(ranked) if rank < 3 or label in marks]
    titles = [names[label] + marks.get(label, "") for label in shown]
    table = pd.DataFrame({"Class": titles, heading: [f"{value:#.3g}" for value in values[shown]]})
    return tables.of_frame(table)


def photographs(work: Workspace, dataset: str, image_ids: Sequence[str]) -> Figure | Markdown:
    """The image and its five nearest neighbours, for a reader who has the data."""
    if (folder := work.settings.data) is None:
        return Markdown("The photographs are not ours to publish. `--data DIR` shows them.")
    data = load_dataset(work.profile, dataset, folder)
    by_id = {picture.id: picture for picture in data.pictures}
    pictures = [by_id[image_id] for image_id in image_ids[:6]]
    figure, grid = style.panels(len(pictures), 2.4, columns=3, extra=0)
    for rank, (axes, picture) in enumerate(zip(grid, pictures, strict=True)):
        role = f"Neighbour {rank}" if rank else "The image"
        axes.imshow(open_image(picture.path))
        axes.set_title(f"{role}\n{data.class_names[picture.label]}", fontsize=10)
        axes.set_axis_off()
    return figure
