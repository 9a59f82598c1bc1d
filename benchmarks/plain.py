"""The peers: what a user would write with transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from mapapsp_core.devices import has_bfloat16
from mapapsp_core.extract.checker import _contrast, _prompts
from mapapsp_core.extract.reading import Claim, read_claims
from mapapsp_core.method import grounded
from mapapsp_core.method.vectors import Vectors, unit
from mapapsp_core.method.words import split_sentences
from mapapsp_core.store.manifests import EncoderSpec

TYPES = [torch.float32, torch.bfloat16] if has_bfloat16() else [torch.float32]  # fastest last


def named(dtype: torch.dtype) -> str:
    """For the table."""
    return f"a transformers loop in {str(dtype).removeprefix('torch.')}"


class PlainLoop:
    """As a model card has it. On a GPU it runs in mixed precision."""

    def __init__(self, spec: EncoderSpec, device: str, dtype: torch.dtype, batch: int) -> None:
        model = AutoModel.from_pretrained(
            spec.model, revision=spec.revision, use_safetensors=True, dtype=dtype
        )
        self.model, self.batch = model.eval().to(device), batch
        self.processor = AutoProcessor.from_pretrained(spec.model, revision=spec.revision)

    @torch.inference_mode()
    def __call__(self, items: Sequence[Any]) -> Vectors:
        with torch.autocast("cuda", enabled=self.model.device.type == "cuda"):
            starts = range(0, len(items), self.batch)
            found = [self._features(items[n : n + self.batch]).pooler_output for n in starts]
        return torch.nn.functional.normalize(torch.cat(found).float()).cpu().numpy()

    def _features(self, batch: Sequence[Any]) -> Any:
        if isinstance(batch[0], str):
            length = self.model.config.text_config.max_position_embeddings
            how = {"padding": "max_length", "truncation": True, "max_length": length}
            words = self.processor(text=batch, **how)
            ids = torch.tensor(words["input_ids"], device=self.model.device)
            return self.model.get_text_features(input_ids=ids)
        pixels = self.processor(images=batch, return_tensors="pt")
        return self.model.get_image_features(**pixels.to(self.model.device, self.model.dtype))


@torch.inference_mode()
def check_claims(encoder: PlainLoop, checker: PlainLoop, file: Path, caption: str) -> float:
    """One caption's `grounded` score. Its sentences go in one call, and so do its prompts."""
    image, sentences = Image.open(file).convert("RGB"), split_sentences(caption)
    least = (encoder(sentences) @ encoder([image])[0]).min()
    claims = [claim for own in read_claims(sentences) for claim in own]
    prompts = [*{prompt for claim in claims for prompt in _prompts(claim)}]
    texts, views = dict(zip(prompts, checker(prompts), strict=True)), _views(checker, image)
    found = [_contrast(c, views @ np.stack([texts[p] for p in _prompts(c)]).T) for c in claims]
    rows = pd.DataFrame(claims, columns=Claim._fields)
    rows[["cosine", "rival", "window"]] = found
    rows = rows.drop_duplicates(["kind", "thing", "value"])
    constants = grounded.Grounded().constants_for("captioning")
    false = (1 / (1 + np.exp(grounded.log_odds(rows, constants)))).sum()
    return float(constants["sentence_weight"] * least - np.log(false + constants["unchecked"]))


def _views(checker: PlainLoop, image: Image.Image) -> Vectors:
    tower, size = checker.model.vision_model, grounded.WINDOW
    pixels = checker.processor(images=[image], return_tensors="pt")["pixel_values"]
    seen = tower(pixel_values=pixels.to(checker.model.device, checker.model.dtype))
    grid = seen.last_hidden_state.reshape(grounded.PATCHES, grounded.PATCHES, -1)
    windows = torch.stack([grid[y : y + size, x : x + size] for y, x in grounded.CORNERS])
    views = torch.cat([seen.pooler_output, tower.head(windows.flatten(1, 2))])
    return unit(views.float().cpu().numpy(), "the views")
