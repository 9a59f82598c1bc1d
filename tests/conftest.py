import gc
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from mapapsp_core.cli.main import main
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import load_profile
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace
from tests import miniature
from tests.support import ROOT, need, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Freeing a model runs the collector, which need not go through every library's objects."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _never_the_users_cache():
    """Fixtures that outlast a test keep no vectors: a stand-in's would pass for SigLIP's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAPAPSP_CACHE", os.devnull)
        yield


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path_factory, request):
    """No test sees the vectors of the user, or of another test's encoder."""
    folder = tmp_path_factory.getbasetemp() / "caches" / digest(request.node.nodeid)
    monkeypatch.setenv("MAPAPSP_CACHE", str(folder))


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """The tests write thousands of tiny tables. Those of a full disk put in their own `fsync`."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("MAPAPSP_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the benchmark data: set MAPAPSP_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def sample():
    return load_profile("sample")


@pytest.fixture(scope="session")
def snapshot():
    return Workspace(Settings(resamples=100, device="cpu"))


@pytest.fixture(scope="session")
def siglip(sample):
    encoders = need("mapapsp_core.extract.models.encoders")
    try:
        return encoders.load_encoder(sample.encoder(), "cpu")
    except OSError as error:
        unavailable(f"SigLIP could not be downloaded: {error}")


@pytest.fixture
def hashed(monkeypatch):
    """Every encoder is this one `HashEncoder`, and the checker of claims is a `HashChecker`."""
    encoder, encoders = miniature.HashEncoder(), need("mapapsp_core.extract.models.encoders")
    monkeypatch.setattr(encoders, "load_encoder", lambda *_: encoder)
    monkeypatch.setattr(encoders, "load_window_encoder", lambda *_: miniature.HashChecker())
    return encoder


@pytest.fixture
def mini(tmp_path):
    """The path of a miniature profile whose store is empty."""
    return miniature.make_project(tmp_path)


@pytest.fixture
def mini_store(mini):
    return miniature.fill_store(mini, miniature.HashEncoder())


@pytest.fixture(scope="session")
def mapapsp():
    return lambda *args: CliRunner().invoke(main, [str(a) for a in args], catch_exceptions=False)
