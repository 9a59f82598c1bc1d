"""The names that a reader sees."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from mapapsp_core.method.naming import memory_label as memory_label
from mapapsp_core.store.manifests import NEGATIVE_RULES, Profile, load_profile

TASKS = {"captioning": "Captioning", "classification": "Classification", "matching": "Matching"}
_METHODS = {
    "papsp": "PAPSP",
    "contrastive": "Contrastive only",
    "proxy": "Proxy only",
    "ma_papsp": "MA-PAPSP",
    "oracle": "Oracle",
    "vqascore": "VQAScore",
    "seetrue": "SeeTRUE VQ²",
    "lvlm_judge": "LVLM as judge",
    "recoverr": "ReCoVERR",
    "geneval": "GenEval-style check",
    "aesthetics": "Aesthetics",
    "lyp": "Trained selector (LYP)",
    "margin": "Margin",
    "random": "Random",
    "fused": "Fused",
    "consensus": "Consensus",
    "grounded": "Grounded",
    "plain": "Better plain score",
}
_LOSSES = {
    "cider": "CIDEr",
    "meteor": "METEOR",
    "expert": "experts",
    "chair": "CHAIR",
    "people": "people",
}
_PAPER_DATASETS = {
    "coco": "MS-COCO",
    "flickr30k": "Flickr30k",
    "flowers": "Flowers",
    "pets": "Pets",
    "ucf101": "UCF-101",
    "sugarcrepe": "SugarCrepe",
    "winoground": "Winoground",
    "whatsup": "What'sUp",
    "vl_checklist": "VL-Checklist",
    "foil": "FOIL",
    "chexpert": "CheXpert",
    "mimic_cxr": "MIMIC-CXR",
    "all": "Timings",
}


class Markdown(str):
    """Text that a notebook shows as Markdown."""

    def _repr_markdown_(self) -> str:
        return str(self)


def with_controls_marked(frame: pd.DataFrame) -> pd.DataFrame:
    """Says so in the name of each control, which may know more than a score does."""
    controls = frame.loc[frame.reindex(columns=["control"])["control"].eq(True), "method"]
    names = {name: f"{name} (control)" for name in controls}
    return frame.replace({"method": names, "against": names}) if names else frame


def method_label(method: str, memory: str = "none", reach: str = "large") -> str:
    """For example, "MA-PAPSP, generic memory"."""
    name = _METHODS.get(method, method)
    return name if memory == "none" else f"{name}, {memory_label(memory, reach)}"


def column_label(profile: Profile, dataset: str, loss: str = "zero_one") -> str:
    """For example, "MS-COCO (CIDEr)"."""
    spec = profile.datasets.get(dataset) or profile.swapped.get(dataset)
    return _with_loss(spec.title, loss) if spec else paper_column_label(dataset, loss)


def case_lines(row: Any) -> list[str]:
    """A row's data set with its loss, and then any predictor, encoder or other `detail`."""
    return [*filter(None, [_with_loss(row["title"], row["loss"]), row["detail"]])]


def variant_label(profile: Profile, dataset: str, by: str, value: str) -> str:
    """The title of a predictor (`by` is `p_vlm`) or an encoder (`sp_vlm`), or else "by = value"."""
    if by not in ("p_vlm", "sp_vlm"):
        return f"{by} = {value.replace('_', ' ')}"
    spec = profile.dataset(dataset)
    named = profile.encoders.get(value) or spec.predictors.get(value) or spec.pools.get(value)
    return named.title if named else value


@cache
def encoder_title(name: str) -> str:
    """An encoder's title if it is one of the paper's, and else its name."""
    if name.endswith("_tuned"):
        return f"{encoder_title(name.removesuffix('_tuned'))}, tuned"
    spec = load_profile("paper").encoders.get(name)
    return spec.title if spec else name


def negatives_label(profile: Profile, kind: str) -> str:
    """For example, "All nouns" or "Flan-T5 base"."""
    is_rule = kind in NEGATIVE_RULES
    return kind.replace("_", " ").capitalize() if is_rule else profile.model(kind).title


def baseline_label(profile: Profile, name: str) -> str:
    """A baseline's method, with its models if the profile may use it in several ways."""
    spec = profile.baselines[name]
    models = [profile.model(model).title for model in spec.models.values() if spec.setting]
    return ", ".join([method_label(spec.method), *(models or spec.setting.values())])


def paper_column_label(dataset: str, loss: str) -> str:
    """The same, for a data set under the paper's name for it."""
    return _with_loss(_PAPER_DATASETS.get(dataset, dataset), loss)


def _with_loss(title: str, loss: str) -> str:
    return f"{title} ({_LOSSES[loss]})" if loss in _LOSSES else title


def minus(text: str) -> str:
    """Numbers with a true minus sign."""
    return re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", text)


def percent(value: float) -> str:
    """For example, "+12%"."""
    return f"{_signed(value)}%"


def span(low: float, high: float) -> str:
    """An interval of percentages."""
    return f"{_signed(low)} to {_signed(high)}"


def _signed(value: float) -> str:
    """A whole number, unless that would hide its sign."""
    if round(value, 1) == 0:
        return "0"
    return minus(f"{value:+.1f}" if abs(value) < 0.95 else f"{value:+.0f}")


def mark(low: float, high: float) -> str:
    """The sign that follows a gain whose interval excludes zero."""
    return " ▲" if low > 0 else " ▼" if high < 0 else ""


def rivals(frame: pd.DataFrame) -> str:
    """What a frame's gains are measured from."""
    names = [name for name in frame["against"].unique() if name]
    return str(names[0]) if len(names) == 1 else "its rival"


def area_name(frame: pd.DataFrame) -> str:
    """AURC or AUGRC."""
    return "AUGRC" if (frame["metric"] == "augrc").any() else "AURC"


def listing(some: Iterable[str]) -> str:
    """Names joined with commas and a final "and"."""
    names = list(some)
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def escape_markdown(text: str) -> str:
    """Put a name from a manifest on one line, and escape it so that Markdown shows it as it is."""
    line = re.sub(r"([\\`*_\[\]<>&$|#!~])", r"\\\1", " ".join(text.split()))
    # These open a directive, a list, a comment or a label, but only at the start of a line.
    return re.sub(r"^(\d+(?=[.)]( |$))|(?=[-+:%(=]))", r"\1\\", line)
