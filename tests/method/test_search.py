import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mapapsp_core import Memory
from mapapsp_core.method import search
from tests.support import need

SIMILARITIES = st.sampled_from([0.0, -0.0, 0.5, -0.5]) | st.floats(allow_nan=False, width=32)


@given(
    arrays(np.int64, (2, 9), elements=st.integers(-1, 2**31)),
    arrays(np.float32, (2, 9), elements=SIMILARITIES),
)
def test_the_nearest_come_first_and_of_equals_the_earliest(rows, similarities):
    expected = np.take_along_axis(rows, np.lexsort((rows, -similarities)), 1)[:, :5]
    assert search.best_of(rows, similarities, 5).rows.tolist() == expected.tolist()


@pytest.mark.parametrize(("room", "crossings"), [(2**20, 1), (100, 2)])
def test_a_memory_that_fits_stays_on_the_device_until_it_is_freed(monkeypatch, room, crossings):
    need("torch")
    crossed, blocks, held = [], search.blocks, len(search._on_devices)
    monkeypatch.setattr(search, "blocks", lambda *given: crossed.append(1) or blocks(*given))
    monkeypatch.setattr(search, "_BYTES_KEPT_WITHOUT_CUDA", room)
    memory = Memory(np.eye(8), encoder="e", backend="torch:cpu")
    found = [memory.neighbours(np.eye(8)[[n]], 1, encoder="e").rows.item() for n in (3, 5)]
    assert (found, len(crossed)) == ([3, 5], crossings)
    del memory
    assert len(search._on_devices) == held
