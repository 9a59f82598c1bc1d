"""Embedding against a plain transformers loop, and one item's score against PAPSP's."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoProcessor

from benchmarks import vectors
from benchmarks.measure import Result, race, timed
from mapapsp_core import Memory, Scorer
from mapapsp_core.data.images import open_image
from mapapsp_core.extract.models.encoders import load_encoder

_PHOTOGRAPHS = Path(str(resources.files("skimage") / "data"))
_THINGS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg")
_BATCHES, _INPUTS = (4, 8, 16, 32), 32


def embedding(_scratch: Path) -> Iterator[Result]:
    """SigLIP B/16 on the CPU."""
    spec = vectors.workspace().encoder
    model = AutoModel.from_pretrained(spec.model, revision=spec.revision).eval()
    processor = AutoProcessor.from_pretrained(spec.model, revision=spec.revision)
    images = [open_image(_PHOTOGRAPHS / _THINGS[n % len(_THINGS)]) for n in range(_INPUTS)]
    texts = [f"a photograph of {n + 2} people who stand beside a table" for n in range(_INPUTS)]

    def see(batch: Sequence[Any]) -> Any:
        return model.get_image_features(**processor(images=batch, return_tensors="pt"))

    def read(batch: Sequence[Any]) -> Any:
        return model.get_text_features(
            **processor(text=batch, padding="max_length", return_tensors="pt")
        )

    usual, int8 = load_encoder(spec, "cpu"), load_encoder(spec, "cpu", int8=True)
    yield from _against_plain(see, images, {"images": usual.embed_images})
    yield from _against_plain(
        read, texts, {"texts": usual.embed_texts, "texts with `--int8-text`": int8.embed_texts}
    )


def one_item(scratch: Path) -> Iterator[Result]:
    """From an image file to its score, with a compressed memory of a million captions."""
    memory = Memory.open(
        vectors.stored(scratch / "1000000", 1_000_000).with_index("compressed").path
    )
    classes, image = [f"thing number {n}" for n in range(100)], _PHOTOGRAPHS / "chelsea.png"
    cases: dict[str, tuple[dict[str, Any], str]] = {
        "a class by MA-PAPSP": ({"method": "ma_papsp", "classes": classes}, classes[0]),
        "a caption by the fused score": ({"method": "fused"}, "a cat looks at the camera"),
    }
    for name, (settings, prediction) in cases.items():
        both = settings, settings | {"method": "papsp"}
        item = [{"image": image, "prediction": prediction}]
        runs = [partial(Scorer(memory, device="cpu", **own).score, item) for own in both]
        race(*runs, rounds=2)  # loads the models and the index
        ours, plain = race(*runs, rounds=25)
        found = f"{ours / plain:.2f}x the time ({1000 * ours:.0f} ms, {1000 * plain:.0f} ms)"
        work = f"Scoring {name}, {len(memory):,} entries"
        yield Result(work, "PAPSP", found)


def _against_plain(
    features: Callable[[Any], Any], inputs: list[Any], ours: dict[str, Callable[[Any], Any]]
) -> Iterator[Result]:
    @torch.inference_mode()
    def plain(size: int) -> Any:
        batches = (features(inputs[n : n + size]) for n in range(0, len(inputs), size))
        return torch.nn.functional.normalize(torch.cat([b.pooler_output for b in batches])).numpy()

    expected = plain(_BATCHES[0])
    best = min(_BATCHES, key=lambda size: timed(partial(plain, size))[0])
    cosines = [np.vecdot(embed(inputs), expected).min() for embed in ours.values()]
    peer, *times = race(partial(plain, best), *(partial(embed, inputs) for embed in ours.values()))
    for name, seconds, cosine in zip(ours, times, cosines, strict=True):
        yield Result(
            f"Embedding {len(inputs)} {name}",
            f"a transformers loop at its best batch size ({best})",
            f"{peer / seconds:.2f}x faster ({seconds:.1f} s, {peer:.1f} s); cosine {cosine:.4f}",
        )
