"""The scores that ship with the package. Any other function of `Items` is a score too."""

from collections.abc import Iterable

from mapapsp_core.method.consensus import Consensus
from mapapsp_core.method.fused import Fused
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.method.naming import Part, Score, label
from mapapsp_core.method.scores import Contrastive, MaPapsp, Margin, Papsp, Proxy

__all__ = [
    "Consensus",
    "Contrastive",
    "Fused",
    "Grounded",
    "MaPapsp",
    "Margin",
    "Papsp",
    "Part",
    "Proxy",
    "Score",
    "label",
    "labelled",
]


def labelled(scores: Iterable[Score]) -> dict[str, Score]:
    """Each score under its own label, such as "MA-PAPSP, generic memory, K = 5"."""
    return {label(score): score for score in scores}
