import subprocess
import sys

import numpy as np
import pytest

from mapapsp_core import Memory
from mapapsp_core.method import search
from mapapsp_core.method.vectors import unit
from tests.support import need

TEXTS = [[1, 0], [0, 1], [-1, 0]]


def test_hand_worked_proxy():
    memory = Memory(TEXTS, encoder="e")
    assert memory.neighbours([[3, 4]], 2, encoder="e").rows.tolist() == [[1, 0]]
    assert memory.proxy([[3, 4]], 2, encoder="e")[0] == pytest.approx([3 / 7, 4 / 7])


def test_negative_similarities_get_no_weight_and_never_divide_by_zero():
    memory = Memory([[1, 0], [-1, 0]], encoder="e")
    assert memory.proxy([[1, 0]], 2, encoder="e")[0] == pytest.approx([1, 0], abs=1e-5)
    opposed = Memory([[1, 0], [0, 1]], encoder="e")
    assert opposed.proxy([[-3, -4]], 2, encoder="e")[0] == pytest.approx([0.5, 0.5])


def test_only_captions_with_an_image_serve_an_image_search():
    memory = Memory(TEXTS, [[0, 1], [1, 0]], image_rows=[1, 2], encoder="e")
    assert memory.neighbours([[1, 0]], 1, encoder="e", search="image").rows.tolist() == [[2]]
    assert memory.proxy([[1, 0]], 1, encoder="e", search="image").tolist() == [[-1, 0]]
    assert memory.proxy([[1, 0]], 1, encoder="e", average="image").tolist() == [[0, 1]]


@pytest.mark.parametrize("backend", ["faiss", "numpy", "torch:cpu"])
def test_every_backend_finds_what_a_full_sort_finds(backend, monkeypatch):
    if backend.startswith("torch"):
        need("torch")
    monkeypatch.setattr(search, "_KEY_BLOCK", 33)  # leaves a last block smaller than K
    monkeypatch.setattr(search, "_KEY_BLOCK_ON_A_GPU", 33)
    monkeypatch.setattr(search, "_KEYS_WORTH_THREADS", 50)
    monkeypatch.setattr(search, "_QUERY_BLOCK", 7)
    rng = np.random.default_rng(0)
    keys, queries = rng.normal(size=(100, 8)), rng.normal(size=(30, 16))[:, ::2]  # float64, strided
    found = Memory(keys, encoder="e", backend=backend).neighbours(queries, 5, encoder="e")
    similarities = unit(queries, "") @ unit(keys, "").T
    assert (found.rows == np.argsort(-similarities)[:, :5]).all()
    assert found.similarities == pytest.approx(-np.sort(-similarities)[:, :5], abs=1e-6)


def test_on_macos_a_search_imports_neither_faiss_nor_torch():
    code = (
        "import sys; from mapapsp_core import Memory; sys.platform = 'darwin';"
        "Memory([[1, 0]], encoder='e').neighbours([[1, 0]] * 64_000, 1, encoder='e');"
        "print({'faiss', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 4}, "K = 4 is above the memory's size of 3"),
        ({"k": 0}, "at least 1"),
        ({"k": 1.5}, "whole number"),
        ({"encoder": "other"}, "another encoder.*'e'.*'other'"),
        ({"queries": [[1, 0, 0]]}, "3 and 2 dimensions"),
        ({"queries": [[np.nan, 0]]}, "NaN"),
        ({"queries": [[0, 0]]}, "zero vector"),
        ({"queries": []}, "empty"),
        ({"search": "image"}, "only captions"),
    ],
)
def test_a_bad_query_names_its_cause(change, message):
    arguments = {"queries": [[1, 0]], "k": 1, "encoder": "e"} | change
    with pytest.raises(ValueError, match=message):
        Memory(TEXTS, encoder="e").proxy(**arguments)


def test_a_bad_memory_names_its_cause():
    with pytest.raises(ValueError, match="empty"):
        Memory([], encoder="e")
    with pytest.raises(ValueError, match="lengths differ: 1 images for 3 captions"):
        Memory(TEXTS, [[1, 0]], encoder="e")
    with pytest.raises(ValueError, match="from 0 to 2"):
        Memory(TEXTS, [[1, 0]], image_rows=[-1], encoder="e")


def test_equal_queries_are_searched_once_and_the_earlier_of_tied_entries_wins(monkeypatch):
    asked = []

    def counting(queries, *others):
        asked.append(len(queries))
        return search.nearest(queries, *others)

    monkeypatch.setattr("mapapsp_core.method.memory.nearest", counting)
    memory = Memory([[0, 1], [1, 0], [0, 1]], encoder="e", backend="faiss")
    found = memory.neighbours([[0, 1], [4, 3], [0, 1]], 3, encoder="e")
    assert (found.rows.tolist(), asked) == ([[0, 2, 1], [1, 0, 2], [0, 2, 1]], [2])
