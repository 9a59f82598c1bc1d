"""Look for each claim in its image with SigLIP 2: its cosine, and that of its rivals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from mapapsp_core.data.images import ImageSource
from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.extract.reading import Claim
from mapapsp_core.method.grounded import CHECKING, COLOURS, CORNERS, COUNTS
from mapapsp_core.method.scores import USUAL_TEMPERATURE
from mapapsp_core.method.vectors import Vectors, spans
from mapapsp_core.store.manifests import EncoderSpec

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

# What a thing is set against. A window that is like any text at all then counts for less.
_ANYTHING = ["a photo of a thing.", "a photo of an object.", "a photo."]
_IMAGES_AT_ONCE = 256


def claim_cosines(
    like: Embedder,
    spec: EncoderSpec,
    claims: Sequence[Claim],
    images: Sequence[ImageSource],
    image_of: Sequence[int],
    windows: Path | None = None,
) -> pd.DataFrame:
    """A row for each claim: its `cosine`, its `rival`, and the `window` that most shows its thing.

    Args:
        like: Gives the device, the precision and the cache.
        spec: The checker.
        claims: To look for.
        images: Those that can be read.
        image_of: The number of each claim's image.
        windows: Another cache for the images' vectors, which take 77 KB each.
    """
    found = np.zeros((len(claims), 3))
    load = partial(_load, spec, like.device)
    reader = replace(like, spec=spec, load=load, weights=f"windows {CHECKING}")
    viewer = replace(reader, cache=windows or like.cache, bits=16)
    each = [*pd.Series(range(len(claims))).groupby(np.array(image_of)).indices.items()]
    for some in (each[span] for span in spans(len(each), _IMAGES_AT_ONCE)):
        prompts = {p: None for _, rows in some for row in rows for p in _prompts(claims[row])}
        vectors = dict(zip(prompts, reader.texts([*prompts]).vectors["vector"], strict=True))
        views = _views(viewer, [images[number] for number, _ in some])
        for own, (_, rows) in zip(views, some, strict=True):
            for row in rows:
                texts = np.stack([vectors[prompt] for prompt in _prompts(claims[row])])
                found[row] = _contrast(claims[row], own @ texts.T)
    return pd.DataFrame(found, columns=["cosine", "rival", "window"]).astype({"window": int})


def _prompts(claim: Claim) -> list[str]:
    """Its thing, anything at all, and then each of the colours or counts."""
    if claim.kind == "count":
        rivals = [f"one {claim.thing}", *(f"{count} {claim.written}" for count in COUNTS[1:])]
    else:
        rivals = [f"a {colour} {claim.thing}" for colour in COLOURS if claim.kind == "colour"]
    return [f"a photo of a {claim.thing}.", *_ANYTHING, *(f"a photo of {one}." for one in rivals)]


def _contrast(claim: Claim, cosines: Vectors) -> tuple[float, float, int]:
    """From the (views, prompts) cosines. The first view is the whole image."""
    thing, anything, values = np.split(cosines, [1, 1 + len(_ANYTHING)], axis=1)
    view = 1 + int((thing[1:, 0] - anything[1:].mean(axis=1)).argmax())
    if not values.size:
        return thing[view, 0], anything[view].mean(), view - 1
    each = values[[0, view]].mean(axis=0)
    own = (COUNTS if claim.kind == "count" else COLOURS).index(claim.value)
    # The softmax of Eq. 8: the one cosine that all rivals would need, to weigh as they do.
    rivals = np.delete(each, own) / USUAL_TEMPERATURE
    return each[own], USUAL_TEMPERATURE * logsumexp(rivals, b=1 / len(rivals)), view - 1


def _views(viewer: Embedder, images: list[ImageSource]) -> Vectors:
    """(n, views, d). The cache holds an image's views as one long vector."""
    table, unreadable = viewer.images(images)
    if unreadable or table is None:
        raise OSError(f"an image can no longer be read: {min(unreadable.values())}")
    views = table.vectors["vector"].reshape(len(images), 1 + len(CORNERS), -1)
    return np.asarray(views / np.linalg.norm(views, axis=2, keepdims=True))


def _load(spec: EncoderSpec, device: str, int8: bool) -> "Encoder":
    from mapapsp_core.extract.models.encoders import load_window_encoder

    return load_window_encoder(spec, device)
