"""One interface to SigLIP, and to the image-text encoders of transformers and open_clip."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from mapapsp_core.devices import has_half, resolve_device, usable_cores
from mapapsp_core.extract.models import cpu
from mapapsp_core.extract.models.checkpoint import RESAMPLING, Checkpoint, find_siglip
from mapapsp_core.extract.models.pretrained import Batcher
from mapapsp_core.extract.models.tokens import Tokenizer, Tokens, siglip_tokenizer
from mapapsp_core.extract.models.towers import TextTower, Tower, VisionTower, WindowTower
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.manifests import EncoderSpec

Rows = Sequence[NDArray[Any]] | NDArray[Any]  # prepared inputs, all of one shape

# Small batches stay in a CPU's cache; an accelerator wants large ones.
_CPU_BATCH, _ACCELERATOR_BATCH = 8, 256


class Encoder(ABC):
    """Maps images and texts to unit vectors in one space (the paper's SP-VLM).

    It computes in float32, unless `half` allows 16 bits on hardware that is faster with them.
    The `prepare` methods leave the device alone, so other processes can run them ahead.
    """

    model: Any  # only a `LibraryEncoder` has one

    def __init__(self, spec: EncoderSpec, device: str) -> None:
        self.spec = spec
        self.device = torch.device(resolve_device(device))
        on_cpu, self.has_half = self.device.type == "cpu", has_half(self.device.type)
        self.batcher = Batcher(_CPU_BATCH if on_cpu else _ACCELERATOR_BATCH)
        self.loaders = torch.get_num_threads() if on_cpu else usable_cores()  # that may feed it

    def embed_images(self, images: Sequence[Image.Image], half: bool = False) -> Vectors:
        """Shape (n, d), using the checkpoint's own transform."""
        return self.embed_pixels(self.prepare_images(_not_empty(images)), half)

    def embed_texts(self, texts: Sequence[str], half: bool = False) -> Vectors:
        """Shape (n, d). Texts are padded or cut to the length that the checkpoint trained with."""
        return self.embed_tokens(self.prepare_texts(_not_empty(texts))[0], half)

    def embed_pixels(self, rows: Rows, half: bool = False) -> Vectors:
        """`embed_images`, from what `prepare_images` gave."""
        return self._in_batches(partial(self.image_features, half=half), rows)

    def embed_tokens(self, rows: Rows, half: bool = False) -> Vectors:
        """`embed_texts`, from the ids that `prepare_texts` gave."""
        return self._in_batches(partial(self.text_features, half=half), rows)

    def on_device(self, rows: Rows) -> torch.Tensor:
        """Prepared inputs as one batch."""
        return torch.from_numpy(np.asarray(rows)).to(self.device)

    @abstractmethod
    def prepare_images(self, images: Sequence[Image.Image]) -> NDArray[Any]:
        """What the model reads of each image."""

    @abstractmethod
    def prepare_texts(self, texts: Sequence[str]) -> Tokens:
        """Each text's token ids, and whether it was cut."""

    @abstractmethod
    def image_features(self, pixels: torch.Tensor, half: bool) -> torch.Tensor:
        """One batch's vectors, not scaled."""

    @abstractmethod
    def text_features(self, ids: torch.Tensor, half: bool) -> torch.Tensor:
        """The same for texts."""

    def _in_batches(self, features: Callable[[torch.Tensor], torch.Tensor], rows: Any) -> Vectors:
        cudnn = torch.backends.cudnn  # which would round a float32 convolution to TF32
        with cudnn.flags(cudnn.enabled, allow_tf32=False):
            batches = self.batcher.map(lambda batch: features(self.on_device(batch)).float(), rows)
        vectors: Vectors = torch.nn.functional.normalize(torch.cat(batches), dim=1).cpu().numpy()
        if not np.isfinite(vectors).all():
            raise ValueError(f"{self.spec.model} gave NaN or infinite values on {self.device}")
        return vectors


class SiglipEncoder(Encoder):
    """A SigLIP checkpoint in transformers' format. Each tower is read when it is first used."""

    def __init__(self, spec: EncoderSpec, device: str, checkpoint: Checkpoint, int8: bool) -> None:
        super().__init__(spec, device)
        if int8 and not cpu.runs_onednn(self.device):
            raise ValueError("int8 needs an x86 CPU as the device")
        self.checkpoint, self.transform, self.int8 = checkpoint, checkpoint.transform, int8
        length = checkpoint.towers["text"]["max_position_embeddings"]
        self.tokenizer = siglip_tokenizer(spec, length)
        half_type = torch.float16 if self.device.type == "cuda" else torch.bfloat16
        self.half_type = half_type if self.has_half and not int8 else torch.float32
        self._towers: dict[tuple[type[Tower], torch.dtype], Any] = {}

    def prepare_images(self, images: Sequence[Image.Image]) -> NDArray[np.uint8]:
        return np.stack([*map(self._resized, images)])

    def prepare_texts(self, texts: Sequence[str]) -> Tokens:
        return self.tokenizer(texts)

    def image_features(self, pixels: torch.Tensor, half: bool) -> torch.Tensor:
        return self._run(VisionTower, pixels, half)

    def text_features(self, ids: torch.Tensor, half: bool) -> torch.Tensor:
        return self._run(TextTower, ids, half)

    def _run(self, kind: type[Tower], inputs: torch.Tensor, half: bool) -> torch.Tensor:
        dtype = self.half_type if half else torch.float32
        if (kind, dtype) not in self._towers:
            self._towers[kind, dtype] = kind(self.checkpoint, self.device, dtype, self.int8)
        return _pooled(self._towers[kind, dtype](inputs))

    def _resized(self, image: Image.Image) -> NDArray[np.uint8]:
        """As transformers resizes, to the byte. It stays in bytes, which are quick to pass on."""
        pixels = torch.from_numpy(np.array(image if image.mode == "RGB" else image.convert("RGB")))
        size = [self.transform["size"][side] for side in ("height", "width")]
        mode, batch = RESAMPLING[self.transform["resample"]], pixels[None].permute(0, 3, 1, 2)
        resized = torch.nn.functional.interpolate(batch, size, mode=mode, antialias=True)
        return np.asarray(resized[0].permute(1, 2, 0).numpy())


class WindowEncoder(SiglipEncoder):
    """An image's vector holds those of the whole and of each window, one after another."""

    def image_features(self, pixels: torch.Tensor, half: bool) -> torch.Tensor:
        return self._run(WindowTower, pixels, half)


class LibraryEncoder(Encoder):
    """Runs another library's `model`, which can be trained. `half` is mixed precision."""

    see: Callable[[torch.Tensor], Any]  # the model's two towers
    read: Callable[[torch.Tensor], Any]

    def image_features(self, pixels: torch.Tensor, half: bool) -> torch.Tensor:
        with torch.autocast(self.device.type, enabled=half and self.has_half):
            return _pooled(self.see(pixels))

    def text_features(self, ids: torch.Tensor, half: bool) -> torch.Tensor:
        with torch.autocast(self.device.type, enabled=half and self.has_half):
            return _pooled(self.read(ids))


class TransformersEncoder(LibraryEncoder):
    """A CLIP or SigLIP checkpoint, run by transformers."""

    def __init__(self, spec: EncoderSpec, device: str) -> None:
        from transformers import AutoModel, AutoProcessor

        super().__init__(spec, device)
        source = {"revision": spec.revision, "trust_remote_code": False}
        processor = AutoProcessor.from_pretrained(spec.model, **source)
        self.transform: Any = getattr(processor, "image_processor", None)
        if self.transform is None or self.transform.model_input_names != ["pixel_values"]:
            raise ValueError(
                f"{spec.model} is no CLIP or SigLIP checkpoint that reads images of one size: "
                "for SigLIP 2, take one with a fixed resolution, and not NaFlex"
            )
        model = AutoModel.from_pretrained(
            spec.model, use_safetensors=True, dtype=torch.float32, **source
        )
        self.model = model.eval().to(self.device)
        self.see, self.read = model.get_image_features, model.get_text_features
        length = model.config.text_config.max_position_embeddings
        self.tokenizer = Tokenizer(spec, length, model.config.model_type.startswith("siglip"))

    def prepare_images(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        return np.asarray(self.transform(list(images), return_tensors="pt")["pixel_values"].numpy())

    def prepare_texts(self, texts: Sequence[str]) -> Tokens:
        return self.tokenizer(texts)


class OpenClipEncoder(LibraryEncoder):
    """A checkpoint in open_clip's format: a name and tag, `hf-hub:REPO` or `local-dir:FOLDER`."""

    def __init__(self, spec: EncoderSpec, device: str) -> None:
        import open_clip

        super().__init__(spec, device)
        _check_open_clip_weights(spec)
        model, self.transform = open_clip.create_model_from_pretrained(
            spec.model, spec.pretrained, device=self.device, weights_only=True
        )
        self.model, self.see, self.read = model.eval(), model.encode_image, model.encode_text
        self.tokenizer = open_clip.get_tokenizer(spec.model)

    def prepare_images(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        return np.stack([self.transform(image).numpy() for image in images])

    def prepare_texts(self, texts: Sequence[str]) -> Tokens:
        # With one more position, a text that fitted gains only padding, as the empty text does.
        longer = self.tokenizer(["", *texts], context_length=self.tokenizer.context_length + 1)
        usual = self.tokenizer(list(texts))
        changed = (longer[1:, :-1] != usual).any(dim=1) | (longer[1:, -1] != longer[0, -1])
        return usual.numpy(), changed.tolist()


def load_encoder(
    spec: EncoderSpec, device: str = "auto", int8: bool = False, trainable: bool = False
) -> Encoder:
    """Load `spec`'s checkpoint. `int8` trades a little accuracy for speed on x86 CPUs."""
    in_transformers = spec.library == "transformers"
    if in_transformers and not trainable and (checkpoint := find_siglip(spec)):
        return SiglipEncoder(spec, device, checkpoint, int8)
    if int8:
        raise ValueError("int8 needs a SigLIP checkpoint in transformers' format")
    try:
        return (TransformersEncoder if in_transformers else OpenClipEncoder)(spec, device)
    except (OSError, RuntimeError) as error:  # open_clip's, for a failed download
        raise OSError(f"{spec.model} could not be loaded: {error}") from error


def load_window_encoder(spec: EncoderSpec, device: str) -> Encoder:
    """Load the checker of a caption's claims."""
    if not (checkpoint := find_siglip(spec)):
        raise ValueError(f"{spec.model} cannot check claims: it is no SigLIP checkpoint")
    return WindowEncoder(spec, device, checkpoint, int8=False)


def _not_empty(inputs: Sequence[Any]) -> Sequence[Any]:
    if not len(inputs):
        raise ValueError("there is nothing to embed: the input is empty")
    return inputs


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
