"""Time each stage of each method, one item at a time and with no cache."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapapsp_core.baselines import Claim, score_claims
from mapapsp_core.baselines.tools import Tools
from mapapsp_core.data.images import open_image
from mapapsp_core.data.manifests import NEGATIVE_RULES, Profile
from mapapsp_core.devices import processor_name
from mapapsp_core.features.store import Store
from mapapsp_core.files import write_atomically
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.rewriting import rewritten_negatives
from mapapsp_core.method.scores import USUAL_K
from mapapsp_core.models.zoo import Zoo

if TYPE_CHECKING:
    from mapapsp_core.models.encoders import Encoder

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Timings:
    """For each stage, the time that each item took."""

    hardware: str
    entries: int  # in the memory that was searched
    milliseconds: dict[str, list[float]]


def time_stages(
    profile: Profile, claims: Sequence[Claim], encoder: "Encoder", memory: Memory, zoo: Zoo
) -> Timings:
    """The first claim only warms the models up."""
    clock, k = _Clock(zoo.device), USUAL_K["captioning"]
    for claim in claims:
        image = clock.time("image", partial(_embed_file, encoder, claim.image))
        clock.time("text", partial(encoder.embed_texts, [claim.text]))
        clock.time("proxy", partial(memory.proxy, image, k, encoder=memory.encoder))
    predictors = (p for spec in profile.datasets.values() for p in spec.predictors.values())
    for kind in dict.fromkeys(kind for predictor in predictors for kind in predictor.negatives):
        zoo.keep_only([])
        for claim in claims:
            texts = clock.time(f"negatives:{kind}", partial(_negatives, profile, zoo, kind, claim))
            clock.time(f"negatives_text:{kind}", partial(encoder.embed_texts, texts))
    _time_baselines(profile, claims, zoo, clock)
    times = {stage: values[1:] for stage, values in clock.milliseconds.items()}
    return Timings(hardware(zoo.device), len(memory), times)


def hardware(device: str) -> str:
    """The GPU's name, or the processor's and the number of threads in use."""
    import torch

    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    name, threads = processor_name(), torch.get_num_threads()
    return f"{name} (mps)" if device == "mps" else f"{threads} thread(s) of an {name} CPU"


def save_timings(store: Store, timings: Timings) -> Path:
    """Write `timings.json` beside the encoder's tables."""
    content = json.dumps({"format_version": FORMAT_VERSION, **asdict(timings)}, indent=1)
    write_atomically(_path(store), f"{content}\n".encode())
    return _path(store)


def load_timings(store: Store) -> Timings | None:
    """What `save_timings` wrote, if it has run."""
    if not _path(store).exists():
        return None
    content = json.loads(_path(store).read_bytes())
    if (version := content.pop("format_version")) > FORMAT_VERSION:
        raise ValueError(f"{_path(store)} has format version {version}: upgrade mapapsp")
    return Timings(**content)


class _Clock:
    def __init__(self, device: str) -> None:
        self.device = device
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    def time(self, stage: str, run: Callable[[], Any]) -> Any:
        import torch

        start, result = time.perf_counter(), run()
        if self.device != "cpu":
            torch.accelerator.synchronize()
        self.milliseconds[stage].append(round(1000 * (time.perf_counter() - start), 2))
        return result


def _time_baselines(profile: Profile, claims: Sequence[Claim], zoo: Zoo, clock: _Clock) -> None:
    """Each baseline starts from the image file, and pays for its own reading of it."""
    for name, spec in profile.baselines.items():
        models = {role: profile.model(model) for role, model in spec.models.items()}
        tools = Tools(zoo, models)
        zoo.keep_only(list(models.values()))
        for claim in claims:
            zoo.once.cache_clear()
            if "vlm" in models:
                clock.time(f"look:{name}", partial(tools.view, claim))
            run = partial(score_claims, spec.method, [claim], zoo, models, spec.options)
            clock.time(f"judge:{name}", run)


def _embed_file(encoder: "Encoder", path: Path) -> Any:
    return encoder.embed_images([open_image(path)])


def _negatives(profile: Profile, zoo: Zoo, kind: str, claim: Claim) -> list[str]:
    if kind in NEGATIVE_RULES:
        from mapapsp_core.method.negatives import hard_negatives

        return hard_negatives([claim.text], rule=kind)[0]
    return rewritten_negatives(zoo.get(profile.model(kind)), [claim.text])[0]


def _path(store: Store) -> Path:
    return store.root / store.encoder.name / "timings.json"
