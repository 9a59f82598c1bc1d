"""Load the models that manifests name, when they are first needed."""

import gc
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from mapapsp_core.data.images import open_image
from mapapsp_core.devices import resolve_device
from mapapsp_core.store.manifests import EncoderSpec, ModelSpec


class Zoo:
    """Holds the models of the task in hand, and frees the others."""

    def __init__(self, device: str) -> None:
        self._asked_for = device
        self.device = resolve_device(device)
        self.batch_size = 16 if self.device == "cpu" else 64
        self._loaded: dict[str, Any] = {}
        self._hold(self.batch_size)

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker gets an empty zoo, and finds its own device."""
        return Zoo, (self._asked_for,)

    def get(self, spec: ModelSpec) -> Any:
        """The model, as the class that its `kind` calls for."""
        if spec.name not in self._loaded:
            self._loaded[spec.name] = self._load(spec)
        return self._loaded[spec.name]

    def keep_only(self, specs: list[ModelSpec]) -> None:
        """Free every other model."""
        if unwanted := self._loaded.keys() - {spec.name for spec in specs}:
            import torch

            self._loaded = {n: model for n, model in self._loaded.items() if n not in unwanted}
            self._hold(self.batch_size)
            gc.collect()  # a model and accelerate's hooks refer to each other
            torch.cuda.empty_cache()

    def each(self, run: Callable[[Sequence[Any]], Sequence[Any]], inputs: Sequence[Any]) -> Any:
        """`run` over batches that fit the device together with their images' views."""
        from mapapsp_core.extract.models.pretrained import Batcher

        return Batcher(self._images_held, on_shrink=self._hold).each(run, inputs)

    def _hold(self, images: int) -> None:
        self._images_held = images
        # `once(model.method, path)`: a VLM's view and a detector's objects, for so many images.
        self.once = lru_cache(maxsize=2 * images)(_on_image)

    def _load(self, spec: ModelSpec) -> Any:
        from mapapsp_core.extract.models import language, vision, vlm
        from mapapsp_core.extract.models.encoders import load_encoder

        if spec.kind == "encoder":
            checkpoint = spec.model_dump(include={"name", "title", "model", "revision"})
            return load_encoder(EncoderSpec(library="transformers", **checkpoint), self.device)
        classes = {
            "chat_vlm": vlm.ChatVLM,
            "captioner": vlm.Captioner,
            "language": language.LanguageModel,
            "backbone": vision.Backbone,
            "detector": vision.Detector,
            "rater": vision.Rater,
        }
        try:
            return classes[spec.kind](spec, self.device)
        except OSError as error:
            raise OSError(f"{spec.model} could not be loaded: {error}") from error


def _on_image(method: Any, path: Path) -> Any:
    return method(open_image(path))
