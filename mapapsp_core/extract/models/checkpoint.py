"""Read a SigLIP checkpoint's files, without the seconds that importing transformers takes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from mapapsp_core.store.manifests import EncoderSpec

# A config leaves out the values that equal transformers' defaults.
_GELU = "gelu_pytorch_tanh"
_TOWER = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "max_position_embeddings": 64,
    "layer_norm_eps": 1e-6,
    "hidden_act": _GELU,
}
_STEPS = ("do_resize", "do_rescale", "do_normalize")
RESAMPLING = {2: "bilinear", 3: "bicubic"}  # by Pillow's numbers


@dataclass(frozen=True)
class Checkpoint:
    """Its settings, and the files of its weights."""

    towers: dict[str, dict[str, Any]]  # `text` and `vision`
    transform: dict[str, Any]
    files: list[Path]

    def weights(self, prefix: str, parts: tuple[str, ...]) -> dict[str, torch.Tensor]:
        """Those of `parts` under `prefix`, named without it. They are mapped, and not copied."""
        found, wanted = dict[str, torch.Tensor](), tuple(prefix + part for part in parts)
        for path in self.files:
            with safe_open(path, "pt") as file:
                names = [name for name in file.offset_keys() if name.startswith(wanted)]
                found |= {name.removeprefix(prefix): file.get_tensor(name) for name in names}
        return found


def find_siglip(spec: EncoderSpec) -> Checkpoint | None:
    """None for any other model, an unusual SigLIP, or a fault: transformers then takes over."""
    try:
        config = settings_in(spec, "config.json")
        if config["model_type"] != "siglip":
            return None
        towers = {n: _TOWER | config.get(f"{n}_config", {}) for n in ("text", "vision")}
        transform = _transform(spec)
        is_usual = (
            all(tower["hidden_act"] == _GELU for tower in towers.values())
            and all(transform[step] for step in _STEPS)
            and not transform.get("do_center_crop")
            and transform["resample"] in RESAMPLING
            and {"height", "width"} <= set(transform["size"])
        )
        return Checkpoint(towers, transform, _weight_files(spec)) if is_usual else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def file_of(spec: EncoderSpec, name: str) -> Path:
    """One file of a local folder, or of the Hub."""
    if not (folder := Path(spec.model)).is_dir():
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(spec.model, name, revision=spec.revision))
    return (folder / name).resolve(strict=True)


def settings_in(spec: EncoderSpec, name: str) -> dict[str, Any]:
    """One of its JSON files."""
    return dict(json.loads(file_of(spec, name).read_bytes()))


def _transform(spec: EncoderSpec) -> dict[str, Any]:
    try:
        return settings_in(spec, "preprocessor_config.json")
    except OSError:
        return dict(settings_in(spec, "processor_config.json")["image_processor"])


def _weight_files(spec: EncoderSpec) -> list[Path]:
    try:
        return [file_of(spec, "model.safetensors")]
    except OSError:
        shards = settings_in(spec, "model.safetensors.index.json")["weight_map"].values()
        return [file_of(spec, Path(name).name) for name in sorted(set(shards))]
