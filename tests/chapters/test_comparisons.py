"""The modules of the chapters that are built on `compare`."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mapapsp_core import Items, aurc, benchmark, compare, scores
from mapapsp_core.chapters import baselines, controls, memory_size, negatives, predictors
from mapapsp_core.chapters.fine_tuning import fit_head
from mapapsp_core.extract.runs import nearest_mean
from mapapsp_core.store.folder import Entry
from mapapsp_core.study.results import select
from tests.support import changed


def test_margin_by_hand():
    items = Items(np.float32([[3, 4], [3, 4]]), np.eye(2), np.array([1, 0]), "e")
    assert scores.Margin()(items) == pytest.approx([0.2, -0.2])


def test_the_trained_selector_learns_real_errors_but_cannot_recall_random_ones(monkeypatch):
    real, selector = benchmark("pets", part="validation"), baselines.trained_selector
    assert roc_auc_score(1 - real.losses(), selector(real)[0]) > 0.8
    noise = np.random.default_rng(0).integers(2, size=370)
    random = replace(real, rows=real.rows.assign(zero_one=noise))
    monkeypatch.setattr(baselines, "load_benchmark", lambda *_: random)
    assert roc_auc_score(1 - noise, selector(random)[0]) < 0.58


def test_the_baselines_judge_the_captions_that_they_were_shown():
    judged = baselines.judged_items(benchmark("coco"))
    assert (judged.predictor, len(judged.rows)) == ("show_and_tell", 300)


def test_a_head_learns_to_swap_two_classes_unless_the_ridge_forbids_it():
    images, texts = np.float32([[1, 0.9], [0.9, 1]]), np.eye(2, dtype="f4")
    for ridge, expected in {0.001: [1, 0], 1e6: [0, 1]}.items():
        tuned = images + images @ fit_head(images, texts, np.array([1, 0]), ridge)
        assert tuned.argmax(axis=1).tolist() == expected


def test_few_shot_takes_the_nearest_class_mean():
    shots, labels = np.array([[1, 0], [0, 1], [1, -0.5]]), np.array([7, 7, 3])
    assert nearest_mean(np.array([[1, 0.5], [1, 0]]), shots, labels).tolist() == [7, 3]


def test_each_example_stands_beside_its_own_negatives(snapshot):
    shown = negatives.example_table(changed(snapshot, examples=3)).sections
    assert [[row[0] for row in own] for own in shown.values()] == [[*negatives.kinds(snapshot)]] * 3
    for caption, made in shown.items():
        for negative in dict(made)["One noun"].split(" / "):
            assert len(set(caption.split()) - set(negative.split()) - {"a", "an", "A", "An"}) == 1


def test_a_store_may_lack_the_wording_of_rules(snapshot, tmp_path):
    left_out = shutil.ignore_patterns("rewritten-*noun*", "captions*", "negatives*", "predic*")
    shutil.copytree(
        snapshot.store.root / "siglip_b16/coco", tmp_path / "siglip_b16/coco", ignore=left_out
    )
    first, *_ = negatives.example_table(changed(snapshot, store=tmp_path)).sections.values()
    assert [row[0] for row in first] == ["Flan-T5 base"]


def test_the_slope_is_numpys_line_through_the_mean_of_each_size():
    swept = scores.labelled(
        scores.MaPapsp(scores.Part("in_domain", s)) for s in (0.005, 0.2, 0.5, 1)
    )
    result = compare(swept, datasets="pets", resamples=100, draws=3)
    too_small, *_ = select(result.frame, metric="aurc")["note"]
    assert "fewer entries" in too_small
    points = select(result.frame, metric="aurc").dropna(subset="value")
    slope = np.polyfit(np.log2(points["entries"]), points["value"], 1)[0]
    extended = points["value"].iloc[-1] + slope * np.log2(15e6 / points["entries"].max())
    assert [*memory_size.trends(result)["value"]] == pytest.approx([slope, max(extended, 0)])
    fifth = select(memory_size.over_a_fifth(result).frame, metric="gain_over_fifth")
    assert fifth[["method", "against"]].to_numpy().tolist() == [[[*swept][3], [*swept][1]]]

    draws = [replace(benchmark("pets"), draw=draw) for draw in range(3)]
    areas = [aurc(swept[[*swept][1]](one.items), one.losses()) for one in draws]
    (spread,) = select(result.frame, metric="aurc_range", share=0.2).itertuples()
    assert len(set(areas)) == 3
    assert (spread.ci_low, spread.value, spread.ci_high) == pytest.approx(
        (min(areas), np.mean(areas), max(areas))
    )


def test_the_perfect_memory_is_the_images_own_first_two_references():
    coco = benchmark("coco")
    held_out = controls.without_first_references(coco)
    assert held_out.rows["image_id"].equals(coco.rows["image_id"])
    assert 0.7 < np.corrcoef(held_out.rows["cider"], coco.rows["cider"])[0, 1] < 0.99
    table = coco.work.table(Entry("coco", "references"))
    proxy = table.vectors["vector"][table.rows["image_id"] == coco.rows["image_id"][7]][:2].sum(0)
    expected = proxy @ coco.items.texts[7] / np.linalg.norm(proxy)
    assert controls.own_references(held_out)[0][7] == pytest.approx(expected, abs=1e-5)


def test_vinvl_cannot_have_seen_245_of_the_test_images():
    assert len(predictors.unseen_images(benchmark("coco")).rows) == 245
