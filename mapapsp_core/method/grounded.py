"""Our own score for false captions: does each claim of a caption beat its rivals in the image?

It is the paper's contrast, applied to one claim at a time. "A cup" is set against "a thing" in the
window of the image where it leads most, and "a green cup" against the cups of other colours. The
score falls with the log of how many claims are expected to be false, and rises with the cosine of
the sentence that fits least, which covers all other words.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from mapapsp_core.method.constants import Constants, Tunable
from mapapsp_core.method.explaining import of_candidates
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import USUAL_TEMPERATURE, Floats, cosines

# Raise one with any change to it, so that thresholds are refused. The second makes tables stale.
RECIPE = 2  # the score below and its constants
CHECKING = 1  # how claims are read and looked for, and `nouns.txt`

COLOURS = (
    *("red", "orange", "yellow", "green", "blue", "purple"),
    *("pink", "brown", "black", "white", "gray"),
)
COUNTS = ("one", "two", "three", "four", "five", "six")
# A window is 4 x 4 of the image's 14 x 14 patches. These are the first row and column of each.
PATCHES, WINDOW = 14, 4
CORNERS = [(row, column) for row in (0, 2, 3, 5, 7, 8, 10) for column in (0, 2, 3, 5, 7, 8, 10)]


@dataclass(frozen=True)
class Grounded(Tunable):
    """Checks each sentence of a caption, and each thing, denial, colour and count that it claims.

    Its constants are `prior`, the log-odds that a claim is true before a look at the image;
    `even_lead`, the lead over "a thing" that says nothing either way; `slope`, what a further
    lead adds to the log-odds; `unchecked`, the false claims to expect beside those that are
    checked; and `sentence_weight`, of the least sentence's cosine.
    """

    kind = "grounded"
    title = "Grounded"

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        """Also each `sentence`, scored as a caption of its own, and each `claim`'s `chance`."""
        claims, sentences = items.claims(), items.by_sentence()
        constants = self.constants_for("captioning")
        claims = claims.assign(chance=expit(log_odds(claims, constants)))
        once = claims.drop_duplicates(["item", "kind", "thing", "value"])
        fits = cosines(items.images[sentences.item], sentences.vectors[:, None])[:, 0]
        least, weight = least_of_each(fits, sentences.item), constants["sentence_weight"]
        total = claims_term(once["item"], once["chance"], len(items), constants)
        own = weight * fits + claims_term(
            claims["sentence"], claims["chance"], len(fits), constants
        )
        parts = {"cosine": least[:, None], "claims_term": total[:, None]}
        by_claim = once[["item", "kind", "written", "window", "chance"]].assign(
            role="claim", text=worded(once)
        )
        frames = [
            of_candidates(items, weight * least + total, least[:, None], in_full, **parts),
            pd.DataFrame(
                {"item": sentences.item, "role": "sentence", "score": own, "cosine": fits}
            ),
            by_claim.sort_values(["item", "chance"]),
        ]
        return pd.concat(frames)


def log_odds(claims: pd.DataFrame, constants: Constants) -> Floats:
    """That each claim is true, by the lead of its `cosine` over its `rival`."""
    lead, kind = (claims["cosine"] - claims["rival"]).to_numpy(np.float64), claims["kind"]
    is_there = constants["slope"] * (lead - constants["even_lead"])
    by_kind = [kind == "thing", kind == "denial"], [is_there, -is_there]
    return np.asarray(constants["prior"] + np.select(*by_kind, lead / USUAL_TEMPERATURE))


def claims_term(of: ArrayLike, chances: ArrayLike, count: int, constants: Constants) -> Floats:
    """For `count` texts: minus the log of the number of false claims to expect in each."""
    expected = np.bincount(np.asarray(of), 1 - np.asarray(chances), count)
    return np.asarray(-np.log(expected + constants["unchecked"]))


def worded(claims: pd.DataFrame) -> list[str]:
    """Such as "cup", "no cat", "green cup" and "four cups"."""
    words = zip(claims["value"], claims["written"], strict=True)
    return [f"{value} {name}".strip() for value, name in words]


def window_box(window: int) -> list[float]:
    """Its left, top, right and bottom, as shares of the image's width and height."""
    top, left = CORNERS[window]
    return [round(edge / PATCHES, 2) for edge in (left, top, left + WINDOW, top + WINDOW)]


def least_of_each(values: Floats, item: NDArray[np.intp]) -> Floats:
    """The least value of each item, in order."""
    return np.asarray(pd.Series(values).groupby(item).min())
