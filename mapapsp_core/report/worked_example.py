"""Views of the worked example."""

import numpy as np
from IPython.display import Markdown
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from mapapsp_core.data.images import open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.experiments.worked_example import Example
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.report.html import HtmlTable
from mapapsp_core.report.labels import as_text, method_label

_SHOWN = 5


def introduction(example: Example) -> str:
    """Which image this is."""
    name = as_text(example.class_names[example.true_class])
    return f"The image is {as_text(example.image_id)}, and its true class is **{name}**."


def top_classes(example: Example, values: np.ndarray, heading: str) -> HtmlTable:
    """The classes with the highest values, and the predicted and true class wherever they rank."""
    predicted = int((example.prompts @ example.image).argmax())
    marks = {predicted: " (predicted)", example.true_class: " (true)"}
    order = np.argsort(-values).tolist()
    rows = [
        [example.class_names[label] + marks.get(label, ""), f"{values[label]:#.3g}"]
        for rank, label in enumerate(order)
        if rank < 3 or label in marks
    ]
    return HtmlTable("The leading classes.", ["Class", heading], {"": rows})


def neighbours(example: Example, nearest: np.ndarray, weights: np.ndarray) -> HtmlTable:
    """The nearest memory entries, with their weights."""
    rows = [
        [example.memory_ids[row], example.class_names[example.memory_classes[row]], f"{weight:.3f}"]
        for row, weight in zip(nearest[: 2 * _SHOWN], weights, strict=False)
    ]
    caption = f"The nearest {len(rows)} of {len(example.memory_ids):,} memory images."
    return HtmlTable(caption, ["Image", "Class", "Weight"], {"": rows})


def photographs(example: Example, nearest: np.ndarray, work: Workspace) -> Figure | Markdown:
    """The image and its nearest neighbours, for a reader who has the data."""
    if work.settings.data is None:
        return Markdown(
            "The photographs are not ours to publish. Build with `--data DIR` to see them."
        )
    pictures = load_dataset(work.profile, example.dataset, work.settings.data).pictures
    by_id = {picture.id: picture for picture in pictures}
    figure, grid = plt.subplots(2, 3, figsize=(6.8, 5), layout="constrained")
    for axes in grid.flat:
        axes.set_axis_off()
    for rank, image_id in enumerate([example.image_id, *example.memory_ids[nearest[:_SHOWN]]]):
        role = f"Neighbour {rank}" if rank else "The image"
        name = example.class_names[by_id[image_id].label]
        grid.flat[rank].imshow(open_image(by_id[image_id].path))
        grid.flat[rank].set_title(f"{role}\n{name}", fontsize=10, parse_math=False)
    plt.close(figure)
    return figure


def ranks(example: Example) -> HtmlTable:
    """Where each score puts the image among the others."""
    rows = [[method_label(str(m)), f"{share:.0%}"] for m, share in example.share_below.items()]
    caption = "Where each score ranks this error. Lower is better."
    return HtmlTable(caption, ["Score", "Validation images ranked below it"], {"": rows})
