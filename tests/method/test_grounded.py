from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest

from mapapsp_core import Items, Memory, benchmark, scores
from mapapsp_core.method.items import Sentences
from mapapsp_core.method.words import things

AXES = np.eye(len(things()) + 2, dtype=np.float32)  # one for each thing, so none is a synonym
SCENE, OTHER = AXES[-2:]


def near(cosine, axis=SCENE):
    return cosine * axis + np.sqrt(1 - cosine**2) * OTHER


def items_of(*sentences, image=SCENE, things=AXES[:-2]):
    """One caption. Each sentence is its cosine with `SCENE`, and its nouns."""
    vectors = np.stack([near(cosine) for cosine, _ in sentences])
    zeros = np.zeros(len(sentences), int)
    read = Sentences(zeros, vectors, [nouns for _, nouns in sentences], zeros)
    return Items(
        image[None],
        vectors[:1, None],
        np.zeros(1, int),
        "toy",
        _source=SimpleNamespace(
            memory=lambda given: given, sentences=lambda: read, thing_vectors=lambda: things
        ),
    )


def memory_of(fit, nouns=(["dog"], ["cat", "dog"], ["dog"], ["cat"])):
    """Four captions that fit alike. Three name a dog, and two a cat."""
    return Memory([near(fit)] * 4, encoder="toy", nouns_at=lambda rows: [nouns[n] for n in rows])


def log_chance(odds):
    return -log(1 + exp(-odds))


def informed(share):
    return log_chance(0.62 * log(share + 0.001) + 0.39 * log(share + 0.00001) + 5.36)


def test_a_case_worked_by_hand():
    items = items_of((0.3, ["dog"]), (0.1, ["cat", "dog"]))
    expected = informed(3 / 4) + informed(2 / 4) + 5 * 0.1  # the dog counts once
    assert scores.Grounded(memory_of(0.1))(items) == pytest.approx([expected], abs=1e-6)


def test_a_caption_that_names_nothing_is_judged_by_its_least_sentence():
    items = items_of((0.3, []), (-0.2, []))
    assert scores.Grounded(memory_of(0.1), 1)(items) == pytest.approx([-0.2])


@pytest.mark.parametrize(
    ("noun", "memory"),
    [
        ("zebra", memory_of(0.1)),
        ("dog", memory_of(0.0)),
        ("dog", Memory([near(0.1)], encoder="toy")),
        ("dog", None),
    ],
    ids=["unknown noun", "other domain", "no words", "no memory"],
)
def test_it_falls_back_to_the_image(noun, memory):
    image = 0.1 * AXES[things().index(noun)] + np.sqrt(0.99) * SCENE
    found = scores.Grounded(memory, 0)(items_of((0.1, [noun]), image=image))
    assert found == pytest.approx([log_chance(19 * 0.1 + 0.62)], abs=1e-6)


def test_a_synonym_shares_its_support():
    vectors = AXES[:-2].copy()
    vectors[things().index("puppy")] = vectors[things().index("dog")]
    items, memory = items_of((0.1, ["puppy"]), things=vectors), memory_of(0.1, [["dog"]] * 4)
    assert scores.Grounded(memory, 0)(items) == pytest.approx([informed(1 / 2)], abs=1e-6)


def test_each_caption_and_sentence_is_scored_alone():
    long, score = benchmark("coco_truth", predictor="long"), scores.Grounded()
    some = long.subset(range(5, 9))
    assert score(some.items) == pytest.approx(score(long.items)[5:9], abs=1e-4)
    sentences = benchmark("coco_truth", predictor="sentences")
    own = sentences.subset(sentences.rows["caption"].isin(some.rows["id"]))
    found = score.explain(some.items).query("role == 'sentence'")["score"].to_numpy()
    assert found == pytest.approx(score(own.items), abs=1e-4)
