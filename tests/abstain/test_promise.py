"""The promise through the default commands, on a population whose every loss is known."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mapapsp_core import benchmark, compare, scores
from mapapsp_core.method.vectors import unit
from mapapsp_core.report.pooling import gains

RISK, DELTA, DRAWS = 0.12, 0.1, 60


@pytest.fixture
def ucf(photos, hashed):
    """UCF-101's test items as files. The encoder reads an item's number, and gives its vector."""
    one = benchmark("ucf101")
    items, labels = one.items, one.rows["label"].to_numpy()
    hashed.embed_images = lambda images: items.images[[_number(image) for image in images]]
    hashed.embed_texts = lambda texts: unit([items.candidates[int(t[18:-1])] for t in texts], "")
    for n in range(len(labels)):
        Image.new("RGB", (1, 1), (n // 256, n % 256, 0)).save(f"photos/{n}.png")
    (photos / "classes.txt").write_text("\n".join(f"sport{c}" for c in range(101)))
    columns = {"prediction": items.chosen, "label": labels}
    named = {name: [f"sport{c}" for c in column] for name, column in columns.items()}
    return pd.DataFrame({"image": [f"photos/{n}.png" for n in range(len(labels))], **named})


def _number(image):
    high, low, _ = image.getpixel((0, 0))
    return 256 * high + low


def test_repeats_and_an_overlapping_memory_break_it_at_most_delta_of_the_time(ucf, mapapsp):
    rng = np.random.default_rng(0)
    ucf.sample(frac=0.6, random_state=0).drop(columns="prediction").to_csv("shots.csv")
    ucf.to_csv("all.csv")
    mapapsp("memory", "build", "shots.csv", "--out", "shots")
    mapapsp("score", "all.csv", "--classes", "classes.txt", "--memory", "shots", "--out", "s.csv")
    scored = pd.read_csv("s.csv")
    new = scored[~scored["in_memory"]]  # the images that a user meets later

    def outcomes(table):
        """Each draw has 500 images, five times each. NaN if it certifies nothing."""
        for _ in range(DRAWS):
            drawn = table.iloc[rng.integers(len(table), size=500)]
            # Two draws of one item stand for two images of the population.
            drawn.assign(image_digest=range(500)).iloc[np.arange(2500) // 5].to_csv("drawn.csv")
            saved = json.loads(mapapsp("calibrate", "drawn.csv", "--risk", RISK, "--json").stdout)
            yield new.loc[new["score"] >= (saved["threshold"] or np.inf), "loss"].mean()

    ours, unmarked = (np.array([*outcomes(t)]) for t in (scored, scored.assign(in_memory=False)))
    assert np.mean(ours > RISK) <= DELTA < np.mean(unmarked > RISK)
    assert np.mean(ours >= 0) > 0.5


@pytest.mark.parametrize("shots", [1, 2, 3, 5, (1, 15), (1, 2, 3, 5, 10)])
def test_few_labelled_images_are_no_worse_than_none(shots):
    fused = scores.Fused(scores.Part("in_domain", shots=shots))
    both = {"Softmax": scores.Contrastive(), "Fused": fused}
    found = gains(compare(both, datasets="classification", resamples=100).frame)
    assert (len(found), found["value"].min() > -5) == (3, True)
