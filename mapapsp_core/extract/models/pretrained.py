"""Load a checkpoint safely, and run it in batches that fit the device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from mapapsp_core.devices import has_bfloat16, resolve_device
from mapapsp_core.store.manifests import ModelSpec

T = TypeVar("T")
R = TypeVar("R")


def is_out_of_memory(error: Exception) -> bool:
    """CUDA has an error of its own for this, and Apple's MPS only a message."""
    said_so = "out of memory" in str(error) or "Invalid buffer size" in str(error)
    return said_so or isinstance(error, torch.OutOfMemoryError | MemoryError)


@dataclass
class Batcher:
    """Cuts inputs into batches, and halves their size for good when a GPU runs out of memory."""

    size: int
    on_shrink: Callable[[int], None] = lambda _: None

    def map(self, run: Callable[[Sequence[T]], R], inputs: Sequence[T]) -> list[R]:
        """The result of `run` for each batch, in order."""
        results, done, size = [], 0, self.size
        while done < len(inputs):
            batch = inputs[done : done + size]
            try:
                with torch.inference_mode():
                    results.append(run(batch))
                done += len(batch)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:  # an outer batcher may yet make room
                    raise MemoryError(f"the device cannot hold even one input: {error}") from None
                size = len(batch) // 2
                self.on_shrink(size)
        self.size = min(size, self.size)
        return results

    def each(self, run: Callable[[Sequence[T]], Sequence[R]], inputs: Sequence[T]) -> list[R]:
        """One result for each input."""
        return [result for batch in self.map(run, inputs) for result in batch]


class Pretrained:
    """A transformers model and its processor. Neither pickles nor remote code are loaded."""

    def __init__(self, spec: ModelSpec, device: str, auto_model: Any, auto_processor: Any) -> None:
        self.spec, self.device = spec, torch.device(resolve_device(device))
        on_cuda = self.device.type == "cuda"
        self.batcher = Batcher(64 if on_cuda else 16)
        source = {"revision": spec.revision, "trust_remote_code": False}
        generative = spec.kind in ("chat_vlm", "captioner", "language")
        # On a CPU, the other generative models run on layers that are packed in float32.
        on_fast_cpu = self.device.type == "cpu" and spec.kind == "captioner" and has_bfloat16()
        precision = torch.bfloat16 if (on_cuda and generative) or on_fast_cpu else torch.float32
        # A model too large for one GPU is spread over all of them.
        spread = {"device_map": "auto"} if spec.spread and on_cuda else {}
        model = auto_model.from_pretrained(
            spec.model, use_safetensors=True, dtype=precision, **source, **spread
        )
        self.model = model.eval() if spread else model.eval().to(self.device)
        self.processor = auto_processor.from_pretrained(spec.model, **source, **spec.processor)

    def on_device(self, inputs: Any) -> Any:
        """A processor's output, on the model's device and at its precision."""
        return inputs.to(self.device, self.model.dtype)
