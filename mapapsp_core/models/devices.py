"""Choose where a model runs."""

import torch


def resolve_device(name: str) -> torch.device:
    """`auto` is CUDA if present, then Apple's MPS, then the CPU. An absent device is an error."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [kind for kind, found in present.items() if found]
    if name == "auto":
        return torch.device(available[0])
    if name.split(":")[0] not in available:
        raise ValueError(f"device {name!r} is not available; use auto, {', '.join(available)}")
    return torch.device(name)
