from dataclasses import replace

import numpy as np
import pytest

from mapapsp_core import benchmark, scores
from mapapsp_core.chapters import blind


def test_each_answer_is_shown_another_image_and_one_images_answers_the_same_one():
    whole, shown = benchmark("vl_checklist"), []

    def looking(items):
        shown.append(items.images)
        return np.zeros(len(items))

    blind.with_other_images(looking)(whole)
    own = whole.items.images
    assert (shown[0] != own).any(axis=1).all()
    assert len(np.unique(np.hstack([own, shown[0]]), axis=0)) == len(np.unique(own, axis=0))
    assert (np.unique(shown[0], axis=0) == np.unique(own, axis=0)).all()


def test_one_proxy_for_all_is_deaf_to_which_image_an_answer_has():
    whole, score = benchmark("foil"), scores.MaPapsp("in_domain")
    mixed = replace(whole, vectors=replace(whole.vectors, images=whole.vectors.images[::-1]))
    control = blind.with_one_proxy(score)
    assert control(whole)[0] == pytest.approx(control(mixed)[0], abs=1e-3)
    assert score(whole.items) != pytest.approx(score(mixed.items), abs=0.1)


def test_on_swapped_captions_a_blind_score_is_as_often_for_an_answer_as_against():
    whole = benchmark("coco_swapped")
    odds = blind.with_one_proxy(scores.MaPapsp())(whole)[0]
    for_the_truth = np.where(whole.losses(), -odds, odds)
    assert for_the_truth[0::2] == pytest.approx(-for_the_truth[1::2], abs=1e-6)
