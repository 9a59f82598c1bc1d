"""Run the feature job on the folder's inputs, and print its rates. Arguments: ROUNDS real|free.

The free model has a GPU's batches. It runs on the first release too, whose modules differ.
"""

import json
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch

_MODULES = "extract.job extract.plans store.folder store.manifests extract.models.encoders"
_AT_FIRST = "features.job features.plans features.store data.manifests models.encoders"


def main(rounds: int, is_free: bool) -> None:
    names = _MODULES if find_spec("mapapsp_core.extract") else _AT_FIRST
    job, plans, store, manifests, encoders = (
        import_module(f"mapapsp_core.{name}") for name in names.split()
    )
    spec = manifests.load_profile("sample").encoder()
    encoder = encoders.load_encoder(spec, "cpu")
    encoder, how = (_without_model(encoder), {"batch_size": 1024}) if is_free else (encoder, {})
    if hasattr(job.FeatureJob, "half"):  # as `mapapsp features` sets it
        how["half"] = True
    captions = json.loads(Path("captions.json").read_bytes())
    inputs = {"images": sorted(Path().glob("*.jpg")), "captions": captions}
    rates: dict[str, list[float]] = {kind: [] for kind in inputs}
    for kind in [*inputs] * rounds:
        keyed = {f"{number:024x}": one for number, one in enumerate(inputs[kind])}
        rows = pd.DataFrame({"number": range(len(keyed))})
        plan = plans.Plan(store.Entry("set", kind), rows, {"vector": [*keyed]}, keyed)
        with TemporaryDirectory(dir=".") as folder:
            start, target = time.perf_counter(), store.Store(Path(folder), spec)
            job.FeatureJob(target, lambda int8: encoder, **how).run([plan])
            rates[kind].append(len(keyed) / (time.perf_counter() - start))
    print(f"\n{json.dumps(rates)}")


def _without_model(encoder: Any) -> Any:
    """Every vector differs, as a repeated one would be stored only once."""
    noise, encoder.batcher.size = torch.randn(256, 768), 256

    def free(*given: Any, **named: Any) -> torch.Tensor:
        return noise[: len([*given, *named.values()][0])] + torch.randn(768)

    if hasattr(encoder, "model"):
        encoder.model.get_image_features = encoder.model.get_text_features = free
    else:
        encoder.image_features = encoder.text_features = free
    return encoder


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "free")
