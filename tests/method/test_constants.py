from dataclasses import replace

import numpy as np
import pytest

from mapapsp_core import Items, benchmark, compare, scores
from mapapsp_core.files import digest
from mapapsp_core.method import consensus, few_shot, fused
from mapapsp_core.method.constants import shipped


def test_a_shipped_constant_changes_only_with_its_recipe():
    """Saved thresholds and the store's terms know these scores by `RECIPE` alone."""
    assert (fused.RECIPE, digest(shipped()["fused"])) == (1, "a20f5b627032c021e7bee672")
    assert (consensus.RECIPE, digest(shipped()["consensus"])) == (1, "117ee565c0c8cfa0d8b13601")


def test_the_shipped_values_are_no_change():
    assert scores.Fused(constants=shipped()["fused"]["matching"]) == scores.Fused()
    assert scores.Fused(constants={"voters": 7.0, "fade": 1.5}).constants == {"voters": 7}


@pytest.mark.parametrize(
    ("constants", "words"),
    [
        ({"wieght": 1}, "not one of this score's constants: caption_weight"),
        ({"voters": 2.5}, "positive whole number"),
        *(({"fade": bad}, "positive number") for bad in (0, -1, np.nan, np.inf, "2", None)),
    ],
)
def test_a_bad_constant_is_named(constants, words):
    with pytest.raises(ValueError, match=words):
        scores.Fused(constants=constants)


@pytest.mark.parametrize(
    ("score", "name"),
    [
        *((scores.Fused(), name) for name in ("coco", "pets", "vl_checklist")),
        (few_shot.FewShot(few_shot.knn), "pets"),
    ],
)
def test_each_constant_has_a_say(score, name):
    items = benchmark(name, part="validation").items
    if score.kind == "fused" and name == "pets":  # with ten images a class, nothing fades
        score = replace(score, memory=scores.Part("in_domain", shots=3))
    for constant, value in score.constants_for(items.task).items():
        assert not np.allclose(replace(score, constants={constant: 2 * value})(items), score(items))


def test_consensus_takes_other_constants_where_it_has_the_words():
    memory = consensus.WordedMemory(np.float32([[0.1, 0.99**0.5]]), ["a dog"], "e")
    image, caption = np.float32([[1, 0]]), np.float32([[[0, 1]]])
    items = Items(image, caption, np.array([0]), "e", sentences=["a dog"])
    score = scores.Consensus(memory, constants={"weight": 2, "usual_evidence": 0.4})
    assert score(items) == pytest.approx([0 + 2 * (1 - 0.1 - 0.4)], abs=1e-6)


def test_the_stored_terms_never_answer_for_other_constants():
    both = {"As shipped": scores.Consensus(), "Other": scores.Consensus(constants={"weight": 1})}
    found = compare(both, datasets="coco", part="validation", resamples=100)
    assert set(found.measured().frame["method"]) == {"As shipped"}
