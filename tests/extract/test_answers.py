"""From the publishers' files to a comparison under CHAIR, on a miniature."""

from types import SimpleNamespace

import numpy as np
import pytest

from mapapsp_core import benchmark
from mapapsp_core.chapters.hallucination import cosine_less_things, detector, fewest_words
from mapapsp_core.extract.answers import plan_claims, plan_words
from mapapsp_core.extract.job import FeatureJob, ModelJob
from mapapsp_core.extract.plans import plan_tables
from mapapsp_core.extract.rivals import plan_rivals
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.method.grounded import worded
from mapapsp_core.store.folder import Store
from mapapsp_core.store.manifests import load_profile
from tests.miniature import HashChecker, HashEncoder, write, write_image
from tests.support import need, need_negatives

CAPTIONS = {1: "A dog runs. Two cats follow a dog.", 2: "A cat sleeps."}


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    """Image 1 holds a dog, and 2 a cat. All three images' references are in the memory."""
    need_negatives()
    root = tmp_path_factory.mktemp("truth")
    images = [{"id": n, "file_name": f"{n:012d}.jpg"} for n in (1, 2, 3)]
    for image in images:
        write_image(root / "coco/val2017" / image["file_name"])
    said = {1: "a dog", 2: "a cat", 3: "a bus and a dog"}
    references = [{"id": n, "image_id": n, "caption": text} for n, text in said.items()]
    write(
        root / "coco/annotations/captions_val2017.json",
        {"images": images, "annotations": references},
    )
    write(root / "truth/instances_val2017.json", {"categories": [], "annotations": []})
    write(root / "truth/synonyms.txt", "dog\ncat\nbus")
    write(
        root / "truth/a.json",
        "\n".join(f'{{"image_id": {n}, "text": "{t}"}}' for n, t in CAPTIONS.items()),
    )
    write(root / "truth/n.json", [{"imgid": "x", "mt": "a pet", "refs": ["a cat"], "score": 0.75}])
    sample = load_profile("sample")
    own = {
        "folder": "truth",
        "options": {"coco": "../coco", "long": {"A": "a.json"}, "nebula": "n.json"},
    }
    write(root / "coco_truth.yaml", sample.dataset("coco_truth").model_dump() | own)
    write(root / "coco.yaml", sample.dataset("coco").model_dump(exclude={"predictors"}))
    write(root / "hash.yaml", {"title": "Hash", "library": "transformers", "model": "hash"})
    listed = {"encoders": ["hash.yaml"], "datasets": ["coco.yaml", "coco_truth.yaml"]}
    path = write(
        root / "p.yaml",
        listed | {"checker": "siglip2_b16", "generic_memory": "coco", "store": "store"},
    )
    survey = survey_data(profile := load_profile(path), root)
    store = Store(profile.store, profile.encoder())
    sources = [survey.source(name, store) for name in profile.datasets]
    plans = [plan for s in sources for stage in (plan_tables, plan_words) for plan in stage(s)]
    job = FeatureJob(store, lambda int8: HashEncoder())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mapapsp_core.extract.checker._load", lambda *_: HashChecker())
        job.run([*plans, *plan_claims(sources[1], job.embedder)])
    found = need("mapapsp_core.extract.models.vision").Detection
    seen = [found("dog", 0.25), found("dog", 0.5)]
    detector = SimpleNamespace(names={0: "dog", 1: "cat"}, detect=lambda image: seen)
    zoo = SimpleNamespace(get=lambda _: detector, keep_only=lambda _: None)
    ModelJob(store, zoo).run(list(plan_rivals(sources[1])))
    return lambda name: benchmark("coco_truth", predictor=name, profile=str(path), data=root)


def test_captions_and_sentences_get_their_losses_and_vectors(truth):
    long, sentences = truth("long"), truth("sentences")
    said = ["A dog runs.", "Two cats follow a dog.", "A cat sleeps."]
    assert (long.losses().tolist(), sentences.losses().tolist()) == ([1, 0], [0, 1, 0])
    assert (long.items.sentences, sentences.items.sentences) == ([*CAPTIONS.values()], said)
    for vectors in sentences.items.texts, long.items.by_sentence().vectors:
        assert vectors == pytest.approx(HashEncoder().embed_texts(said), abs=1e-3)
    assert truth("nebula").losses().tolist() == [0.25]


def test_the_memory_holds_only_the_other_image(truth):
    assert len(truth("long").items.memory("in_domain")) == 1


def test_each_claim_is_stored_with_its_sentence_and_a_score_cannot_see_its_truth(truth):
    long, sentences = truth("long"), truth("sentences")
    claims = long.claims()
    assert worded(claims) == ["dog", "cats", "two cats", "dog", "cat"]
    assert claims["is_there"].tolist() == [True, False, False, True, True]
    assert (claims["item"].tolist(), claims["sentence"].tolist()) == (
        [0, 0, 0, 0, 1],
        [0, 1, 1, 1, 2],
    )
    assert sentences.items.claims()["item"].tolist() == [0, 1, 1, 1, 2]
    assert "is_there" not in long.items.claims()


def test_the_rivals_by_hand(truth):
    long, sentences = truth("long").items, truth("sentences").items
    assert fewest_words(long).tolist() == [-8, -3]
    assert cosine_less_things(0.5, long) - cosine_less_things(0, long) == pytest.approx([-1, -0.5])
    assert np.exp(detector(truth("long"))) == pytest.approx([0.501 * 0.001, 0.001])
    assert sentences.candidates_with("all_nouns").shape[:2] == (3, 4)
