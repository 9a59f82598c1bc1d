"""A two-worker Ray cluster on this machine, against a local run."""

import os
import signal
from functools import partial

import pytest

from mapapsp_core.extract.embedding import Embedder
from mapapsp_core.store.snapshot import table_files
from tests.miniature import HashEncoder, make_project, write
from tests.support import ROOT, need


class Mortal(HashEncoder):
    """The first worker to reach its second batch is killed in the middle of it."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def _embed(self, contents):
        (self.folder / f"{os.getpid()}.worker").touch()
        if self.seen and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super()._embed(contents)


@pytest.fixture(scope="module")
def cluster():
    ray = need("ray")
    settings = {"num_cpus": 2, "include_dashboard": False, "object_store_memory": 100 * 2**20}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on loopback
        with ray.init("local", _node_ip_address="127.0.0.1", **settings):
            yield "--ray", "auto", "--workers", 2


def test_a_memory_is_the_same_though_a_worker_is_killed(
    cluster, mapapsp, hashed, monkeypatch, tmp_path
):
    source = write(tmp_path / "captions.txt", "\n".join(f"caption {n}" for n in range(160)))
    assert mapapsp("memory", "build", source, "--out", tmp_path / "local").exit_code == 0
    mortal = partial(Embedder, load=lambda _: Mortal(tmp_path))
    monkeypatch.setattr("mapapsp_core.abstain.building.Embedder", mortal)
    assert mapapsp("memory", "build", source, "--out", tmp_path / "ray", *cluster).exit_code == 0
    local, shared = ((tmp_path / name / "memory.json").read_bytes() for name in ("local", "ray"))
    assert local == shared  # it holds the checksum of every file
    assert (tmp_path / "killed").exists()
    assert not (tmp_path / f"{os.getpid()}.worker").exists()


def test_a_store_is_the_same(cluster, mapapsp, hashed, monkeypatch, tmp_path):
    hashing = lambda *given, **how: Embedder(*given, **how | {"load": lambda _: hashed})  # noqa: E731
    monkeypatch.setattr("mapapsp_core.extract.job.Embedder", hashing)  # workers see no other patch
    options = "--profile", make_project(tmp_path), "--data", tmp_path / "data", "--only", "crepe"
    for name, more in {"local": (), "ray": cluster}.items():
        hashed.seen.clear()
        assert mapapsp("features", *options, "--store", tmp_path / name, *more).exit_code == 0
    assert not hashed.seen
    local, shared = (
        {n: (r / n).read_bytes() for n in table_files(r)}
        for r in (tmp_path / "local", tmp_path / "ray")
    )
    assert local == shared
    assert len(local) == 2
