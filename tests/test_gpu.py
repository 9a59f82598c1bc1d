"""A GPU against the CPU. These skip without one, unless MAPAPSP_TESTS_DEVICE names a device."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mapapsp_core import Memory, Scorer, compare, scores
from mapapsp_core.devices import has_half
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.store.manifests import EncoderSpec
from tests.support import ROOT, need

torch = need("torch")
DEVICE = os.environ.get("MAPAPSP_TESTS_DEVICE", "cuda" if torch.cuda.is_available() else "")
pytestmark = pytest.mark.skipif(not DEVICE, reason="needs a CUDA GPU")

RNG = np.random.default_rng(0)
IMAGES = [Image.fromarray(RNG.integers(256, size=(56, 84, 3), dtype="u1")) for _ in range(3)]
TEXTS = ["Is it red?", "Is there a very large dog in the picture?"]


def tiny(name, folder):
    return need("tests.paper.tiny_models").save(name, folder)


def test_search_finds_the_same_neighbours():
    keys, queries = RNG.normal(size=(150_000, 64)), RNG.normal(size=(1500, 64))
    on_gpu, on_cpu = (
        Memory(keys, encoder="e", backend=backend).neighbours(queries, 15, encoder="e")
        for backend in (f"torch:{DEVICE}", "numpy")
    )
    assert on_gpu.similarities == pytest.approx(on_cpu.similarities, abs=1e-5)
    assert np.mean(on_gpu.rows == on_cpu.rows) > 0.999


def test_the_snapshots_aurcs_agree():
    kinds, names = (scores.Fused, scores.MaPapsp), ("in_domain", "out_of_domain")
    compared = scores.labelled(kind(name) for kind in kinds for name in names)
    on_gpu, on_cpu = (
        compare(compared, device=device, resamples=100).frame.query("metric == 'aurc'")["value"]
        for device in (DEVICE, "cpu")
    )
    print(f"{len(on_cpu)} AURCs differ by {np.abs(on_gpu - on_cpu).max():.1e} at most")
    assert on_gpu.tolist() == pytest.approx(on_cpu.tolist(), abs=1e-3)


@pytest.mark.parametrize("name", ["siglip_b16", "openclip_b16"])
@pytest.mark.parametrize(("half", "least"), [(False, 0.99999), (True, 0.999)])
def test_encoders_keep_their_vectors(tmp_path, name, half, least):
    library = "transformers" if name == "siglip_b16" else "open_clip"
    spec = EncoderSpec(name="e", title="", library=library, model=tiny(name, tmp_path / name))
    on_gpu, on_cpu = (
        need("mapapsp_core.extract.models.encoders").load_encoder(spec, d) for d in (DEVICE, "cpu")
    )
    assert np.vecdot(on_gpu.embed_images(IMAGES, half), on_cpu.embed_images(IMAGES)).min() > least
    assert np.vecdot(on_gpu.embed_texts(TEXTS, half), on_cpu.embed_texts(TEXTS)).min() > least


def test_claims_are_checked_as_on_the_cpu_in_either_precision():
    need("spacy")
    said = "A tabby cat. There is no dog.", "A blue cup on a saucer.", "Four cups."
    rows = [
        {"image": i, "prediction": text} for i in ("chelsea.png", "coffee.png") for text in said
    ]
    photos = Path(need("skimage").__file__).parent / "data"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAPAPSP_CACHE", os.devnull)  # or the device's vectors would be the CPU's
        expected = Scorer(precision=32, device="cpu").score(rows, images=photos)
    # The last comes from the cache.
    for precision, most in ((32, 0.005), (16, 0.1), (16, 0.1)):
        found = Scorer(precision=precision, device=DEVICE).score(rows, images=photos)
        assert found["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=most)


@pytest.mark.parametrize(("name", "is_half"), [("v3", False), ("v3_16_bits", True)])
def test_a_threshold_trims_at_its_own_precision(name, is_half):
    file, cat = (
        ROOT / "tests/formats" / n for n in (f"threshold_{name}.json", "scorer_v1/images/cat.jpg")
    )
    row = {"image": cat, "prediction": "A tabby cat looks ahead. A rocket stands on its pad."}
    (found,) = Scorer.from_threshold(file, device=DEVICE).score([row], threshold=file).itertuples()
    assert found.trimmed == "A tabby cat looks ahead."
    assert (json.loads(found.scorer_settings)["precision"] == 16) == (is_half and has_half(DEVICE))


@pytest.mark.parametrize(
    "name", ["qwen_2_5_vl_7b", "internvl_3_5", "flan_t5_xl", "phi_3_5", "blip2"]
)
def test_generative_models_agree(sample, tmp_path, name):
    spec = sample.model(name).model_copy(update={"model": tiny(name, tmp_path), "revision": None})
    on_gpu, on_cpu = (Zoo(device).get(spec) for device in (DEVICE, "cpu"))
    if spec.kind == "language":
        assert on_gpu.yes_probability(TEXTS) == pytest.approx(
            on_cpu.yes_probability(TEXTS), abs=0.05
        )
        assert len(on_gpu.write(TEXTS, 4)) == len(TEXTS)
        return
    assert len(on_gpu.caption(IMAGES)) == len(IMAGES)
    if spec.kind == "chat_vlm":
        ours, expected = (
            m.probabilities([(m.look(IMAGES[0]), t) for t in TEXTS], ["Yes", "No"])
            for m in (on_gpu, on_cpu)
        )
        assert ours == pytest.approx(expected, rel=0.2)


@pytest.mark.skipif(DEVICE == "cpu", reason="needs a CUDA GPU")
def test_really_running_out_of_memory_halves_the_batch():
    batcher, free = (
        need("mapapsp_core.extract.models.pretrained").Batcher(8),
        torch.cuda.mem_get_info(DEVICE)[0],
    )

    def greedy(batch):
        torch.empty(len(batch) * (free // 3), dtype=torch.uint8, device=DEVICE)
        return batch

    assert (batcher.each(greedy, range(8)), batcher.size) == (list(range(8)), 2)


def test_fine_tuning_lowers_its_loss(tmp_path):
    finetune, encoders = (
        need(f"mapapsp_core.extract.models.{name}") for name in ("finetune", "encoders")
    )
    model = tiny("siglip_b16", tmp_path)
    spec = EncoderSpec(name="e", title="", library="transformers", model=model)
    pairs = [(image, [text]) for image, text in zip(IMAGES, TEXTS, strict=False)]
    recipe = finetune.Recipe(epochs=30, batch_size=2, learning_rate=1e-3)
    losses = finetune.train(encoders.load_encoder(spec, DEVICE, trainable=True), pairs, recipe)
    assert losses[-1] < losses[0]
