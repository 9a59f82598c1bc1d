"""A second run embeds only what is new, from a cache that is private and bounded."""

import os
import stat
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from mapapsp_core import Scorer
from mapapsp_core.extract import recent
from tests.miniature import HashChecker
from tests.support import need

ROWS = [
    {"image": "photos/a.png", "prediction": "A cat sits. A dog runs."},
    {"image": "photos/Café.png", "prediction": "A cat sits. A red cup stands."},
]


@pytest.fixture
def file():
    return Path(os.environ["MAPAPSP_CACHE"], "vectors.sqlite")


def test_after_an_edit_only_the_new_words_are_embedded(photos, hashed, mapapsp, monkeypatch, file):
    need("spacy")
    checker = HashChecker()
    monkeypatch.setattr("mapapsp_core.extract.checker._load", lambda *_: checker)

    def run(rows, name):
        hashed.seen, checker.seen = [], []
        pd.DataFrame(rows).to_csv(f"{name}.csv")
        mapapsp("score", f"{name}.csv", "--out", f"{name}_scored.csv")
        return pd.read_csv(f"{name}_scored.csv")

    edited = [ROWS[0] | {"prediction": "A cat sits. A horse runs."}, ROWS[1]]
    run(ROWS, "first")
    again = run(edited, "second")
    assert (len(hashed.seen), len(checker.seen)) == (2, 1)  # caption and sentence; the horse
    file.unlink()
    pd.testing.assert_frame_equal(again, run(edited, "second"), check_exact=True)
    assert len(checker.seen) > 100


def test_an_image_that_is_replaced_with_its_size_and_date_is_embedded_again(photos):
    def digest_of(colour):
        Image.new("RGB", (8, 8), colour).save("a.bmp")
        os.utime("a.bmp", (0, 0))
        return Scorer(method="papsp").score([ROWS[0] | {"image": "a.bmp"}])["image_digest"][0]

    assert digest_of("red") != digest_of("blue")


def test_each_precision_has_its_own_vectors(photos, hashed, monkeypatch):
    monkeypatch.setattr("mapapsp_core.abstain.scorer.has_half", lambda _: True)
    counts = []
    for bits in (16, 32, 16):
        hashed.seen.clear()
        Scorer(method="papsp", precision=bits, device="cpu").score(ROWS)
        counts.append(len(hashed.seen))
    assert counts == [4, 4, 0]


def test_it_holds_no_words_or_names_and_only_its_owner_reads_it(photos, file):
    Scorer(method="papsp").score(ROWS)
    assert [*file.parent.iterdir()] == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any(words in file.read_bytes() for words in (b"cat sits", b"a.png"))


def test_the_oldest_make_room(file, monkeypatch):
    monkeypatch.setattr(recent, "MOST_BYTES", 200_000)
    keys = [*map(str, range(300))]
    for key in keys:
        recent.keep(file, "maker", [(key, "", bytes(3072))])
    held = [key for key, _, _ in recent.recall(file, "maker", keys)]
    assert (len(held) > 30, held) == (True, keys[-len(held) :])
    assert file.stat().st_size < 220_000


def test_a_vector_that_was_damaged_is_not_given(file):
    recent.keep(file, "maker", [("a", "", b"first vector"), ("b", "", b"second vector")])
    file.write_bytes(file.read_bytes().replace(b"first", b"fir5t"))
    assert recent.recall(file, "maker", "ab") == [("b", "", b"second vector")]
