import errno
import json
import os

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import Memory
from mapapsp_core.method.memory_folder import MemoryFolder
from mapapsp_core.method.vectors import unit
from tests.support import ROOT

RNG = np.random.default_rng(0)
TEXTS, IMAGES, QUERIES = (unit(RNG.normal(size=(n, 16)), "") for n in (3000, 1500, 40))


def grown(folder, stop):
    """Every second entry has an image."""
    rows = np.arange(folder.size, stop)
    entries = pd.DataFrame({"caption": rows.astype(str), "image": np.where(rows % 2, "", "x")})
    return folder.appended(str(stop), entries, TEXTS[rows], IMAGES[rows[::2] // 2])


@pytest.fixture
def folder(tmp_path):
    return grown(grown(MemoryFolder(tmp_path, {"name": "e"}), 700), 2000)


def nearest(memory, k=5):
    return memory.neighbours(QUERIES, k, encoder="e").rows


@pytest.mark.parametrize("search", ["text", "image"])
@pytest.mark.parametrize("average", ["text", "image"])
def test_on_disk_it_gives_what_it_gives_in_ram(folder, search, average):
    texts, images = TEXTS[:2000].astype("f2"), IMAGES[:1000].astype("f2")
    held = Memory(texts, images, image_rows=np.arange(0, 2000, 2), encoder="e")
    ours, expected = (
        memory.proxy(QUERIES[:8], 5, encoder="e", search=search, average=average)
        for memory in (Memory.open(folder.path), held)
    )
    assert ours == pytest.approx(expected, abs=1e-3)
    assert folder.captions(np.array([1999, 3, 700])) == ["1999", "3", "700"]


def test_the_index_finds_most_neighbours_and_follows_appends(folder):
    longer = grown(folder.with_index("compressed"), 3000)
    exact = nearest(Memory.open(folder.path, backend="numpy"))
    assert (nearest(Memory.open(folder.path)) == exact).all()  # a stale index is not used
    longer = longer.with_index("auto")
    assert [path.name for path in folder.path.glob("*.faiss")] == ["index-3000.faiss"]
    assert np.mean(nearest(Memory.open(folder.path)) == exact) > 0.8
    assert (nearest(Memory.open(folder.path), k=2900) >= 0).all()  # more than the probed lists hold
    longer.with_index("exact")
    assert not list(folder.path.glob("*.faiss"))


def test_a_large_memory_is_compressed_unasked(folder, monkeypatch):
    assert not folder.with_index("auto").indexed
    monkeypatch.setattr("mapapsp_core.method.memory_folder.COMPRESSED_FROM", 2000)
    assert folder.with_index("auto").indexed == 2000


@pytest.mark.parametrize("writes", range(6))
def test_a_full_disk_at_any_write_leaves_a_usable_memory(folder, monkeypatch, writes):
    allowed = iter(range(writes))

    def sync(_):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        grown(folder, 3000).with_index("compressed")
    monkeypatch.undo()
    left = MemoryFolder.open(folder.path)
    assert left.size == (2000 if writes < 4 else 3000)
    assert (
        nearest(Memory.open(folder.path), 1)[:, 0] == (QUERIES @ TEXTS[: left.size].T).argmax(1)
    ).all()


def test_damage_is_named(folder):
    shard, manifest = folder.path / "00001.texts.f16", folder.path / "memory.json"
    shard.write_bytes(shard.read_bytes()[::-1])
    with pytest.raises(ValueError, match=r"00001\.texts\.f16 is damaged"):
        Memory.open(folder.path)
    shard.write_bytes(b"short")
    with pytest.raises(ValueError, match="cut short"):
        Memory.open(folder.path)
    manifest.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(OSError, match="upgrade"):
        Memory.open(folder.path)
    manifest.write_text("{")
    with pytest.raises(ValueError, match=r"memory\.json is damaged"):
        Memory.open(folder.path)


def test_version_1_still_opens():
    memory = Memory.open(ROOT / "tests/formats/memory_v1")
    found = memory.neighbours([[0, 1]], 1, encoder="toy", search="image").rows[0]
    assert memory.folder.captions(found) == ["north"]
    assert memory.proxy([[3, 4]], 2, encoder="toy")[0] == pytest.approx([3 / 7, 4 / 7])
