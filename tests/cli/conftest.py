import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support import need, need_program


@pytest.fixture(scope="session")
def build(tmp_path_factory, mapapsp):
    """The folder of a build with the default settings."""
    if "MAPAPSP_BUILD" in os.environ:
        return Path(os.environ["MAPAPSP_BUILD"])
    shared = tmp_path_factory.getbasetemp()
    out = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "build"
    with FileLock(f"{out}.lock"):  # one test process builds it for all
        if not (out / "html").exists():
            done = mapapsp("book", "--out", out)
            assert done.exit_code == 0, done.output
    return out


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("google-chrome") or need_program("chromium")
    with need("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
