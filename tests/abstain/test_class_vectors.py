"""Class sentences are embedded once, and kept in the user's cache."""

import os
from hashlib import sha256
from pathlib import Path

import pytest

from mapapsp_core import Scorer
from tests.miniature import HashEncoder, write

CLASSES = ["cat", "dog"]


@pytest.fixture
def embedded(photos, hashed):
    def count(classes=CLASSES, encoder=None):
        """How many of them a new scorer embeds."""
        hashed.seen.clear()
        scorer = Scorer(method="papsp", classes=classes, prompt="{}", encoder=encoder)
        found = scorer.items([{"image": "photos/a.png", "prediction": "cat"}]).candidates
        assert found == pytest.approx(HashEncoder().embed_texts(classes), abs=1e-7)
        return len({*hashed.seen} & {sha256(name.encode()).hexdigest() for name in classes})

    return count


def test_they_are_embedded_once_for_each_checkpoint(embedded):
    counts = embedded(), embedded(), embedded(encoder="siglip_so400m"), embedded(CLASSES[::-1])
    assert counts == (2, 0, 2, 0)


@pytest.mark.parametrize("change", [{"revision": None}, {"revision": "main"}, {"model": "."}])
def test_a_checkpoint_that_could_change_is_asked_again(embedded, sample, photos, change):
    encoder = str(write(photos / "mine.yaml", sample.encoder().model_dump(mode="json") | change))
    assert (embedded(encoder=encoder), embedded(encoder=encoder)) == (2, 2)


def test_a_cache_that_is_damaged_or_cannot_be_written_does_no_harm(embedded, photos, monkeypatch):
    embedded()
    write(next(Path(os.environ["MAPAPSP_CACHE"]).glob("*")), "damaged")
    assert (embedded(), embedded()) == (2, 0)
    monkeypatch.setenv("MAPAPSP_CACHE", str(write(photos / "a file", "")))
    assert embedded() == 2


def test_a_class_that_the_encoder_would_cut_is_refused(embedded):
    with pytest.raises(ValueError, match="1 class sentences are too long"):
        embedded(["cat", "very " * 12 + "big dog"])
