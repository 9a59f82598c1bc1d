"""Choose where models and searches run. Works without torch, which leaves only the CPU."""

from importlib.util import find_spec


def resolve_device(name: str) -> str:
    """`auto` is CUDA if present, then Apple's MPS, then the CPU. An absent device is an error."""
    if name == "cpu":
        return name
    available = [*_accelerators(), "cpu"]
    if name == "auto":
        return available[0]
    if name not in available:
        raise ValueError(f"device {name!r} is not available; use auto, {', '.join(available)}")
    return name


def _accelerators() -> list[str]:
    if not find_spec("torch"):
        return []
    import torch

    if torch.cuda.is_available():
        return ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    return ["mps"] if torch.backends.mps.is_available() else []
