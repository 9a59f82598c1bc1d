"""One interface to the image-text encoders of transformers and open_clip."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from mapapsp_core.devices import resolve_device
from mapapsp_core.extract.models import cpu
from mapapsp_core.extract.models.pretrained import Batcher
from mapapsp_core.store.manifests import EncoderSpec

T = TypeVar("T")

# Small batches stay in a CPU's cache; an accelerator wants large ones.
_CPU_BATCH, _ACCELERATOR_BATCH = 8, 256


class Encoder(ABC):
    """Maps images and texts to unit vectors in one space (the paper's SP-VLM)."""

    model: Any
    context_length: int

    def __init__(self, spec: EncoderSpec, device: str) -> None:
        self.spec = spec
        self.device = torch.device(resolve_device(device))
        self.batcher = Batcher(_CPU_BATCH if self.device.type == "cpu" else _ACCELERATOR_BATCH)

    def embed_images(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        """Shape (n, d), using the checkpoint's own transform."""
        return self._in_batches(self.image_features, images)

    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Shape (n, d). Texts are padded or cut to the length that the checkpoint trained with."""
        return self._in_batches(self.text_features, texts)

    @abstractmethod
    def truncated(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is too long for the model to read whole."""

    @abstractmethod
    def image_features(self, images: Sequence[Image.Image]) -> torch.Tensor:
        """One batch's vectors, not scaled, and with gradients if torch is recording."""

    @abstractmethod
    def text_features(self, texts: Sequence[str]) -> torch.Tensor:
        """The same for texts."""

    def _in_batches(
        self, features: Callable[[Sequence[T]], torch.Tensor], inputs: Sequence[T]
    ) -> NDArray[np.float32]:
        if not inputs:
            raise ValueError("there is nothing to embed: the input is empty")
        with torch.autocast("cuda", enabled=self.device.type == "cuda"):
            batches = self.batcher.map(lambda batch: features(batch).float(), inputs)
        vectors = torch.nn.functional.normalize(torch.cat(batches), dim=1)
        if not vectors.isfinite().all():
            raise ValueError(f"{self.spec.model} gave NaN or infinite values on {self.device}")
        return vectors.cpu().numpy()


class TransformersEncoder(Encoder):
    """A CLIP or SigLIP checkpoint in transformers' format."""

    def __init__(self, spec: EncoderSpec, device: str, int8: bool, trainable: bool) -> None:
        from transformers import AutoModel, AutoProcessor

        super().__init__(spec, device)
        source = {"revision": spec.revision, "trust_remote_code": False}
        model = AutoModel.from_pretrained(
            spec.model, use_safetensors=True, dtype=torch.float32, **source
        )
        self.model = model.eval().to(self.device)
        self.processor = AutoProcessor.from_pretrained(spec.model, **source)
        self.context_length = model.config.text_config.max_position_embeddings
        if cpu.suits(model, self.device) and not trainable:
            cpu.speed_up(model, int8)
        elif int8:
            raise ValueError("int8 needs a SigLIP checkpoint and an x86 CPU as the device")

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        tokens = self.processor.tokenizer(self._as_trained(texts), verbose=False)["input_ids"]
        return [len(ids) > self.context_length for ids in tokens]

    def image_features(self, images: Sequence[Image.Image]) -> torch.Tensor:
        inputs = self.processor.image_processor(list(images), return_tensors="pt")
        return _pooled(self.model.get_image_features(**inputs.to(self.device)))

    def text_features(self, texts: Sequence[str]) -> torch.Tensor:
        # SigLIP pools the last position and trained without a mask, so it needs its padding.
        ids = self.processor.tokenizer(
            self._as_trained(texts),
            padding="max_length",
            max_length=self.context_length,
            truncation=True,
            return_tensors="pt",
        )["input_ids"]
        return _pooled(self.model.get_text_features(input_ids=ids.to(self.device)))

    def _as_trained(self, texts: Sequence[str]) -> list[str]:
        """Every SigLIP was trained on lower case, and SigLIP 2's tokenizer keeps capitals."""
        is_siglip = self.model.config.model_type.startswith("siglip")
        return [text.lower() if is_siglip else text for text in texts]


class OpenClipEncoder(Encoder):
    """A checkpoint in open_clip's format: a name and tag, `hf-hub:REPO` or `local-dir:FOLDER`."""

    def __init__(self, spec: EncoderSpec, device: str) -> None:
        import open_clip

        super().__init__(spec, device)
        _check_open_clip_weights(spec)
        model, self.transform = open_clip.create_model_from_pretrained(
            spec.model, spec.pretrained, device=self.device, weights_only=True
        )
        self.model = model.eval()
        self.tokenizer = open_clip.get_tokenizer(spec.model)
        self.context_length = self.tokenizer.context_length

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        # With one more position, a text that fitted gains only padding, as the empty text does.
        longer = self.tokenizer(["", *texts], context_length=self.context_length + 1)
        usual = self.tokenizer(list(texts))
        changed = (longer[1:, :-1] != usual).any(dim=1) | (longer[1:, -1] != longer[0, -1])
        return list(changed.tolist())

    def image_features(self, images: Sequence[Image.Image]) -> torch.Tensor:
        pixels = torch.stack([self.transform(image) for image in images])
        return _pooled(self.model.encode_image(pixels.to(self.device)))

    def text_features(self, texts: Sequence[str]) -> torch.Tensor:
        return _pooled(self.model.encode_text(self.tokenizer(list(texts)).to(self.device)))


def load_encoder(
    spec: EncoderSpec, device: str = "auto", int8: bool = False, trainable: bool = False
) -> Encoder:
    """Load `spec`'s checkpoint. `int8` trades a little accuracy for speed on x86 CPUs."""
    if spec.library == "transformers":
        # SigLIP's published config holds unused token ids that transformers warns about.
        logging.getLogger("transformers.configuration_utils").setLevel(logging.ERROR)
        return TransformersEncoder(spec, device, int8, trainable)
    if int8:
        raise ValueError("int8 needs a SigLIP checkpoint in transformers' format")
    return OpenClipEncoder(spec, device)


def _pooled(output: Any) -> torch.Tensor:
    return output if isinstance(output, torch.Tensor) else output.pooler_output


def _check_open_clip_weights(spec: EncoderSpec) -> None:
    """Refuse what open_clip would load with only a warning."""
    import open_clip

    if spec.revision:
        raise ValueError("open_clip cannot pin a revision: download it and use `local-dir:FOLDER`")
    if ":" in spec.model:
        return
    if not spec.pretrained:
        raise ValueError(f"{spec.model} needs a `pretrained` tag, or its weights would be random")
    trained = open_clip.get_pretrained_cfg(spec.model, spec.pretrained)
    built = open_clip.get_model_config(spec.model) or {}
    if trained and trained.get("quick_gelu", False) != built.get("quick_gelu", False):
        raise ValueError(
            f"{spec.model} and the weights {spec.pretrained!r} differ in their use of QuickGELU; "
            "weights trained with it need the model name that ends in -quickgelu"
        )
