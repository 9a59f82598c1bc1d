"""SigLIP's two towers, for inference alone. A test holds them to transformers' own."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from mapapsp_core.devices import has_bfloat16
from mapapsp_core.extract.models import cpu
from mapapsp_core.extract.models.checkpoint import Checkpoint
from mapapsp_core.method.grounded import CORNERS, PATCHES, WINDOW

Step = Callable[[Tensor], Tensor]
Weights = dict[str, Tensor]

# For its first two batches, a tower on a CPU reads each layer from the file and then lets it go.
KEPT_AFTER = 2


class Tower:
    """A transformer that computes in `dtype`, or with its layers in `int8`."""

    side: Literal["text", "vision"]

    def __init__(
        self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype, int8: bool
    ) -> None:
        self.checkpoint, self.device, self.dtype, self.int8 = checkpoint, device, dtype, int8
        self.config = checkpoint.towers[self.side]
        is_native = dtype == torch.float32 or (dtype == torch.bfloat16 and has_bfloat16())
        self._in_onednn = cpu.runs_onednn(device) and is_native
        self._until_kept = KEPT_AFTER if self._in_onednn and not int8 else 0

    def _encode(self, tokens: Tensor, wanted: slice = slice(None)) -> Tensor:
        """From (n, length, width) embeddings. The last layer finishes only `wanted` positions."""
        self._until_kept -= 1
        layers = self._kept if self._until_kept < 0 else self._read_layers(None)
        for number, layer in enumerate(layers, 1):
            own = wanted if number == self.config["num_hidden_layers"] else slice(None)
            queries, keys, values = layer["qkv"](layer["norm1"](tokens)).chunk(3, dim=-1)
            tokens = layer["out"](self._attend(queries[:, own], keys, values)).add_(tokens[:, own])
            tokens = layer["fc2"](layer["fc1"](layer["norm2"](tokens))).add_(tokens)
        return tokens

    def _attend(self, *projections: Tensor) -> Tensor:
        heads = self.config["num_attention_heads"]
        by_head = (torch.unflatten(one, -1, (heads, -1)) for one in projections)
        queries, keys, values = (one.transpose(1, 2) for one in by_head)
        found = functional.scaled_dot_product_attention(queries, keys, values)
        return found.transpose(1, 2).flatten(2)

    @cached_property
    def _kept(self) -> list[dict[str, Step]]:
        return list(self._read_layers(cpu.TYPICAL_TOKENS))

    def _read_layers(self, packed_for: int | None) -> Iterator[dict[str, Step]]:
        for number in range(self.config["num_hidden_layers"]):
            own = self._read(f"encoder.layers.{number}.")
            for kind in ("weight", "bias"):
                three = [own.pop(f"self_attn.{n}_proj.{kind}") for n in "qkv"]
                own[f"qkv.{kind}"] = torch.cat(three)
            yield {
                "norm1": self._norm(own, "layer_norm1."),
                "qkv": self._fast_linear(own, "qkv.", packed_for),
                "out": self._fast_linear(own, "self_attn.out_proj.", packed_for),
                "norm2": self._norm(own, "layer_norm2."),
                "fc1": self._fast_linear(own, "mlp.fc1.", packed_for, gelu=True),
                "fc2": self._fast_linear(own, "mlp.fc2.", packed_for),
            }

    def _read(self, prefix: str, parts: tuple[str, ...] = ("",)) -> Weights:
        found = self.checkpoint.weights(f"{self.side}_model.{prefix}", parts)
        return {name: weight.to(self.device, self.dtype) for name, weight in found.items()}

    def _norm(self, own: Weights, name: str) -> Step:
        weight, bias = (one.clone() for one in _pair(own, name))  # a view keeps the file mapped
        settings = weight.shape, weight, bias, self.config["layer_norm_eps"]
        return lambda tokens: functional.layer_norm(tokens, *settings)

    def _fast_linear(
        self, own: Weights, name: str, packed_for: int | None, gelu: bool = False
    ) -> Step:
        if self.int8:
            from mapapsp_core.extract.models.int8 import RotatedInt8Linear

            return RotatedInt8Linear(*_pair(own, name), gelu)
        if self._in_onednn:
            return cpu.OneDnnLinear(*_pair(own, name), gelu, packed_for)
        return partial(_linear, own, name, gelu=gelu)


class TextTower(Tower):
    """From (n, length) token ids to (n, d) vectors."""

    side = "text"

    def __call__(self, ids: Tensor) -> Tensor:
        own, words = self._ends, self._words[ids].to(self.dtype)
        places = own["embeddings.position_embedding.weight"]
        last = self._encode(words.add_(places), slice(-1, None))[:, 0]
        return _linear(own, "head.", self._norm(own, "final_layer_norm.")(last))

    @cached_property
    def _ends(self) -> Weights:
        return self._read("", ("embeddings.position", "final_layer_norm.", "head."))

    @cached_property
    def _words(self) -> Tensor:
        """Not converted, so that a CPU reads from the file only the rows that are used."""
        found = self.checkpoint.weights("text_model.embeddings.token_embedding.", ("weight",))
        return found["weight"].to(self.device)


class VisionTower(Tower):
    """From (n, height, width, 3) bytes to (n, d) vectors."""

    side = "vision"

    def __call__(self, pixels: Tensor) -> Tensor:
        return self._pooled(self._tokens(pixels))

    def _tokens(self, pixels: Tensor) -> Tensor:
        places = self._ends["embeddings.position_embedding.weight"]
        tokens = self._encode(self._patches(pixels).add_(places))
        return self._norm(self._ends, "post_layernorm.")(tokens)

    def _patches(self, pixels: Tensor) -> Tensor:
        """The convolution as a product, which a GPU does not round to TF32."""
        weight, bias = _pair(self._ends, "embeddings.patch_embedding.")
        transform = self.checkpoint.transform
        mean, std = (torch.tensor(transform[f"image_{n}"]).to(self.device) for n in ("mean", "std"))
        scaled = (pixels * transform["rescale_factor"]).sub_(mean).div_(std).to(self.dtype)
        size = weight.shape[-1]
        patches = scaled.unfold(1, size, size).unfold(2, size, size).flatten(3).flatten(1, 2)
        return functional.linear(patches, weight.flatten(1), bias)

    def _pooled(self, tokens: Tensor) -> Tensor:
        """One learned query attends to all patches."""
        own, width = self._ends, tokens.shape[-1]
        weight, bias = _pair(own, "head.attention.in_proj_")
        query = functional.linear(own["head.probe"], weight[:width], bias[:width])
        keys, values = functional.linear(tokens, weight[width:], bias[width:]).chunk(2, dim=-1)
        found = self._attend(query.repeat(len(tokens), 1, 1), keys, values)[:, 0]
        found = _linear(own, "head.attention.out_proj.", found)
        normal = self._norm(own, "head.layernorm.")(found)
        return found + _linear(own, "head.mlp.fc2.", _linear(own, "head.mlp.fc1.", normal, True))

    @cached_property
    def _ends(self) -> Weights:
        return self._read("", ("embeddings.", "post_layernorm.", "head."))


class WindowTower(VisionTower):
    """To (n, views * d): the whole image's vector, and then one pooled from each window alone."""

    def __call__(self, pixels: Tensor) -> Tensor:
        tokens = self._tokens(pixels)
        grid = tokens.reshape(len(tokens), PATCHES, PATCHES, -1)
        windows = torch.stack([grid[:, y : y + WINDOW, x : x + WINDOW] for y, x in CORNERS], 1)
        pooled = self._pooled(windows.flatten(2, 3).flatten(0, 1)).reshape(len(tokens), -1)
        return torch.cat([self._pooled(tokens), pooled], 1)


def _pair(own: Weights, name: str) -> tuple[Tensor, Tensor]:
    return own[f"{name}weight"], own[f"{name}bias"]


def _linear(own: Weights, name: str, inputs: Tensor, gelu: bool = False) -> Tensor:
    found = functional.linear(inputs, *_pair(own, name))
    return functional.gelu(found, approximate="tanh") if gelu else found
