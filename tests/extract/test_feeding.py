"""Loaders in other processes change nothing but the speed."""

import os
import sys

import numpy as np
import pytest

from mapapsp_core.data.images import UnreadableImageError, open_image
from mapapsp_core.extract import feeding
from mapapsp_core.extract.cache import OutputCache
from mapapsp_core.extract.embedding import Embedder
from tests.extract.test_job import contents
from tests.miniature import HashEncoder, fill_store, make_project, write, write_image
from tests.support import need

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="loaders are forks")


@pytest.fixture
def loaded(monkeypatch):
    need("torch")
    monkeypatch.setattr(feeding, "_IMAGES_IN_A_PIECE", 3)
    monkeypatch.setattr(feeding, "_TEXTS_IN_A_PIECE", 3)
    encoder = HashEncoder()
    encoder.loaders = 2
    return encoder


def test_other_processes_prepare_ahead_and_the_order_holds(loaded):
    taken = []

    def batches():
        for start in range(0, 100, 5):
            taken.append(start)
            yield range(start, start + 5)

    feed = feeding.Feed(lambda some: (some, [os.getpid()] * len(some)), np.array, 3, 2)
    found = feed.run(batches(), 100)
    first = next(found)
    assert 1 < len(taken) < 20
    vectors, processes = map(np.concatenate, zip(first, *found, strict=True))
    assert vectors.tolist() == list(range(100))
    assert len(set(processes) - {os.getpid()}) == 2


def test_a_store_is_the_same(loaded, mini_store, tmp_path):
    store = fill_store(make_project(tmp_path / "loaded"), loaded)
    assert contents(store.root) == contents(mini_store.root)


def test_a_job_that_fails_frees_the_batches_that_it_had_claimed(loaded, mini, monkeypatch):
    locks, lock = [], OutputCache.lock
    monkeypatch.setattr(OutputCache, "lock", lambda *a: locks.append(lock(*a)) or locks[-1])
    loaded.embed_images = lambda images: 1 / 0
    with pytest.raises(ZeroDivisionError):
        fill_store(mini, loaded)
    assert len(locks) > 1
    assert not any(one.is_locked for one in locks)


def test_an_unreadable_image_is_named_with_no_traceback(loaded, sample, tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(40)]
    for path in paths:
        write_image(path)
    write(paths[35], "not an image")
    embedder = Embedder(sample.encoder(), tmp_path / "vectors", "cpu", load=lambda _: loaded)
    found, unreadable = embedder.images(paths)
    assert (list(unreadable), len(found.rows)) == ([35], 39)
    (last,) = HashEncoder().embed_images([open_image(paths[-1])])
    assert found.vectors["vector"][-1] == pytest.approx(last, abs=1e-3)
    with pytest.raises(UnreadableImageError, match=r"^\S+35\.png: cannot identify"):
        embedder.fill("image", {path.name: path for path in paths}, print)


@pytest.mark.parametrize(("device", "sizes"), [("cpu", [32, 32, 6]), ("cuda:0", [70])])
def test_a_gpu_gets_larger_batches(sample, tmp_path, monkeypatch, device, sizes):
    monkeypatch.setattr("mapapsp_core.devices._accelerators", lambda: ["cuda", "cuda:0"])
    encoder, given = HashEncoder(), []
    encoder.embed_tokens = lambda rows, half: given.append(len(rows)) or encoder.embed_texts(rows)
    Embedder(sample.encoder(), tmp_path, device, load=lambda _: encoder).texts(
        [*map(str, range(70))]
    )
    assert given == sizes


def test_exact_vectors_never_come_from_rounded_ones(sample, tmp_path):
    for bits in (16, 32):
        embedder = Embedder(sample.encoder(), tmp_path, bits=bits, load=lambda _: HashEncoder())
        found = embedder.texts(["a cat"]).vectors["vector"]
    assert found == pytest.approx(HashEncoder().embed_texts(["a cat"]), abs=1e-7)
