"""What a saved threshold knows a score by: ours by its settings, any other by its values."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from mapapsp_core.abstain.batches import EmbeddedTable
from mapapsp_core.method import consensus, fused, grounded
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.naming import Score, settings_of
from mapapsp_core.method.scores import AnyScore, Floats, checked_scores
from mapapsp_core.method.vectors import unit

_RECIPES = {
    "grounded": [grounded.RECIPE, grounded.CHECKING],
    "fused": fused.RECIPE,
    "consensus": consensus.RECIPE,
}
_RARER_SETTINGS = ("variant", "negatives", "count", "strength", "constants")
# Any change below refuses every threshold that was saved for a function.
_COLOURS = ("red", "green", "skyblue", "white")
_CAPTIONS = (
    *("a red square", "Green grass.", "a clear blue sky", "An empty white wall."),
    *("two dogs run after a ball", "A man rides a horse. It is raining."),
)
_PULL, _STRIDE = 0.2, 7919
_STEPS = 32  # to a standard deviation, or up to twice as many: far coarser than rounding errors


def by_settings(score: Score, task: str) -> list[Any]:
    """What the values of one of our scores depend on."""
    used = settings_of(score)
    usual = [used.get("k", False), used.get("temperature", False)]
    more = [used["search"]] if used.get("search") else []
    more += [[name, used[name]] for name in _RARER_SETTINGS if used.get(name) is not None]
    return [score.kind, task, *([_RECIPES[score.kind]] if score.kind in _RECIPES else usual), *more]


def fixed_rows(classes: Sequence[str]) -> list[dict[str, Any]]:
    """Plain images with answers that fit them or not, and for matching one or three others."""
    answers = sorted(classes)[: len(_CAPTIONS)] or _CAPTIONS
    return [
        {
            "image": Image.new("RGB", (64, 64), colour),
            "prediction": answer,
            "alternatives": [other for other in _CAPTIONS if other != answer][: 1 + number % 2 * 2],
        }
        for (number, colour), answer in product(enumerate(_COLOURS), answers)
    ]


def fixed_items(rows: EmbeddedTable, memory: Memory | None) -> list[tuple[Items, Items]]:
    """Each batch of the `fixed_rows`, and its first two items as a batch of their own."""
    starts = {batch.rows[0]: batch.items for batch in rows.batches(2)}
    return [(_near(memory, b.items), _near(memory, starts[b.rows[0]])) for b in rows.batches()]


def by_values(
    score: AnyScore, items: Items, start: Items, columns: list[str]
) -> list[float] | None:
    """What it gives for fixed `items`. None if that tells nothing, or depends on their batch."""
    try:
        values, alone = (_values(score, some, columns) for some in (items, start))
    except Exception:  # it may suit only the user's rows, which will show any real fault
        return None
    step = 2 ** np.floor(np.log2(values.std())) / _STEPS if np.ptp(values) else 0
    if np.abs(values[: len(alone)] - alone).max() >= step:
        return None
    return [float(step), *map(round, (values / step).tolist())]


def _near(memory: Memory | None, items: Items) -> Items:
    """Every other image is moved towards one of the memory's entries, so that those count."""
    if memory is None:
        return items
    numbers = np.arange(len(items))
    entries = memory.texts_at(numbers * _STRIDE % len(memory))
    if entries.shape != items.images.shape:  # which only a score that searches it must be told
        return items
    moved = items.images + _PULL * (numbers % 2)[:, None] * entries
    return replace(items, images=unit(moved, "the fixed images"))


def _values(score: AnyScore, items: Items, columns: list[str]) -> Floats:
    """Each of the user's columns holds numbers that its name fixes."""
    seeded = {name: np.random.RandomState(zlib.crc32(name.encode())) for name in columns}
    cells = pd.DataFrame({name: rng.uniform(size=len(items)) for name, rng in seeded.items()})
    return checked_scores("", score(replace(items, columns=cells)), len(items), "the fixed rows")
