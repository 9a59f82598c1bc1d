"""The score that a user names."""

import sys
from importlib import import_module
from typing import Any, TypeGuard

from mapapsp_core.method import consensus, fused, grounded
from mapapsp_core.method.naming import Score
from mapapsp_core.method.scores import AnyScore, Contrastive, MaPapsp, Papsp, Proxy
from mapapsp_core.store.manifests import choose

METHODS: dict[str, type[Score]] = {
    score.kind: score
    for score in (
        *(grounded.Grounded, fused.Fused, consensus.Consensus),
        *(Papsp, Contrastive, Proxy, MaPapsp),
    )
}
DEFAULTS = {"captioning": "grounded", "classification": "fused", "matching": "contrastive"}


def find_score(method: str | AnyScore) -> AnyScore:
    """One of ours by its name, a function as `module:function`, or the score itself."""
    if isinstance(method, type):
        raise ValueError(f"the method is a class: call it, as in {method.__name__}()")
    if not isinstance(method, str):
        return method
    if ":" not in method:
        return choose(METHODS, method, "method, or one of your own as module:function")()
    module, _, name = method.partition(":")
    sys.path.append("")  # a command, unlike `python`, does not look in the working folder
    try:
        found: AnyScore = getattr(import_module(module), name)
    except (ModuleNotFoundError, AttributeError) as error:
        raise ValueError(f"the method {method} cannot be imported: {error}") from error
    finally:
        sys.path.pop()
    return found


def is_shipped(score: AnyScore) -> TypeGuard[Score]:
    """Whether its name and settings say all that it does. Each such score can `explain`."""
    return type(score) in METHODS.values()


def name_of(score: Any) -> str:
    """Such as `fused`, or a function's own name."""
    name = score.kind if is_shipped(score) else getattr(score, "__name__", type(score).__name__)
    return str(name).strip("<>")
