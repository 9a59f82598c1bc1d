"""A faster SigLIP text tower for x86 CPUs, for long lists of memory captions.

Plain int8 ruins SigLIP, because a few channels are far larger than the rest. Rotating inputs and
weights by one orthogonal matrix leaves their product unchanged and spreads those channels out.
"""

import math
import platform
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import nn

_BLOCK = 32
_WEIGHT_LEVELS = 63  # 7 bits: with 8, AVX2's 16-bit partial sums saturate
_INPUT_LEVELS, _INPUT_ZERO = 127, 128


class RotatedInt8Linear(nn.Module):
    """A linear layer in int8, scaled per token so that a text's vector ignores its batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.rotation = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / math.sqrt(_BLOCK)
        weight, scale = self._rotate_and_scale(linear.weight.detach(), _WEIGHT_LEVELS)
        self.packed = torch.ops.onednn.qlinear_prepack(weight.round().to(torch.int8), None)
        self.scale, self.zero = scale.flatten(), torch.zeros(len(weight), dtype=torch.long)
        self.bias = linear.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        tokens, scale = self._rotate_and_scale(inputs, _INPUT_LEVELS)
        codes = tokens.add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, _INPUT_ZERO, self.packed, self.scale, self.zero,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self.bias, product, scale, out=product).view(*inputs.shape[:-1], -1)

    def _rotate_and_scale(self, rows: torch.Tensor, top: int) -> tuple[torch.Tensor, torch.Tensor]:
        rotated = (rows.reshape(-1, _BLOCK) @ self.rotation).view(-1, rows.shape[-1])
        largest = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))
        scale = largest.clamp_min(1e-12) / top
        return rotated.div_(scale), scale


class _TanhGelu(nn.Module):
    """GELU's tanh form written with a sigmoid, which torch computes faster on a CPU."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        slope = 2 * math.sqrt(2 / math.pi)
        return (
            torch.addcmul(x.new_tensor(slope), x, x, value=0.044715 * slope)
            .mul_(x)
            .sigmoid_()
            .mul_(x)
        )


def quantize_text_tower(model: Any, device: torch.device) -> None:
    """Convert a transformers SigLIP model's text layers, in place."""
    on_x86 = device.type == "cpu" and platform.machine().lower() in {"x86_64", "amd64"}
    if model.config.model_type != "siglip" or not on_x86:
        raise ValueError("int8 text needs a SigLIP checkpoint and an x86 CPU as the device")
    layers = model.text_model.encoder.layers
    for layer in layers:
        for block in (layer.self_attn, layer.mlp):
            for name, child in list(block.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(block, name, RotatedInt8Linear(child))
        if model.config.text_config.hidden_act == "gelu_pytorch_tanh":
            layer.mlp.activation_fn = _TanhGelu()
    # Only the last position is pooled, so the final layer need not finish the others.
    for block in (layers[-1].self_attn.out_proj, layers[-1].mlp):
        block.register_forward_pre_hook(lambda _, inputs: (inputs[0][:, -1:],))
