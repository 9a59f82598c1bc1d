"""The constants of our scores, which `notebooks/tuning.ipynb` tests on validation data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from math import isfinite
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mapapsp_core.files import bundled
from mapapsp_core.method.equations import Floats
from mapapsp_core.method.naming import MemoryChoice, Score

Constants = Mapping[str, Any]  # numbers by name. One that is shipped as an `int` is a count.


@cache
def shipped() -> Mapping[str, Mapping[str, Constants]]:
    """By a score's kind, and then by task. No two tasks of one score share a name."""
    return dict(json.loads((bundled("data_manifests") / "constants.json").read_bytes()))


@dataclass(frozen=True)
class Tunable(Score):
    """A score whose constants suit SigLIP B/16. `tune` fits them to another encoder.

    Attributes:
        constants: Those that replace the shipped ones. Only real changes are kept, so that a
            saved threshold is refused exactly when the score differs.
    """

    # By task: the poorer memories with which its constants must also do well.
    also_tuned_with: ClassVar[Mapping[str, tuple[MemoryChoice, ...]]] = {}
    constants: Constants | None = field(default=None, kw_only=True, hash=False)

    def __post_init__(self) -> None:
        usual = {n: v for own in shipped().get(self.kind, {}).values() for n, v in own.items()}
        given = {n: _checked(n, v, usual) for n, v in (self.constants or {}).items()}
        changed = {name: value for name, value in given.items() if value != usual[name]}
        object.__setattr__(self, "constants", changed or None)

    def constants_for(self, task: str) -> Constants:
        """All that it uses in one task."""
        usual = shipped().get(self.kind, {}).get(task, {})
        return {name: (self.constants or {}).get(name, value) for name, value in usual.items()}


def ramp(fit: ArrayLike, start: float, span: float) -> Floats:
    """How much a memory counts, by the mean cosine of its nearest entries: from 0 up to 1."""
    return np.asarray(np.interp(np.asarray(fit), (start, start + span), (0, 1)))


def _checked(name: str, value: Any, usual: Constants) -> Any:
    if name not in usual:
        raise ValueError(f"{name!r} is not one of this score's constants: {', '.join(usual)}")
    like = usual[name]
    is_number = isinstance(value, Real) and isfinite(value)
    if not is_number or type(like)(value) != value or like > 0 >= value:
        wanted = f"{'positive ' * (like > 0)}{'whole ' * isinstance(like, int)}number"
        raise ValueError(f"the constant {name} must be a {wanted}, and not {value!r}")
    return type(like)(value)
