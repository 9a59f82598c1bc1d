"""The score that a user names, and what identifies it in a saved threshold."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any, TypeGuard

from mapapsp_core.method import consensus, fused, grounded
from mapapsp_core.method.naming import Score, settings_of
from mapapsp_core.method.scores import AnyScore, Contrastive, MaPapsp, Papsp, Proxy
from mapapsp_core.store.manifests import choose

METHODS: dict[str, type[Score]] = {
    score.kind: score
    for score in (
        *(grounded.Grounded, fused.Fused, consensus.Consensus),
        *(Papsp, Contrastive, Proxy, MaPapsp),
    )
}
DEFAULTS = {"captioning": "grounded", "classification": "fused", "matching": "fused"}
_RECIPES = {"grounded": grounded.RECIPE, "fused": fused.RECIPE, "consensus": consensus.RECIPE}
_RARER_SETTINGS = ("variant", "negatives", "count", "strength", "sentence_weight")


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


def identity(score: Any, task: str) -> list[Any]:
    """What its values depend on. Saved thresholds bear a digest of this list."""
    if not is_shipped(score):
        return [name_of(score), task, _described(score, set())]
    used = settings_of(score)
    usual = [used.get("k", False), used.get("temperature", False)]
    more = [used["search"]] if used.get("search") else []
    more += [[name, used[name]] for name in _RARER_SETTINGS if used.get(name) is not None]
    return [score.kind, task, *([_RECIPES[score.kind]] if score.kind in _RECIPES else usual), *more]


def _described(value: Any, seen: set[int]) -> Any:
    """A function's code, with the values and the functions of its own module that it uses."""
    if isinstance(value, str | int | float | None):
        return value
    if inspect.ismodule(value) or id(value) in seen:
        return None
    again: Callable[[Any], Any] = partial(_described, seen=seen | {id(value)})
    if isinstance(value, FunctionType):
        used = inspect.getclosurevars(value)
        own = {
            name: found
            for name, found in (dict(used.globals) | dict(used.nonlocals)).items()
            if not isinstance(found, FunctionType) or found.__module__ == value.__module__
        }
        return again([_source(value.__code__), value.__defaults__, value.__kwdefaults__, own])
    if isinstance(value, partial):
        return again([value.func, value.args, value.keywords])
    if isinstance(value, dict | list | tuple):
        return [*map(again, value.items() if isinstance(value, dict) else value)]
    if hasattr(value, "tobytes"):  # an array of weights
        return value.tobytes().hex()
    if callable(value) and not isinstance(value, type) and hasattr(value, "__dict__"):
        return again([type(value).__call__, vars(value)])
    return type(value).__name__


def _source(code: CodeType) -> Any:
    try:
        return inspect.getsource(code)
    except OSError:  # typed at a prompt
        constants = (_source(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts)
        return [code.co_code.hex(), code.co_names, *constants]
