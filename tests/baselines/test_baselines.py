from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from mapapsp_core.extract.baselines import Answer, questions, score_claims
from mapapsp_core.extract.baselines.image_only import colourfulness
from mapapsp_core.extract.baselines.objects import requirements
from mapapsp_core.extract.baselines.recoverr import recoverr
from mapapsp_core.extract.models.zoo import Zoo
from tests.support import need_negatives, unavailable

CAT = Path(str(resources.files("skimage") / "data/chelsea.png"))


@pytest.fixture(scope="module")
def zoo():
    need_negatives()
    return Zoo("cpu")


@pytest.mark.parametrize("name", ["vqascore", "seetrue", "recoverr", "geneval"])
def test_the_real_models_prefer_a_true_caption(sample, zoo, name):
    spec, claims = sample.baselines[name], [Answer(CAT, "a cat"), Answer(CAT, "a red bus")]
    models = {role: sample.model(model) for role, model in spec.models.items()}
    try:
        true, false = score_claims(spec.method, claims, zoo, models, spec.options)
    except OSError as error:
        unavailable(f"a model could not be downloaded: {error}")
    assert true > false


def test_colourfulness_by_hand():
    assert colourfulness(Image.new("RGB", (2, 2), "grey")) == 0
    assert colourfulness(Image.new("RGB", (2, 2), (80, 0, 100))) == pytest.approx(0.3 * 100)


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("two dogs on a sofa", [("dog", 2), ("couch", None)]),
        ("two men and a boy", [("person", None)]),
        ("a hot dog", [("hot dog", None)]),
        ("a rose", []),
    ],
)
def test_what_a_text_requires_of_the_detector(text, needed):
    need_negatives()
    assert requirements(text, {"dog", "couch", "person", "hot dog"}) == needed


def test_the_judge_takes_the_expected_rating():
    tools = SimpleNamespace(ask=lambda *_: np.array([[0.1, 0, 0, 0, 0.3]]))
    assert questions.rating([Answer(CAT, "x")], tools) == pytest.approx([4])


class Witness(dict):
    """Sees a dog with the given certainty. Only "There is a dog" entails anything."""

    def __init__(self, certainty):
        def entails(prompts):
            return [float("There is a dog" in prompt) for prompt in prompts]

        vlm = SimpleNamespace(describe=lambda views: ["A lawn."] * len(views))
        super().__init__(vlm=vlm, language=SimpleNamespace(yes_probability=entails))
        self.view, self.objects = lambda _: None, lambda *_: ["dog"]
        self.yes_against_no = lambda asked: [certainty if "there a" in q else 0.3 for _, q in asked]


@pytest.mark.parametrize(("certainty", "score"), [(0.9, 1.3), (0.7, 0.3)])
def test_recoverr_is_swayed_only_by_reliable_evidence(certainty, score):
    assert recoverr([Answer(CAT, "a pet")], Witness(certainty), rounds=0) == pytest.approx([score])
