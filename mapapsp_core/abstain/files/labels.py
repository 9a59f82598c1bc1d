"""When a predicted label is wrong."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.abstain.files.table import check_spellings, label_key

_UNLABELLED = "-1"  # in many published test sets


def label_losses(predictions: list[str], labels: list[str]) -> NDArray[np.float64]:
    """1 where a prediction is not its label, and NaN where there is no label."""
    check_spellings(labels, "labels")
    key = cache(label_key)
    said = {*map(key, predictions)}
    missing = {"", _UNLABELLED} - (said - {""})
    known = {*map(key, labels)} - missing
    if len(known) > 1 and known.isdisjoint(said):
        raise ValueError(
            f"no label is ever predicted: the labels are like {min(known)[:60]!r}, and the "
            f"predictions like {max(said)[:60]!r}. Give both as names, or both as numbers"
        )
    pairs = zip(map(key, predictions), map(key, labels), strict=True)
    return np.array([np.nan if true in missing else own != true for own, true in pairs], float)
