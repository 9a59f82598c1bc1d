import numpy as np
import pytest
from scipy.stats import f_oneway

from mapapsp_core import benchmark, compare
from mapapsp_core.chapters import geometry
from mapapsp_core.store.folder import Entry
from mapapsp_core.study.results import select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace


def test_variance_explained_matches_scipys_f_statistic():
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 2, 5], 60)
    values = rng.normal(size=60) + labels / 4
    f = f_oneway(*(values[labels == label] for label in (0, 2, 5))).statistic
    assert geometry.variance_explained(values, labels) == pytest.approx(2 * f / (2 * f + 57))


def test_a_reference_score_pairs_an_image_with_its_own_captions():
    work = Workspace(Settings(device="cpu"))
    scores = geometry.reference_scores(work).query("dataset == 'coco'")
    images, captions = (work.table(Entry("coco", kind)) for kind in ("images", "captions"))
    image_id = scores["image_id"].iloc[-1]
    image, texts = (t.vectors["vector"][t.rows["image_id"] == image_id] for t in (images, captions))
    found = scores.loc[scores["image_id"] == image_id, "score"].to_numpy()
    assert found == pytest.approx(texts @ image[0], abs=1e-6)


def test_the_class_explains_all_of_a_score_that_is_the_class():
    pets = benchmark("pets", device="cpu")
    mine = {"The class": lambda items: items.chosen}
    result = compare(mine, datasets="pets", resamples=100, device="cpu")
    percentiles = geometry.right_answers(result, pets)
    table = geometry.class_shares(result, percentiles, seed=0)
    real, by_chance = select(table, method="The class")["value"]
    # With c classes and n items, chance explains (c - 1) / (n - 1).
    assert (real, by_chance) == pytest.approx((1, 36 / (len(percentiles) - 1)), abs=0.005)
    assert geometry.class_figure(percentiles, table).axes[0].get_title() == "The class"
