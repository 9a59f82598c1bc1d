"""False claims about real photographs, and texts that are no caption."""

import json
from pathlib import Path

import pytest
import skimage

from mapapsp_core import Scorer
from mapapsp_core.abstain.project import _captions
from mapapsp_core.data.images import open_image
from tests.support import need, unavailable

PHOTOS = Path(skimage.__file__).parent / "data"
# By photograph, each caption with what it should be doubted for.
DOUBTS = {
    "chelsea.png": {
        "There is a cat.": "",
        "A cat and a dog.": "dog",
        "A cat under a stop sign.": "stop sign",
        "A cat beside a lorry.": "lorry",
        "There is no cat.": "no cat",
        "There is no dog.": "",
        "No people are visible.": "",
    },
    "coffee.png": {
        "Overall, a cup stands on a saucer.": "",
        "A red cup on a saucer.": "",
        "A blue cup on a saucer.": "blue cup",
        "Four cups on a saucer.": "four cups",
    },
}
NO_CAPTIONS = {
    "<ref>a dog</ref><box>(1,2),(3,4)</box>": "raw output",
    "A dog.<end_of_utterance>": "raw output",
    "<|begin_of_box|>A dog.": "raw output",
    "A\u0120small\u0120dog.": "raw output",
    '```json\n{"text": "A dog."}\n```': "raw output",
    "A dog sits. " * 4: "loop",
    "Sorry, I cannot see it.": "refusal",
    "[49406, 320, 1929]": "no words",
    "????": "no words",
    "Ein Hund liegt auf dem Sofa.": "only English",
    "A dog naps. Un chat dort sur une table.": "only English",
    "\u4e00\u53ea\u72d7\u5728\u8349\u5730\u4e0a": "only English",
}
CAPTIONS = [
    "A Shiba Inu in a hoodie takes a selfie.",
    "A grey aeroplane with a colourful tail.",
    'A sign reads "Bienvenidos a la ciudad de Oaxaca".',
    "A very, very, very big dog: < 3 m, > 1 m.",
]


@pytest.fixture(scope="module")
def checker(sample):
    encoders = need("mapapsp_core.extract.models.encoders")
    try:
        return encoders.load_window_encoder(sample.encoder(sample.checker), "cpu")
    except OSError as error:
        unavailable(f"SigLIP 2 could not be downloaded: {error}")


def test_each_false_claim_is_named_and_lowers_the_score(siglip, checker, monkeypatch):
    monkeypatch.setattr("mapapsp_core.extract.models.encoders.load_encoder", lambda *_: siglip)
    monkeypatch.setattr("mapapsp_core.extract.checker._load", lambda *_: checker)
    monkeypatch.setattr("mapapsp_core.extract.lexicon.wordnet", None)  # it needs none
    rows = [{"image": i, "prediction": text} for i, own in DOUBTS.items() for text in own]
    scored = Scorer(device="cpu").score(rows, images=PHOTOS)
    assert scored["doubtful"].tolist() == [one for own in DOUBTS.values() for one in own.values()]
    by_truth = scored.groupby(["image", scored["doubtful"] == ""])["score"]
    for image in DOUBTS:
        assert by_truth.max()[image, False] < by_truth.min()[image, True]
    assert json.loads(scored["found"][1]).keys() == {"cat"}


def test_a_window_is_transformers_own_head_on_its_patches(checker):
    torch = need("torch")
    model = need("transformers").SiglipVisionModel.from_pretrained(
        checker.spec.model, revision=checker.spec.revision
    )
    tower = getattr(model, "vision_model", model)
    pixels = checker.prepare_images([open_image(PHOTOS / "coffee.png")])
    with torch.inference_mode():
        found = tower(torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
        top_right = found.last_hidden_state.reshape(1, 14, 14, -1)[:, :4, 10:].flatten(1, 2)
        theirs = torch.cat([found.pooler_output, tower.head(top_right)])
    ours = torch.from_numpy(checker.embed_pixels(pixels)).reshape(50, -1)[[0, 7]]
    assert torch.cosine_similarity(ours, theirs).min() > 0.9999


@pytest.mark.parametrize("method", ["grounded", "papsp"])
def test_what_is_no_caption_gets_a_problem_that_says_why(photos, method):
    rows = [{"image": "photos/a.png", "prediction": text} for text in [*NO_CAPTIONS, *CAPTIONS]]
    scored = Scorer("memory", method=method).score(rows)
    assert scored["score"].isna().tolist() == [True] * len(NO_CAPTIONS) + [False] * len(CAPTIONS)
    for why, problem in zip(NO_CAPTIONS.values(), scored["problem"], strict=False):
        assert why in problem


@pytest.mark.parametrize(("text", "why"), NO_CAPTIONS.items())
def test_a_captioner_is_added_by_the_same_rule(sample, text, why):
    rows = [{"image_id": 1, "caption": "A dog."}, {"image_id": 2, "caption": text}]
    with pytest.raises(ValueError, match=f"2: the caption .*{why}"):
        _captions(rows, sample.dataset("coco"))
