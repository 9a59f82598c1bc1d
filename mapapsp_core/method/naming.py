"""Name a memory, and describe any score: its settings, its result columns and its label."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from mapapsp_core.method.equations import Floats
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory

T = TypeVar("T")
About = dict[str, Any]  # columns of a result row. `note` is a tuple of stand-ins.

LARGE = "large_"  # before a memory's name: the large one, of which we hold each image's neighbours
_MEMORY_TITLES = {"out_of_domain": "generic", "in_domain": "in-domain", "mixed": "mixed"}
_SETTING_LABELS = {
    "k": "K = {}",
    "temperature": "T = {:g}",
    "variant": "{}",
    "search": "by {}",
    "strength": "strength {:g}",
    "negatives": "{}",
    "count": "{} negatives",
}


@dataclass(frozen=True)
class Part:
    """Some entries of a benchmark's small, complete memory.

    Attributes:
        name: The memory's.
        share: Of its entries, drawn at random.
        with_images: Keep only the entries that have an image, if any has.
        shots: Keep so many labelled images of each class, drawn at random. With several numbers,
            each class gets one of them.
    """

    name: str
    share: float | None = None
    with_images: bool = False
    shots: int | tuple[int, ...] | None = None


MemoryChoice = str | Path | Part | Memory


@dataclass(frozen=True)
class Score:
    """A score that ships with us. It defines its call, or `explain`, or both.

    A setting left at None takes its comparison's value.
    """

    kind: ClassVar[str]  # its name in result files and on the command line
    title: ClassVar[str]

    def __call__(self, items: Items) -> Floats:
        """A confidence for each item, (n,)."""
        found = self.explain(items)
        return np.asarray(found.loc[found["role"] == "answer", "score"], np.float64)

    def explain(self, items: Items, in_full: bool = False) -> pd.DataFrame:
        """A row for each answer with its `score`, and for what lies behind it, by `role`."""
        raise NotImplementedError(f"{type(self).__name__} does not explain its scores")


def memory_name(memory: MemoryChoice) -> str:
    """What result files call a memory, whatever its `reach`. A folder goes by its last name."""
    if isinstance(memory, Memory):
        return "own"
    return Path(memory.name if isinstance(memory, Part) else memory).name.removeprefix(LARGE)


def is_large(memory: MemoryChoice) -> bool:
    """Whether this is the name of a large memory."""
    return isinstance(memory, str) and memory.startswith(LARGE)


def memory_label(name: str, reach: str = "large") -> str:
    """For example, "generic memory", or "small generic memory" if its `reach` is `small`."""
    is_small = reach == "small" and name in _MEMORY_TITLES
    return f"{'small ' * is_small}{_MEMORY_TITLES.get(name, name)} memory"


def settings_of(score: Any) -> dict[str, Any]:
    """A score's fields, by name. A function has none."""
    own = fields(score) if isinstance(score, Score) else ()
    return {field.name: getattr(score, field.name) for field in own}


def with_defaults(score: T, **defaults: Any) -> T:
    """The same score, with these values for the settings that it left open."""
    left_open = {name for name, value in settings_of(score).items() if value is None}
    filled = {name: value for name, value in defaults.items() if name in left_open}
    return replace(score, **filled) if filled else score  # type: ignore[type-var]


def described(score: Any) -> About:
    """Any score's kind, memory and settings, as columns of a result file."""
    given = {"K" if name == "k" else name: value for name, value in settings_of(score).items()}
    about = {name: v for name, v in given.items() if isinstance(v, str | int | float)}
    if memory := given.get("memory"):
        about |= {"memory": memory_name(memory), "reach": "large" if is_large(memory) else "small"}
    if isinstance(memory, Part) and memory.share is not None:
        about["share"] = memory.share
    if isinstance(memory, Part) and memory.shots is not None:
        about["shots"] = float(np.mean(memory.shots))
    if given.get("negatives"):
        about["negatives"] = Path(given["negatives"]).stem
    return {"kind": score.kind, **about} if hasattr(score, "kind") else about


def label(score: Score) -> str:
    """Its title, its memory and each setting that was given."""
    about, settings = described(score), settings_of(score)
    words = [score.title]
    words += [memory_label(about["memory"], about["reach"])] if "memory" in about else []
    words += [f"{100 * about['share']:g}%"] if about.get("share") else []
    for name, form in _SETTING_LABELS.items():
        if settings.get(name) is not None:
            words.append(form.format(settings[name]))
    return ", ".join(words)
