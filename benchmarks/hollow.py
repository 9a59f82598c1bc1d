"""Importing this puts a next to free function of the input in place of SigLIP B/16's layers."""

import torch

from mapapsp_core.extract.models.encoders import SiglipEncoder

_WORDS = torch.randn(32_000, 768, generator=torch.Generator().manual_seed(0))


def _of_pixels(self: SiglipEncoder, pixels: torch.Tensor, half: bool) -> torch.Tensor:
    return pixels[:, ::14, ::14].flatten(1) - 127.5


def _of_ids(self: SiglipEncoder, ids: torch.Tensor, half: bool) -> torch.Tensor:
    return torch.nn.functional.embedding_bag(ids, _WORDS, mode="sum", padding_idx=1)


SiglipEncoder.image_features = _of_pixels  # type: ignore[method-assign]
SiglipEncoder.text_features = _of_ids  # type: ignore[method-assign]
