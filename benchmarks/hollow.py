"""Importing this puts a next to free function of the input in place of the SigLIP towers."""

import torch

from mapapsp_core.extract.models.encoders import SiglipEncoder, WindowEncoder
from mapapsp_core.method.grounded import CORNERS

_WORDS = torch.randn(32_000, 768, generator=torch.Generator().manual_seed(0))


def _of_pixels(self: SiglipEncoder, pixels: torch.Tensor, half: bool) -> torch.Tensor:
    return pixels[:, ::14, ::14].flatten(1) - 127.5


def _of_windows(self: SiglipEncoder, pixels: torch.Tensor, half: bool) -> torch.Tensor:
    return _of_pixels(self, pixels, half).repeat(1, 1 + len(CORNERS))


def _of_ids(self: SiglipEncoder, ids: torch.Tensor, half: bool) -> torch.Tensor:
    return torch.nn.functional.embedding_bag(ids % len(_WORDS), _WORDS, mode="sum", padding_idx=1)


SiglipEncoder.image_features = _of_pixels  # type: ignore[method-assign]
WindowEncoder.image_features = _of_windows  # type: ignore[method-assign]
SiglipEncoder.text_features = _of_ids  # type: ignore[method-assign]
