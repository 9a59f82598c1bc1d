"""The names and colours that a reader sees."""

import re
from collections.abc import Sequence

from mapapsp_core.data.manifests import Profile

TASKS = {"captioning": "Captioning", "classification": "Classification", "matching": "Matching"}
_METHODS = {
    "papsp": "PAPSP",
    "contrastive": "Contrastive only",
    "proxy": "Proxy only",
    "ma_papsp": "MA-PAPSP",
    "oracle": "Oracle",
    "vqascore": "VQAScore",
    "seetrue": "SeeTRUE",
}
_MEMORIES = {"out_of_domain": "generic", "in_domain": "in-domain"}
_LOSSES = {"cider": "CIDEr", "meteor": "METEOR"}
_PAPER_ONLY = {"winoground": "Winoground"}

# Okabe and Ito's colours, which stay distinct with colour blindness.
BLACK, GREY, GREEN = "#000000", "#999999", "#009E73"
MEMORY_COLOURS = ("#D55E00", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9")


def memory_label(memory: str) -> str:
    """For example, "generic memory"."""
    return f"{_MEMORIES.get(memory, memory)} memory"


def method_label(method: str, memory: str = "none") -> str:
    """For example, "MA-PAPSP, generic memory"."""
    name = _METHODS.get(method, method)
    return name if memory == "none" else f"{name}, {memory_label(memory)}"


def column_label(profile: Profile, dataset: str, loss: str = "zero_one") -> str:
    """For example, "MS-COCO (CIDEr)"."""
    spec = profile.datasets.get(dataset)
    title = spec.title if spec else _PAPER_ONLY.get(dataset, dataset)
    return f"{title} ({_LOSSES[loss]})" if loss in _LOSSES else title


def listing(names: Sequence[str]) -> str:
    """Names joined with commas and a final "and"."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def as_text(text: str) -> str:
    """Escape a name from a manifest, so that Markdown shows it as it is."""
    return re.sub(r"([\\`*_\[\]<>&$|#!~])", r"\\\1", text)
