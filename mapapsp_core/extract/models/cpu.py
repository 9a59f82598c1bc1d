"""Linear layers for an x86 CPU, in float32 or bfloat16.

torch sends float32 to MKL, which leaves AVX-512 unused on AMD, and has no public call that sends
either to oneDNN with GELU in the same pass. These are the operators that its compiler emits.
"""

import platform
from typing import Any

import torch
from torch import nn

# oneDNN chooses a layout for batches of about this size.
TYPICAL_TOKENS, _TYPICAL_TOKENS_WHEN_WRITING = 1024, 64


class OneDnnLinear(nn.Module):
    """With `tokens`, it copies the weights into the layout that suits batches of so many."""

    weight = None  # some models look for one

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor | None, gelu: bool, tokens: int | None
    ) -> None:
        super().__init__()
        weight = weight.detach()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, tokens) if tokens else weight
        self.bias = None if bias is None else bias.detach().clone()
        self.then: tuple[Any, ...] = ("gelu", [], "tanh") if gelu else ("none", [], "")

    def forward(self, inputs: torch.Tensor) -> Any:
        linear = torch.ops.mkldnn._linear_pointwise
        return linear(inputs.contiguous(), self.packed, self.bias, *self.then)


def pack_for_writing(model: nn.Module, device: torch.device) -> None:
    """Pack a language model's linear layers, in place, if the device allows."""
    for block in list(model.modules()) if runs_onednn(device) else ():
        for name, child in block.named_children():
            if isinstance(child, nn.Linear):
                packed = OneDnnLinear(child.weight, child.bias, False, _TYPICAL_TOKENS_WHEN_WRITING)
                setattr(block, name, packed)


def runs_onednn(device: torch.device) -> bool:
    """Whether `device` is an x86 CPU, and torch has oneDNN's operators."""
    on_x86 = device.type == "cpu" and platform.machine().lower() in {"x86_64", "amd64"}
    return on_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
