import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build(tmp_path_factory, mapapsp):
    """The folder of a build with the default settings."""
    if "MAPAPSP_BUILD" in os.environ:
        return Path(os.environ["MAPAPSP_BUILD"])
    out = tmp_path_factory.mktemp("build")
    done = mapapsp("book", "--out", out)
    assert done.exit_code == 0, done.output
    return out
