"""A layer for a faster SigLIP on x86 CPUs, for long lists of inputs.

Plain int8 ruins SigLIP, because a few channels are far larger than the rest. Rotating inputs and
weights by one orthogonal matrix leaves their product unchanged and spreads those channels out.
"""

import math

import torch
from scipy.linalg import hadamard
from torch import nn

_LARGEST_BLOCK = 32
_WEIGHT_LEVELS = 63  # 7 bits: with 8, AVX2's 16-bit partial sums saturate
_INPUT_LEVELS, _INPUT_ZERO = 127, 128


class RotatedInt8Linear(nn.Module):
    """A linear layer in int8, scaled per token so that a text's vector ignores its batch."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> None:
        super().__init__()
        # A block that did not divide the channels would mix one token with the next.
        block = math.gcd(weight.shape[1], _LARGEST_BLOCK)
        self.rotation = torch.tensor(hadamard(block), dtype=torch.float32) / math.sqrt(block)
        weight, scale = self._rotate_and_scale(weight, _WEIGHT_LEVELS)
        self.packed = torch.ops.onednn.qlinear_prepack(weight.round().to(torch.int8), None)
        self.scale, self.zero = scale.flatten(), torch.zeros(len(weight), dtype=torch.long)
        self.bias, self.gelu = bias.clone(), gelu

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        tokens, scale = self._rotate_and_scale(inputs, _INPUT_LEVELS)
        codes = tokens.add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, _INPUT_ZERO, self.packed, self.scale, self.zero,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        found = torch.addcmul(self.bias, product, scale, out=product).view(*inputs.shape[:-1], -1)
        return _tanh_gelu(found) if self.gelu else found

    def _rotate_and_scale(self, rows: torch.Tensor, top: int) -> tuple[torch.Tensor, torch.Tensor]:
        rotated = (rows.reshape(-1, len(self.rotation)) @ self.rotation).view(-1, rows.shape[-1])
        largest = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))
        scale = largest.clamp_min(1e-12) / top
        return rotated.div_(scale), scale


def _tanh_gelu(x: torch.Tensor) -> torch.Tensor:
    """GELU's tanh form written with a sigmoid, which torch computes faster on a CPU."""
    slope = 2 * math.sqrt(2 / math.pi)
    inner = torch.addcmul(x.new_tensor(slope), x, x, value=0.044715 * slope)
    return inner.mul_(x).sigmoid_().mul_(x)
