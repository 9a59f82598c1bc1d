"""A selection finds what a plain memory of the same entries would."""

import numpy as np
import pytest

from mapapsp_core import Memory
from mapapsp_core.method.derived import Selection
from mapapsp_core.method.search_cache import SearchCache
from mapapsp_core.method.shards import blocks, borrowed

RNG = np.random.default_rng(0)
TEXTS, IMAGES, QUERIES = (RNG.normal(size=(n, 8)) for n in (900, 900, 6))
FEW, ODD = np.arange(0, 900, 30), np.arange(1, 900, 2)


def cached(memory):
    """A selection of all its entries, whose searches are kept."""
    return Selection([(memory, np.arange(len(memory)))], SearchCache())


def subset(memory, rows):
    return Selection([(memory, rows)])


def plain(rows=slice(None)):
    return Memory(TEXTS[rows], IMAGES[rows], encoder="e")


@pytest.mark.parametrize("search", ["text", "image"])
@pytest.mark.parametrize(
    ("wrapped", "rows"),
    [
        (cached(plain()), slice(None)),
        (subset(cached(plain()), FEW), FEW),  # too few are among the whole memory's nearest
        (cached(subset(plain(), ODD)), ODD),
        (Selection.joining([plain(slice(3)), cached(plain(slice(3, None)))]), slice(None)),
        (subset(Selection.joining([plain(slice(450)), plain(slice(450, None))]), ODD), ODD),
    ],
)
def test_selections_combine(wrapped, rows, search):
    for k in (2, 20):
        ours, expected = (
            memory.proxy(QUERIES[[0, 1, 0, 5]], k, encoder="e", search=search)
            for memory in (wrapped, plain(rows))
        )
        assert ours == pytest.approx(expected, abs=1e-6)


def test_a_subset_far_from_one_query_is_searched_anew_for_it():
    far = np.sort(np.argsort(TEXTS @ QUERIES[0] / np.linalg.norm(TEXTS, axis=1))[:300])
    ours, expected = (
        memory.neighbours(QUERIES, 5, encoder="e") for memory in (subset(plain(), far), plain(far))
    )
    assert (ours.rows == expected.rows).all()


def test_tied_entries_are_taken_in_their_order():
    memory = cached(Memory([[0, 1], *[[1, 0]] * 30], encoder="e"))
    assert memory.neighbours([[1, 0]], 3, encoder="e").rows.tolist() == [[1, 2, 3]]


def test_a_build_makes_a_large_search_once(tmp_path, monkeypatch):
    queries, texts = RNG.normal(size=(1000, 24)), RNG.normal(size=(2500, 24))
    first = Memory(texts, encoder="e", cache=SearchCache(tmp_path)).neighbours(
        queries, 7, encoder="e"
    )
    monkeypatch.setattr(Memory, "_search", None)
    again = Memory(texts, encoder="e", cache=SearchCache(tmp_path)).neighbours(
        queries, 3, encoder="e"
    )
    assert (again.rows == first.rows[:, :3]).all()


def test_borrowed_rows_read_like_their_copy():
    texts, images = TEXTS.astype(np.float32), IMAGES.astype(np.float32)
    lent = borrowed([(texts, FEW), (borrowed([(images, ODD)]), np.arange(5, 9))])
    copy, rows = np.vstack([texts[FEW], images[ODD][5:9]]), np.array([[33, 0], [29, 30]])
    assert lent.shape == copy.shape
    assert (lent[rows] == copy[rows]).all()
    assert (np.vstack([block for _, block in blocks(lent, 7)]) == copy).all()
    assert [start for start, _ in blocks(lent, 20)] == [0, 20, 30]
