"""Contrastive fine-tuning of both towers. The paper gives no recipe, so this is a plain one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel
from torch.nn.functional import cross_entropy, normalize
from tqdm.auto import tqdm

from mapapsp_core.data.images import open_image
from mapapsp_core.extract.models.encoders import Encoder
from mapapsp_core.extract.models.pretrained import is_out_of_memory
from mapapsp_core.files import write_atomically

_TEMPERATURE = 0.01


class Recipe(BaseModel):
    """AdamW with a cosine schedule."""

    epochs: int = 1
    batch_size: int = 64
    learning_rate: float = 1e-5
    seed: int = 0


def contrastive_loss(images: torch.Tensor, texts: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """CLIP's symmetric loss for (n, d) vectors. `same` (n, n) marks the pairs with equal texts."""
    logits = normalize(images.float(), dim=1) @ normalize(texts.float(), dim=1).T / _TEMPERATURE
    targets = same / same.sum(dim=1, keepdim=True)
    return (cross_entropy(logits, targets) + cross_entropy(logits.T, targets)) / 2


def train(encoder: Encoder, pairs: Sequence[tuple[Path, list[str]]], recipe: Recipe) -> list[float]:
    """Train in place on images, each with one of its texts an epoch. Returns each step's loss."""
    if len(pairs) < 2:
        raise ValueError("fine-tuning needs a memory with at least two images")
    rng, steps = np.random.default_rng(recipe.seed), max(1, len(pairs) // recipe.batch_size)
    orders = (rng.permutation(len(pairs)) for _ in range(recipe.epochs))
    batches = [rows for order in orders for rows in np.array_split(order, steps)]
    optimizer = torch.optim.AdamW(encoder.model.parameters(), recipe.learning_rate)
    schedule, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches)), []
    on_cuda = encoder.device.type == "cuda"
    for rows in tqdm(batches, desc="fine-tuning", unit="step", leave=False):
        paths, texts = zip(
            *((pairs[r][0], str(rng.choice(pairs[r][1]))) for r in rows), strict=True
        )
        same = torch.tensor([[a == b for a in texts] for b in texts], device=encoder.device).float()
        pixels = encoder.prepare_images([*map(open_image, paths)])
        ids, _ = encoder.prepare_texts(texts)
        try:  # `half` keeps this type, which needs no scaling of the gradients
            with torch.autocast("cuda", torch.bfloat16, enabled=on_cuda):
                vectors = (
                    encoder.image_features(encoder.on_device(pixels), half=on_cuda),
                    encoder.text_features(encoder.on_device(ids), half=on_cuda),
                )
            loss = contrastive_loss(*vectors, same)
            loss.backward()  # type: ignore[no-untyped-call]
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            # The batch supplies the negatives, so a smaller one would change the result.
            raise MemoryError("the GPU is full: choose a smaller --batch-size") from error
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def save_weights(encoder: Encoder, path: Path) -> None:
    """Write the weights as safetensors."""
    weights = {
        name: value.cpu().clone().contiguous() for name, value in encoder.model.state_dict().items()
    }
    write_atomically(path, safetensors.torch.save(weights))


def with_weights(encoder: Encoder, path: Path) -> Encoder:
    """The encoder, with the weights that `save_weights` wrote."""
    encoder.model.load_state_dict(safetensors.torch.load_file(path))
    return encoder
