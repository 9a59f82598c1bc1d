"""Which items a slow model is run on. A smaller choice is always part of a larger one."""

import pandas as pd

from mapapsp_core.data.records import EVALUATION_ROLES, Dataset, Picture, shuffled
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import PredictorSpec


def predicted_pictures(data: Dataset, predictor: PredictorSpec) -> list[Picture]:
    """The images that a predictor answers: all evaluated ones, or its number of test images."""
    if predictor.images:
        return shuffled([p for p in data.pictures if p.role == "test"])[: predictor.images]
    return [p for role in EVALUATION_ROLES for p in data.pictures if p.role == role]


def first_items(items: pd.DataFrame, count: int | None) -> pd.DataFrame:
    """`count` items, spread over as many images as possible and grouped by image."""
    keys = items.assign(image=items["image_id"].map(digest))
    if "id" in items:
        keys = keys.iloc[keys["id"].map(digest).argsort()]
    keys["turn"] = keys.groupby("image").cumcount()
    chosen = keys.sort_values(["turn", "image"]).iloc[:count]
    return items.loc[chosen.sort_values(["image", "turn"]).index]
