"""The look that all figures share. Each is narrow enough to read on a phone."""

from collections.abc import Iterable
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH, _TALLEST = 6.8, 7.6  # inches
COLUMN = 4.4  # set in a paper's column of 3.25 inches, its smallest text has 7 points
_THEME = {
    "figure.dpi": 150,
    "font.family": "DejaVu Sans",  # Matplotlib's own, so that labels fit on every system
    "font.size": 11.4,
    "axes.titlesize": 11.4,
    "axes.labelsize": 11.4,
    "axes.linewidth": 1.25,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "grid.color": "#e8e8e8",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "pdf.fonttype": 42,  # TrueType, which publishers ask for
    "ps.fonttype": 42,
    "text.parse_math": False,  # names from manifests are never read as formulas
    **dict.fromkeys(["legend.fontsize", "xtick.labelsize", "ytick.labelsize"], 10.45),
}

# Okabe and Ito's colours, which stay distinct with colour blindness.
BLACK, GREY, GREEN = "#000000", "#999999", "#009E73"
ORANGE, BLUE, PINK, YELLOW, SKY = "#D55E00", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9"


class Look(NamedTuple):
    """How one score is drawn."""

    colour: str
    dashes: tuple[float, ...]
    marker: str


_BY_KIND = {
    "papsp": Look(BLACK, (), "D"),
    "contrastive": Look(GREEN, (), "^"),
    "fused": Look(PINK, (), "h"),
    "oracle": Look(GREY, (1, 1.5), "X"),
}
_BY_MEMORY = {
    "out_of_domain": Look(ORANGE, (4, 1.5), "o"),
    "in_domain": Look(BLUE, (6, 1.5, 1.5, 1.5), "s"),
}
# Paul Tol's muted colours follow the rest of Okabe and Ito's.
_SPARE_COLOURS = (YELLOW, SKY, "#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#664422")
_SPARE_DASHES = ((2, 2), (8, 2), (3, 1, 1, 1, 1, 1), (1, 1), (5, 3), (8, 2, 2, 2), (2, 4))
_SPARES = map(Look, cycle(_SPARE_COLOURS), cycle(_SPARE_DASHES), cycle("v<>Pp*d8H"))
_GIVEN: dict[str, Look] = {}  # by name: the look that each score had when it was first drawn


def looks(rows: pd.DataFrame) -> dict[str, Look]:
    """A look for each `method`, which it keeps in later figures unless another there has it."""
    scores = rows.drop_duplicates("method").set_index("method")
    found: dict[str, Look] = {}
    for name in sorted(scores.index, key=lambda name: name not in _GIVEN):
        kind, memory = scores.loc[name, ["kind", "memory"]]
        usual = _BY_MEMORY.get(memory) if kind == "ma_papsp" else _BY_KIND.get(kind)
        choices = chain([_GIVEN.get(name), usual], islice(_SPARES, len(_SPARE_COLOURS)))
        taken = {look.colour for look in found.values()}
        free = (look for look in choices if look and look.colour not in taken)
        found[name] = next(free, None) or next(_SPARES)
        _GIVEN.setdefault(name, found[name])
    return {name: found[name] for name in scores.index}


def panels(
    count: int, height: float, columns: int = 2, extra: float = 0.7, width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `height` inches high if a screen has room for that.

    It shows only when it is returned.
    """
    sns.set_theme(style="whitegrid", rc=_THEME)
    rows = -(-count // columns)
    size = width, min(height * rows + extra, _TALLEST)
    plt.close(figure := plt.figure(figsize=size, layout="constrained"))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def add_legend(figure: Figure, axes: Iterable[Axes], columns: int = 2) -> None:
    """One legend above the figure, for the labelled lines of all panels."""
    handles = {
        label: handle
        for one in axes
        for handle, label in zip(*one.get_legend_handles_labels(), strict=True)
    }
    for legend in filter(None, (one.get_legend() for one in figure.axes)):
        legend.remove()
    if handles:
        figure.legend(
            handles.values(),
            handles,
            loc="outside upper center",
            ncols=1 if max(map(len, handles)) > 6 * figure.get_figwidth() else columns,
            frameon=False,
            columnspacing=1,
            handletextpad=0.4,
        )


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label rows from the top down, with a faint line between them."""
    axes.set_yticks(range(len(names)), names, fontsize=9.5)
    axes.set_yticks(np.arange(len(names) + 1) - 0.5, minor=True)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(visible=False, axis="y")
    axes.grid(visible=True, axis="y", which="minor")
