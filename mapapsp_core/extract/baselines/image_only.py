"""A control that never reads the claim."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from mapapsp_core.data.images import open_image
from mapapsp_core.extract.baselines.tools import Answer, Tools


def aesthetics(claims: Sequence[Answer], tools: Tools) -> list[float]:
    """A `rater`'s opinion of each image or, with no such model, the image's colourfulness."""
    images = [open_image(claim.image) for claim in claims]
    return tools["rater"].rate(images) if tools.models else [*map(colourfulness, images)]


def colourfulness(image: Image.Image) -> float:
    """Hasler and Süsstrunk (2003): the spread of the opponent colours, plus 0.3 of their mean."""
    red, green, blue = np.asarray(image, np.float64).reshape(-1, 3).T
    opponents = np.stack([red - green, (red + green) / 2 - blue])
    return float(np.hypot(*opponents.std(axis=1)) + 0.3 * np.hypot(*opponents.mean(axis=1)))
