"""Models that see an image and read no text."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModel,
    AutoModelForObjectDetection,
    AutoModelForUniversalSegmentation,
    CLIPImageProcessor,
    CLIPVisionModelWithProjection,
)

from mapapsp_core.extract.models.pretrained import Pretrained
from mapapsp_core.store.manifests import ModelSpec


class Backbone(Pretrained):
    """An image model with no text tower, such as DINOv2."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        super().__init__(spec, device, AutoModel, AutoImageProcessor)

    def embed(self, images: Sequence[Image.Image], averaged: bool = False) -> NDArray[np.float32]:
        """Unit vectors of shape (n, d): the model's own, or the mean of its last tokens."""
        vectors = torch.cat(self.batcher.map(partial(self._embed, averaged), images))
        return torch.nn.functional.normalize(vectors, dim=1).cpu().numpy()

    def _embed(self, averaged: bool, images: Sequence[Image.Image]) -> torch.Tensor:
        found = self.model(**self.on_device(self.processor(list(images), return_tensors="pt")))
        vectors = found.last_hidden_state.mean(dim=1) if averaged else found.pooler_output
        return torch.as_tensor(vectors).flatten(1)


@dataclass(frozen=True)
class Detection:
    """One object found in an image."""

    name: str
    confidence: float


class Detector(Pretrained):
    """A detector of COCO's classes: DETR, or GenEval's Mask2Former."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        config = AutoConfig.from_pretrained(
            spec.model, revision=spec.revision, trust_remote_code=False
        )
        masks = config.model_type == "mask2former"
        auto_model = AutoModelForUniversalSegmentation if masks else AutoModelForObjectDetection
        super().__init__(spec, device, auto_model, AutoImageProcessor)
        self.names: dict[int, str] = self.model.config.id2label

    @torch.inference_mode()
    def detect(self, image: Image.Image) -> list[Detection]:
        """The best class of each of the model's object queries, however unlikely."""
        output = self.model(**self.on_device(self.processor(image, return_tensors="pt")))
        logits = output["logits"] if "logits" in output else output["class_queries_logits"]
        best = logits[0].softmax(dim=1)[:, :-1].max(dim=1)  # the last class is "no object"
        found = zip(best.indices.tolist(), best.values.tolist(), strict=True)
        return [Detection(self.names[label], confidence) for label, confidence in found]


class _RatedCLIP(CLIPVisionModelWithProjection):  # type: ignore[misc]
    """CLIP's image tower with the five linear layers of LAION's aesthetics predictor."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        widths = (config.projection_dim, 1024, 128, 64, 16, 1)
        linears = (torch.nn.Linear(*sizes) for sizes in pairwise(widths))
        # The gaps in the checkpoint's numbering were dropout layers.
        self.layers = torch.nn.Sequential(OrderedDict(zip("02467", linears, strict=True)))
        self.post_init()

    @classmethod
    def from_pretrained(cls, name: str, **options: Any) -> Any:
        """Refuses a checkpoint that would leave some weights random."""
        loaded: Any = super().from_pretrained(name, output_loading_info=True, **options)
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"{name} lacks the weights {sorted(report['missing_keys'])[:3]}")
        return model


class Rater(Pretrained):
    """Predicts how beautiful people find an image."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        super().__init__(spec, device, _RatedCLIP, CLIPImageProcessor)

    def rate(self, images: Sequence[Image.Image]) -> list[float]:
        """A rating for each image, from about 1 to 10."""
        return self.batcher.each(self._rate, images)

    def _rate(self, images: Sequence[Image.Image]) -> list[float]:
        inputs = self.on_device(self.processor(list(images), return_tensors="pt"))
        vectors = torch.nn.functional.normalize(self.model(**inputs).image_embeds, dim=1)
        return list(self.model.layers(vectors)[:, 0].tolist())
