"""What a full run will cost, from the rough sizes in the manifests. No data or model is opened."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mapapsp_core.store.folder import NEGATIVES_PER_CAPTION, NEIGHBOURHOOD
from mapapsp_core.store.manifests import (
    NEGATIVE_RULES,
    DatasetSpec,
    EncoderSpec,
    ModelSpec,
    Profile,
)

GPU_TFLOPS = 50  # assumed, as a sustained rate
# The tokens that a model reads and writes for one item. A pass costs two operations a weight.
_TOKENS = {"chat_vlm": 500, "captioner": 300, "language": 150, "detector": 2000}
_TOKENS |= dict.fromkeys(["backbone", "encoder", "rater"], 260)
_TOKENS_A_QUESTION = 60


def estimate(
    profile: Profile, specs: Sequence[DatasetSpec], encoders: Sequence[EncoderSpec]
) -> str:
    """A few lines on disk, memory and compute."""
    lines, disk, operations, memory = [], 0.0, 0.0, 0.0
    for encoder in encoders:
        served = [spec for spec in specs if encoder.serves(spec)]
        images, texts = sum(s.size.get("images", 0) for s in served), sum(map(_texts, served))
        # Each vector is kept twice in float16: in the cache, and in its table.
        size = 4 * (images + texts) * (encoder.dimension or 0)
        per_image, per_text = encoder.gflops or (0, 0)
        work = 1e9 * (images * per_image + texts * per_text)
        counts = f"{images:,} images and {texts:,} texts"
        cost = f"{size / 1e9:,.1f} GB, {_hours(work)}" if size and work else "size unknown"
        lines.append(f"{encoder.name:<18}{counts}: {cost}")
        disk, operations = disk + size, operations + work
        # In float32, and a search or a table in the making may copy them twice.
        memory = max(memory, 3 * 4 * _vectors_held(profile, served) * (encoder.dimension or 0))
    tokens: Counter[str] = Counter()
    models = {}
    for model, count in (use for spec in specs for use in model_uses(profile, spec)):
        models[model.name] = model
        tokens[model.name] += count
    for name, model in models.items():
        weights = model.parameters or 0
        operations += (work := 2 * weights * tokens[name])
        lines.append(f"{name:<18}{2 * weights / 1e9:,.1f} GB of weights at 16 bits, {_hours(work)}")
    lines.append(
        f"In all: a store of {disk / 1e9:,.1f} GB, up to {memory / 1e9:,.0f} GB of RAM, and "
        f"{operations / 1e15:,.1f} PFLOP, or {_hours(operations)} "
        f"at an assumed {GPU_TFLOPS} TFLOP/s."
    )
    return "\n".join(lines)


def _vectors_held(profile: Profile, specs: Sequence[DatasetSpec]) -> int:
    """Of a streamed memory, only the test images' neighbours are ever in RAM."""
    whole = [spec for spec in specs if spec.name not in profile.streamed]
    streamed = sum(_texts(spec) for spec in specs if spec.name in profile.streamed)
    tested = sum(min(s.size.get("test", 0), s.size.get("images", 0)) for s in whole)
    neighbours = NEIGHBOURHOOD * tested
    return sum(s.size.get("images", 0) + _texts(s) for s in whole) + min(streamed, neighbours)


def _texts(spec: DatasetSpec) -> int:
    captioners = spec.predictors.values() if spec.task == "captioning" else ()
    each = (
        _answers(spec, p.images) * (1 + NEGATIVES_PER_CAPTION * len(p.negatives))
        for p in captioners
    )
    return spec.size.get("texts", 0) + sum(each)


def _answers(spec: DatasetSpec, limit: int | None) -> int:
    return limit or spec.size.get("test", 0)


def model_uses(profile: Profile, spec: DatasetSpec) -> Iterator[tuple[ModelSpec, int]]:
    """Each model that a data set needs, with a number of tokens."""
    for predictor in spec.predictors.values():
        writers = [name for name in predictor.negatives if name not in NEGATIVE_RULES]
        for model in map(profile.model, filter(None, [predictor.model, *writers])):
            yield model, _answers(spec, predictor.images) * _TOKENS[model.kind]
    for baseline in profile.baselines.values() if spec.name in profile.judged else ():
        questions = baseline.options.get("rounds", 1) * baseline.options.get("questions", 1)
        for model in map(profile.model, baseline.models.values()):
            each = _TOKENS[model.kind]
            if model.kind in ("chat_vlm", "language"):
                each += _TOKENS_A_QUESTION * questions
            yield model, _answers(spec, profile.judged[spec.name]) * each


def _hours(operations: float) -> str:
    return f"{operations / (GPU_TFLOPS * 1e12) / 3600:,.2f} h"
