"""The instant check on a student's function."""

from collections.abc import Callable
from copy import copy
from inspect import signature
from typing import Any

import numpy as np


class NotYet(AssertionError):
    """A wrong answer. A notebook shows its message, and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def check(function: Callable[..., Any], *cases: tuple[tuple[Any, ...], Any, str]) -> None:
    """Each case is the arguments, the right answer, and a hint for when `function`'s differs."""
    for arguments, expected, hint in cases:
        answer = function(*map(copy, arguments))  # it may sort an array in place
        if answer is ...:
            raise NotYet("Not yet: replace the ... in the exercise, and run that cell again.")
        if not _agree(answer, expected):
            given = [*zip(signature(function).parameters, arguments, strict=False)]
            shown = [*given, ("Your answer", answer), ("Expected", expected)]
            with np.printoptions(precision=6, threshold=12, legacy="1.25"):
                lines = [f"{name}: {value!r:.300}" for name, value in shown]
            raise NotYet("\n  ".join([f"Not yet. {hint}", *lines]))
    print("Correct.")


def _agree(answer: Any, expected: Any) -> bool:
    try:
        same_shape = np.shape(answer) == np.shape(expected)
        return same_shape and bool(np.allclose(answer, expected, rtol=1e-4, atol=1e-6))
    except (TypeError, ValueError):
        return False
