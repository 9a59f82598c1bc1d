import numpy as np
import pytest

from mapapsp_core import benchmark
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.study.swapped import nearest_couples


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_the_nearest_two_are_coupled_first_and_one_may_be_left():
    images = on_a_circle(0, 10, 13, 40, 170)
    assert nearest_couples(images).tolist() == [[1, 2], [0, 3]]
    # With each image's nearest passed over, 0 and 13 degrees are the nearest that remain.
    assert nearest_couples(images, 1).tolist() == [[0, 2], [1, 3]]


@pytest.mark.parametrize("name", ["coco_swapped", "flickr8k_swapped", "coco_swapped_far"])
def test_each_caption_is_true_once_and_false_once(name):
    swapped = benchmark(name)
    items, right = swapped.items, swapped.losses() == 0
    assert len(items) >= 900
    assert swapped.rows["image_id"].is_unique
    true = np.where(right, items.chosen, 1 - items.chosen)
    trues, falses = (items.candidates[range(len(items)), n] for n in (true, 1 - true))
    assert (trues[0::2] == falses[1::2]).all()
    assert (trues[1::2] == falses[0::2]).all()
    assert (swapped.rows["group"].to_numpy() == np.arange(len(items)) // 2).all()
    assert 0.4 < true.mean() < 0.6  # the order gives nothing away
    assert right.mean() > 0.75


def test_a_large_memory_that_was_not_searched_for_a_data_set_says_so():
    with pytest.raises(NotComputedError, match="without `large_`"):
        benchmark("coco_truth").memory("large_out_of_domain")
    assert benchmark("coco_swapped").memory("large_out_of_domain").size == 300_000
