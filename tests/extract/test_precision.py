"""Jobs may embed in 16 bits. A saved threshold must not depend on that."""

import numpy as np
import pytest

from mapapsp_core import Memory, Scorer, benchmark, calibrate, scores
from mapapsp_core.method.vectors import unit


def test_a_scorer_and_a_job_stay_in_float32_if_asked(mini, mapapsp, hashed):
    asked, root = set(), mini.parent
    hashed.embed_pixels = lambda rows, half: asked.add(half) or hashed.embed_images(rows)
    hashed.embed_tokens = lambda rows, half: asked.add(half) or hashed.embed_texts(rows)
    row = {"image": root / "data/oxford-iiit-pet/images/pug_1.jpg", "prediction": "a pug"}
    Scorer(method="papsp", precision=32).score([row])
    command = "features", "--profile", mini, "--data", root / "data", "--only", "crepe", "--store"
    mapapsp(*command, root / "exact", "--float32")
    assert asked == {False}
    mapapsp(*command, root / "usual")
    assert asked == {False, True}


def rounded(vectors, rng):
    """At a cosine of 0.9995, the least allowed to a text in 16 bits. All share half the error."""
    error = rng.normal(size=vectors.shape) + rng.normal(size=vectors.shape[1])
    return unit(vectors + 0.032 * unit(error, "errors"), "vectors")


@pytest.mark.parametrize("score", [scores.Fused(), scores.MaPapsp()])
@pytest.mark.parametrize(("dataset", "promised"), [("coco", 0.17), ("sugarcrepe", 0.15)])
def test_captions_in_16_bits_keep_a_thresholds_risk(dataset, promised, score):
    one = benchmark(dataset)
    memory, losses = one.items.memory("in_domain"), one.losses()
    rebuilt = Memory(rounded(memory.texts, np.random.default_rng(0)), encoder=memory.encoder)
    before, after = (score(one.items.with_memory(own)) for own in (memory, rebuilt))
    guarantee = calibrate(before, losses, promised)
    assert 0.2 < guarantee.coverage < 1
    risk = losses[guarantee.accepts(after)].mean()
    assert promised > risk == pytest.approx(guarantee.observed_risk, abs=0.005)
