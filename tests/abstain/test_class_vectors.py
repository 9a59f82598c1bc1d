import os
from pathlib import Path

import pytest

from mapapsp_core.abstain.embedding import class_vectors
from tests.miniature import HashEncoder, write

SENTENCES = ["a cat", "a dog"]


def embedded(spec, sentences=SENTENCES):
    """How many of them a new run embeds."""
    encoder = HashEncoder()
    found = class_vectors(spec, lambda: encoder, sentences)
    assert found == pytest.approx(HashEncoder().embed_texts(sentences), abs=1e-7)
    return len(encoder.seen)


def test_they_are_embedded_once_for_each_checkpoint_and_list(sample):
    spec, other = sample.encoder(), sample.encoder("siglip_so400m")
    counts = embedded(spec), embedded(spec), embedded(other), embedded(spec, SENTENCES[::-1])
    assert counts == (2, 0, 2, 2)


@pytest.mark.parametrize("change", [{"revision": None}, {"revision": "main"}, {"model": "."}])
def test_a_checkpoint_that_could_change_is_asked_again(sample, change):
    spec = sample.encoder().model_copy(update=change)
    assert (embedded(spec), embedded(spec)) == (2, 2)


def test_a_cache_that_is_damaged_or_cannot_be_written_does_no_harm(sample, tmp_path, monkeypatch):
    embedded(spec := sample.encoder())
    write(next(Path(os.environ["MAPAPSP_CACHE"]).rglob("*.parquet")), "damaged")
    assert (embedded(spec), embedded(spec)) == (2, 0)
    monkeypatch.setenv("MAPAPSP_CACHE", str(write(tmp_path / "a file", "")))
    assert embedded(spec) == 2
