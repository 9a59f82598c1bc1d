"""A scorer takes 16 bits where it can, and a threshold is applied as it was made."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage

from mapapsp_core import Scorer, calibrate
from mapapsp_core.method.vectors import unit
from tests.abstain.test_promise import DELTA, RISK, ucf  # noqa: F401
from tests.support import ROOT, need

ROW = {"image": "photos/a.png", "prediction": "a cat"}


@pytest.fixture
def machine(monkeypatch):
    """Sets whether the processor has 16 bits."""
    return lambda has: monkeypatch.setattr("mapapsp_core.abstain.scorer.has_half", lambda _: has)


@pytest.fixture
def asked(photos, hashed, monkeypatch):
    """Whether each batch was embedded in 16 bits."""
    monkeypatch.setenv("MAPAPSP_CACHE", "photos/a.png")  # which can hold none
    halves = set()
    hashed.embed_pixels = lambda rows, half: halves.add(half) or hashed.embed_images(rows)
    hashed.embed_tokens = lambda rows, half: halves.add(half) or hashed.embed_texts(rows)
    return halves


def recorded(scored):
    return json.loads(scored["scorer_settings"][0])["precision"]


@pytest.mark.parametrize(
    ("has_half", "options", "bits"),
    [(True, [], 16), (True, ["--precision", 32], 32), (False, [], 32)],
)
def test_the_command_records_the_bits_that_it_used(
    mapapsp, machine, asked, has_half, options, bits
):
    machine(has_half)
    pd.DataFrame([ROW]).to_csv("in.csv")
    mapapsp("score", "in.csv", "--method", "papsp", "--device", "cpu", "--out", "o.csv", *options)
    assert (asked, recorded(pd.read_csv("o.csv"))) == ({bits == 16}, bits)


@pytest.mark.parametrize(("name", "bits"), [("v3", 32), ("v3_16_bits", 16)])
@pytest.mark.parametrize("own", [16, 32])
def test_a_threshold_is_applied_at_its_own_precision(machine, asked, name, bits, own):
    machine(True)
    file = ROOT / f"tests/formats/threshold_{name}.json"
    applied = Scorer(method="papsp", precision=own, device="cpu").score([ROW], threshold=file)
    again = Scorer.from_threshold(file, device="cpu").score([ROW])
    assert (asked, recorded(applied), recorded(again)) == ({bits == 16}, bits, bits)


def test_another_precision_is_refused():
    with pytest.raises(ValueError, match="16 or 32, not 8"):
        Scorer(precision=8)


def test_the_promise_holds_on_a_machine_without_16_bits(ucf, hashed, machine):  # noqa: F811
    """In 16 bits, the images are at a cosine of 0.9995, further off than SigLIP's are below."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=768)

    def embed(rows, half):
        error = unit(shared + rng.normal(size=(len(rows), 768)), "errors")
        return unit(hashed.embed_images(rows) + 0.032 * half * error, "vectors")

    hashed.embed_pixels, settings = embed, {"classes": "classes.txt", "device": "cpu"}
    machine(True)
    made = Scorer(**settings).score(ucf)
    calibrate(made, risk=RISK).save("threshold.json")
    machine(False)
    met = Scorer.from_threshold("threshold.json", device="cpu").score(
        ucf, threshold="threshold.json"
    )
    assert (recorded(made), recorded(met)) == (16, 32)
    assert not np.allclose(made["score"], met["score"], atol=0.01)
    assert met["loss"][met["accept"]].mean() < RISK

    draws = rng.integers(len(made), size=(200, 1000))
    scores, losses = (made[name].to_numpy(float) for name in ("score", "loss"))
    found = [calibrate(scores[own], losses[own], RISK, DELTA).threshold for own in draws]
    there, here = (
        np.array([losses[t["score"] >= one].mean() for one in found]) for t in (made, met)
    )
    assert np.mean(here > RISK) <= DELTA
    assert here.mean() == pytest.approx(there.mean(), abs=0.005)


def test_siglips_own_16_bits_move_images_and_scores_little(siglip, monkeypatch):
    need("spacy")
    if not siglip.has_half:
        pytest.skip("needs a processor with bfloat16")
    monkeypatch.setattr("mapapsp_core.extract.models.encoders.load_encoder", lambda *_: siglip)
    said = "A tabby cat.", "A red cup on a saucer.", "A dog and two cups."
    rows = [
        {"image": i, "prediction": text} for i in ("chelsea.png", "coffee.png") for text in said
    ]
    folder = Path(skimage.__file__).parent / "data"
    both = [Scorer(precision=bits, device="cpu") for bits in (16, 32)]
    assert np.vecdot(*(one.items(rows, images=folder).images for one in both)).min() > 0.9995
    rough, exact = (one.score(rows, images=folder)["score"] for one in both)
    assert 0 < np.abs(rough - exact).max() < 0.05 * exact.std()
