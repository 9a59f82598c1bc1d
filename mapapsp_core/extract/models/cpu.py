"""Run transformers models faster on an x86 CPU."""

import platform
from typing import Any

import torch
from torch import nn

from mapapsp_core.extract.models.int8 import RotatedInt8Linear, TanhGelu

_TANH_GELU = "gelu_pytorch_tanh"
# oneDNN chooses a layout for batches of about this size.
_TYPICAL_TOKENS, _TYPICAL_TOKENS_WHEN_WRITING = 1024, 64


class PackedLinear(nn.Module):
    """A linear layer whose weights oneDNN has laid out in advance, with GELU in the same pass."""

    weight = None  # some models look for one

    def __init__(self, linear: nn.Linear, gelu: bool, tokens: int = _TYPICAL_TOKENS) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, tokens)
        self.bias = None if linear.bias is None else linear.bias.detach()
        self.then: tuple[Any, ...] = ("gelu", [], "tanh") if gelu else ("none", [], "")

    def forward(self, inputs: torch.Tensor) -> Any:
        linear = torch.ops.mkldnn._linear_pointwise
        return linear(inputs.contiguous(), self.packed, self.bias, *self.then)


def suits(model: Any, device: torch.device) -> bool:
    """Whether `model` is a SigLIP on a device that runs oneDNN's packed layers."""
    return model.config.model_type == "siglip" and _runs_onednn(device)


def pack_for_writing(model: nn.Module, device: torch.device) -> None:
    """Pack a language model's linear layers, in place, if the device allows."""
    for block in list(model.modules()) if _runs_onednn(device) else ():
        for name, child in block.named_children():
            if isinstance(child, nn.Linear):
                setattr(block, name, PackedLinear(child, False, _TYPICAL_TOKENS_WHEN_WRITING))


def _runs_onednn(device: torch.device) -> bool:
    on_x86 = device.type == "cpu" and platform.machine().lower() in {"x86_64", "amd64"}
    return on_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def speed_up(model: Any, int8: bool) -> None:
    """Convert both towers, in place. Without `int8`, the vectors change only by rounding."""
    convert = _quantize if int8 else _pack
    text_layers = model.text_model.encoder.layers
    for layer in model.vision_model.encoder.layers:
        convert(layer, model.config.vision_config.hidden_act)
    for layer in text_layers:
        convert(layer, model.config.text_config.hidden_act)
    # Only a text's last position is pooled, so the final layer need not finish the others.
    for block in (text_layers[-1].self_attn.out_proj, text_layers[-1].mlp):
        block.register_forward_pre_hook(lambda _, inputs: (inputs[0][:, -1:],))


def _pack(layer: Any, activation: str) -> None:
    fuse = activation == _TANH_GELU
    for block, name, linear in _linears(layer):
        setattr(block, name, PackedLinear(linear, gelu=fuse and name == "fc1"))
    if fuse:
        layer.mlp.activation_fn = nn.Identity()


def _quantize(layer: Any, activation: str) -> None:
    for block, name, linear in _linears(layer):
        setattr(block, name, RotatedInt8Linear(linear))
    if activation == _TANH_GELU:
        layer.mlp.activation_fn = TanhGelu()


def _linears(layer: Any) -> list[tuple[nn.Module, str, nn.Linear]]:
    return [
        (block, name, child)
        for block in (layer.self_attn, layer.mlp)
        for name, child in block.named_children()
        if isinstance(child, nn.Linear)
    ]
