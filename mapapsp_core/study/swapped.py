"""Matching items whose words give nothing away: two images must each pick their own caption."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mapapsp_core.method.equations import nearest_first
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import Entry
from mapapsp_core.store.manifests import SwappedSpec
from mapapsp_core.study.workspace import Workspace


def swapped_pairs(
    work: Workspace, spec: SwappedSpec, images: pd.DataFrame, vectors: Vectors
) -> tuple[pd.DataFrame, Vectors]:
    """Each sentence is true once and false once, so a couple's two items are one `group`.

    `images` has each one's `image_row` in `vectors`. Candidate 0 is the true caption.
    """
    captions = work.table(Entry(spec.of, "swappable"))
    rows = captions.rows.reset_index(names="row").merge(images)
    couples = nearest_couples(vectors[rows["image_row"]], spec.passed_over)
    texts = captions.vectors["vector"][rows.pop("row").to_numpy()]
    rows = rows.iloc[couples.ravel()]
    rows = rows.assign(id=rows["image_id"], label=0, group=np.arange(couples.size) // 2)
    return rows, np.stack([texts[couples.ravel()], texts[couples[:, ::-1].ravel()]], axis=1)


def nearest_couples(images: Vectors, passed_over: int = 0) -> NDArray[np.intp]:
    """(m, 2): the nearest two images, then the nearest two of the rest, and so on.

    No image is coupled with one of its `passed_over` nearest. Any left alone is absent.
    """
    similarities = images.astype(np.float64) @ images.T.astype(np.float64)
    np.fill_diagonal(similarities, -np.inf)
    np.put_along_axis(similarities, nearest_first(similarities, passed_over), -np.inf, axis=1)
    similarities, numbers = np.minimum(similarities, similarities.T), np.arange(len(images))
    couples = [np.zeros((0, 2), np.intp)]
    while np.isfinite(similarities).any():
        best = similarities.argmax(axis=1)
        is_mutual = (best[best] == numbers) & np.isfinite(similarities[numbers, best])
        couples.append(np.column_stack([numbers, best])[is_mutual & (numbers < best)])
        similarities[is_mutual], similarities[:, is_mutual] = -np.inf, -np.inf
    return np.concatenate(couples)
