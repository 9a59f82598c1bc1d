"""Time each stage of each method, one item at a time and with no cache."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapapsp_core.data.images import open_image
from mapapsp_core.devices import processor_name
from mapapsp_core.extract.baselines import Answer, score_claims
from mapapsp_core.extract.baselines.tools import Tools
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.rewriting import rewritten_negatives
from mapapsp_core.method.scores import USUAL_K
from mapapsp_core.store.manifests import NEGATIVE_RULES, Profile
from mapapsp_core.store.timings import Timings

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder


def time_stages(
    profile: Profile, claims: Sequence[Answer], encoder: "Encoder", memory: Memory, zoo: Zoo
) -> Timings:
    """The first claim only warms the models up."""
    from mapapsp_core.extract.models.towers import KEPT_AFTER

    clock, k = _Clock(zoo.device), USUAL_K["captioning"]
    encoder.embed_images([open_image(claims[0].image)] * KEPT_AFTER)
    encoder.embed_texts([claims[0].text] * KEPT_AFTER)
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


class _Clock:
    def __init__(self, device: str) -> None:
        self.device = device
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    def time(self, stage: str, run: Callable[[], Any]) -> Any:
        import torch

        start, result = time.perf_counter(), run()
        if self.device != "cpu":
            torch.accelerator.synchronize(self.device)
        self.milliseconds[stage].append(round(1000 * (time.perf_counter() - start), 2))
        return result


def _time_baselines(profile: Profile, claims: Sequence[Answer], zoo: Zoo, clock: _Clock) -> None:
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


def _negatives(profile: Profile, zoo: Zoo, kind: str, claim: Answer) -> list[str]:
    if kind in NEGATIVE_RULES:
        from mapapsp_core.extract.negatives import hard_negatives

        return hard_negatives([claim.text], rule=kind)[0]
    return rewritten_negatives(zoo.get(profile.model(kind)), [claim.text])[0]
