"""Search against faiss's flat index: speed on synthetic vectors, and quality on real ones."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks import vectors
from benchmarks.measure import Result, Setup, alone, race, timed
from mapapsp_core import Memory, aurc, benchmark, scores
from mapapsp_core.method.compressed import PROBED_SHARE
from mapapsp_core.method.memory_folder import MemoryFolder
from mapapsp_core.method.vectors import Vectors

K, PEER = 15, "faiss `IndexFlatIP`, search alone"


def run(setup: Setup) -> Iterator[Result]:
    """At 100,000 and at a million entries."""
    for size in (100_000, 1_000_000):
        folder = vectors.stored(setup.scratch / str(size), size).with_index("compressed")
        yield from _against_flat(folder)


def quality(setup: Setup) -> Iterator[Result]:
    """Real image queries against real captions, probing as at a million entries and as usual."""
    path = vectors.stored(setup.scratch / "real").with_index("compressed").path
    exact, rough = Memory.open(path, backend="numpy"), Memory.open(path)
    sets = [benchmark("coco", predictor="show_and_tell"), benchmark("flickr8k")]

    def outcome(memory: Memory) -> tuple[list[set[int]], list[float]]:
        rows, areas = [], []
        for one in sets:
            rows += [*memory.neighbours(one.items.images, K, encoder=memory.encoder).rows]
            for score in (scores.Proxy(), scores.MaPapsp(), scores.Fused()):
                values = score(one.items.with_memory(memory))
                areas += [aurc(values, one.losses(loss)) for loss in ("cider", "meteor")]
        return [*map(set, rows)], areas

    (true_rows, true_areas), index = outcome(exact), rough._index  # type: ignore[attr-defined]
    for probed in (index.nprobe, round(index.nlist * PROBED_SHARE)):
        index.nprobe = probed
        rows, areas = outcome(rough)
        recall = np.mean([len(a & b) / K for a, b in zip(rows, true_rows, strict=True)])
        shift = np.abs(np.subtract(areas, true_areas)).max()
        yield Result(
            f"Approximate search, {len(exact):,} real captions, {probed} of {index.nlist} lists",
            "exact search",
            f"recall {recall:.2f}; {len(areas)} AURCs move by {shift:.4f} at most",
        )


def largest(setup: Setup) -> Iterator[Result]:
    """Build and search a compressed memory of the paper's size. Needs 27 GB of disk."""
    writing, folder = timed(partial(vectors.stored, setup.scratch / "largest", 15_000_000))
    indexing, folder = timed(partial(folder.with_index, "compressed"))
    seconds, peak = alone(partial(_search, folder.path, "auto", vectors.queries()))
    yield Result(
        f"Approximate search and proxy, {folder.size:,} entries",
        "",
        f"{seconds:.1f} s, {peak:.1f} GB at peak; written in {writing / 60:.0f} min, "
        f"indexed in {indexing / 60:.0f} min, to {_index_bytes(folder) / 1e9:.1f} GB",
    )


def _against_flat(folder: MemoryFolder) -> Iterator[Result]:
    queries, flat = vectors.queries(), faiss.IndexFlatIP(folder.dimension)
    for _, shard in folder.vectors("texts").shards():
        flat.add(shard.astype(np.float32, copy=False))
    memories = [Memory.open(folder.path, backend=backend) for backend in ("numpy", "auto")]
    exact, rough = (partial(m.proxy, queries, K, encoder=m.encoder) for m in memories)
    rough()  # reads the index
    peer, first, second = race(partial(flat.search, queries, K), exact, rough)
    _, peak = alone(partial(_search, folder.path, "numpy", queries, rounds=0))
    held, size = 4 * folder.size * folder.dimension, f"{folder.size:,} entries"
    yield Result(
        f"Exact search and proxy from disk, {size}",
        PEER,
        f"{first / peer:.2f}x the time ({first:.1f} s, {peer:.1f} s); {peak:.2f} GB at peak",
    )
    smaller = held / _index_bytes(folder)
    yield Result(
        f"Approximate search and proxy, {size}",
        PEER,
        f"{peer / second:.1f}x faster ({second:.2f} s, {peer:.1f} s); index {smaller:.1f}x smaller",
    )


def _search(path: Path, backend: str, queries: Vectors, rounds: int = 1) -> float:
    memory = Memory.open(path, backend=backend)
    search = partial(memory.proxy, queries, K, encoder=memory.encoder)
    return [timed(search)[0] for _ in range(rounds + 1)][-1]


def _index_bytes(folder: MemoryFolder) -> int:
    return next(size for name, (size, _) in folder.files.items() if name.endswith(".faiss"))
