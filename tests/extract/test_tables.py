import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from mapapsp_core.files import SHARED_WORK
from mapapsp_core.method.vectors import unit
from mapapsp_core.store import tables
from mapapsp_core.store.folder import Entry, NotComputedError, Store, classes_entry
from mapapsp_core.store.snapshot import write_snapshot
from mapapsp_core.store.tables import Principal, StoreError, Table, read_table, write_table
from mapapsp_core.store.timings import load_timings
from tests.support import ROOT


def random_table(n=200, dimension=63, seed=0):
    vectors = unit(np.random.default_rng(seed).normal(size=(n, dimension)) + 0.5, "")
    return Table(pd.DataFrame({"id": [f"é{i}" for i in range(n)]}), {"vector": vectors}, {"a": 1})


@pytest.mark.parametrize("n", [1, 200])
@pytest.mark.parametrize(("bits", "cosine"), [(16, 0.99999), (8, 0.9999), (4, 0.97)])
def test_round_trip(tmp_path, n, bits, cosine):
    table = random_table(n)
    write_table(tmp_path / "t.parquet", table, bits)
    found = read_table(tmp_path / "t.parquet")
    assert (found.rows["id"].tolist(), found.provenance) == (table.rows["id"].tolist(), {"a": 1})
    assert (found.vectors["vector"] * table.vectors["vector"]).sum(axis=1).min() > cosine
    assert pd.read_parquet(tmp_path / "t.parquet").columns.tolist() == ["id", "vector"]


@pytest.mark.parametrize("step", [0.02, 0.25, 1.0])
def test_principal_components_err_as_rounding_to_their_step_does(tmp_path, step):
    table = random_table(n=4000)
    write_table(tmp_path / "t.parquet", table, Principal(step))
    found, exact = read_table(tmp_path / "t.parquet"), table.vectors["vector"]
    assert (found.precision, found.rows.equals(table.rows)) == (Principal(step), True)
    # Rounding's error has a variance of step² / 12. The finest is widened to fit in a byte.
    error = (found.vectors["vector"] - exact).var() / exact.var(axis=0).mean()
    assert 0.85 < error / (step**2 / 12) < (1.05 if step > 0.1 else 5)


def test_principal_components_beat_4_bits_where_a_few_directions_dominate(tmp_path):
    random = np.random.default_rng(0)
    spread, turn = 1 / np.arange(1, 65), np.linalg.qr(random.normal(size=(64, 64))).Q
    exact = unit(random.normal(size=(5000, 64)) * spread @ turn, "")
    sizes, errors = [], []
    for precision in (4, Principal(0.3)):
        table = Table(pd.DataFrame({"id": np.zeros(5000)}), {"vector": exact}, {})
        write_table(path := tmp_path / "t.parquet", table, precision)
        sizes.append(path.stat().st_size)
        errors.append((read_table(path).vectors["vector"] - exact).var())
    assert errors[1] < errors[0]
    assert sizes[1] < 0.7 * sizes[0]


@pytest.mark.parametrize("n", [1, 2, 200])
def test_principal_components_suit_a_short_or_split_table(tmp_path, monkeypatch, n):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 6_000)
    write_table(tmp_path / "t.parquet", table := random_table(n), Principal(0.1))
    found = read_table(tmp_path / "t.parquet").vectors["vector"]
    assert np.vecdot(found, table.vectors["vector"]).min() > 0.999


def test_a_build_decodes_each_table_once_and_no_reader_can_change_it(tmp_path, monkeypatch):
    paths = [tmp_path / f"{seed}.parquet" for seed in (0, 1)]
    for seed, path in enumerate(paths):
        write_table(path, random_table(seed=seed), Principal(1.0))
    alone = [read_table(path).vectors["vector"] for path in paths]
    monkeypatch.setenv(SHARED_WORK, str(tmp_path / "shared"))
    for path in paths:
        read_table(path).vectors["vector"][:] = 0
    monkeypatch.delattr("mapapsp_core.store.principal._rebuilt")
    np.testing.assert_array_equal([read_table(path).vectors["vector"] for path in paths], alone)


def test_readers_that_start_together_never_replace_the_decoded_file(tmp_path, monkeypatch):
    write_table(path := tmp_path / "t.parquet", random_table(), Principal(1.0))
    monkeypatch.setenv(SHARED_WORK, str(tmp_path / "shared"))
    save, saved = np.save, []
    monkeypatch.setattr(np, "save", lambda *given: (time.sleep(0.2), saved.append(save(*given))))
    with ThreadPoolExecutor(3) as pool:
        assert len([*pool.map(read_table, [path] * 3)]) == 3
    assert len(saved) == 1


def test_a_tie_between_columns_survives_low_precision(tmp_path):
    table, other = random_table(), random_table(seed=1).vectors["vector"]
    other[0] = table.vectors["vector"][0]
    write_table(tmp_path / "t.parquet", Table(table.rows, table.vectors | {"other": other}, {}), 8)
    found = read_table(tmp_path / "t.parquet").vectors
    assert (found["vector"][0] == found["other"][0]).all()


def test_a_large_table_is_split_and_its_parts_belong_together(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 12_000)
    for name, seed in {"t": 0, "u": 1}.items():
        write_table(tmp_path / f"{name}.parquet", random_table(seed=seed))
    found = read_table(tmp_path / "t.parquet")
    assert found.vectors["vector"] == pytest.approx(random_table().vectors["vector"], abs=1e-3)
    (tmp_path / "u.part2.parquet").replace(tmp_path / "t.part2.parquet")
    with pytest.raises(StoreError, match=r"t\.part2\.parquet is stale"):
        read_table(tmp_path / "t.parquet")
    with pytest.raises(StoreError, match=r"u\.part2\.parquet is missing"):
        read_table(tmp_path / "u.parquet")


def test_a_table_that_shrinks_leaves_no_old_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 12_000)
    for name, n in (("t", 200), ("tu", 100), ("t", 100)):
        write_table(tmp_path / f"{name}.parquet", random_table(n))
    assert {path.stem for path in tmp_path.iterdir()} == {"t", "t.part2", "tu", "tu.part2"}


def test_any_damage_is_refused_by_name(tmp_path):
    write_table(path := tmp_path / "t.parquet", random_table(n=2, dimension=4), 8)
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(len(whole))]
    for content in [*flipped, whole[:-1], whole[: len(whole) // 2], whole + b"\n", b""]:
        path.write_bytes(content)
        with pytest.raises(StoreError, match=r"t\.parquet is damaged"):
            read_table(path)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tables, "FORMAT_VERSION", 99)
        write_table(tmp_path / "t.parquet", random_table(), Principal(1.0))
    with pytest.raises(StoreError, match="format version 99"):
        read_table(tmp_path / "t.parquet")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    write_table(path := tmp_path / "t.parquet", random_table(n=3))
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_table(path, random_table(n=5))
    assert len(read_table(path).rows) == 3
    assert list(tmp_path.iterdir()) == [path]


def test_a_store_refuses_another_encoder_and_stale_settings(mini_store):
    revised = mini_store.encoder.model_copy(update={"revision": "new"})
    with pytest.raises(StoreError, match=r"captions\.parquet comes from another encoder"):
        Store(mini_store.root, revised).read(Entry("cc3m", "captions"))
    with pytest.raises(StoreError, match=r"classes-paper\.parquet is stale"):
        mini_store.read(classes_entry("pets", "paper", "another {name}"))


def test_a_snapshot_is_written_once_and_notices_a_lost_file(mini_store, sample, tmp_path):
    small, entry = Store(tmp_path / "small", mini_store.encoder), Entry("cc3m", "captions")
    assert small.path(entry) in write_snapshot(mini_store.root, small.root, sample)
    assert write_snapshot(mini_store.root, small.root, sample) == []
    small.path(entry).unlink()
    with pytest.raises(StoreError, match="the snapshot is damaged"):
        small.read(entry)
    with pytest.raises(NotComputedError, match="mapapsp features"):
        small.read(Entry("coco", "captions"))


# The last values are what the release that wrote these files read from them.
@pytest.mark.parametrize(
    ("name", "bits", "shape", "last"),
    [
        ("nih_cxr14/classes-paper.parquet", 16, (5, 768), [0.044316, 0.024951]),
        ("photographs/images.parquet", 8, (12, 768), [0.004459, 0.030404]),
        ("photographs/negatives-smolvlm-all_nouns.parquet", 4, (36, 768), [0.016897, -0.001518]),
    ],
)
def test_version_1_opens(name, bits, shape, last):
    table = read_table(ROOT / "tests/formats/store_v1/siglip_b16" / name)
    assert table.precision == bits
    assert (table.vectors["vector"].shape, len(table.rows)) == (shape, shape[0])
    assert table.vectors["vector"][-1, -2:] == pytest.approx(last, abs=1e-6)


def test_version_1_of_the_timings_opens(sample):
    timings = load_timings(Store(ROOT / "tests/formats/store_v1", sample.encoder()))
    assert (timings.entries, len(timings.milliseconds["image"])) == (15543, 6)
