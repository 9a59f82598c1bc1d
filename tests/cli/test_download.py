"""The site's download, in an environment that has nothing else."""

import json
import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from mapapsp_core.course.copies import LESSONS
from tests.course.test_lessons import cells_of, tagged
from tests.support import ROOT

# Each cell in turn, with its last value drawn as a notebook would draw it.
RUN = """import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cells in json.load(sys.stdin):
    shell.reset()
    for source in cells:
        shell.run_cell(source).raise_error()
"""


@pytest.fixture(scope="module")
def download(build):
    (path,) = build.glob("html/_downloads/*/course.zip")
    return path


def solved(path, lesson):
    """A student's cells, each exercise followed by its solution."""
    solutions = iter(tagged(cells_of(lesson), "solution"))
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            yield cell.source
        if tagged([cell], "exercise") or cell.source == "ready = False":
            yield next(solutions).source


def test_the_download_is_small_and_runs_every_lesson_by_the_guides_commands(download, tmp_path):
    assert download.stat().st_size < 25e6
    shutil.unpack_archive(download, tmp_path)
    folder, guide = tmp_path / "course", (ROOT / "book/teaching.md").read_text("utf-8")
    create, install, start = re.search(r"```bash\n(.*?)\n```", guide, re.S)[1].splitlines()
    assert all(line in (folder / "README.txt").read_text() for line in (create, install, start))
    assert (folder / start.split()[-1]).is_file()

    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    outside |= {"IPYTHONDIR": str(tmp_path), "MPLBACKEND": "agg"}
    how = {"cwd": folder, "env": outside, "capture_output": True, "text": True}
    subprocess.run([sys.executable, *create.split()[1:]], check=True, **how)
    # JupyterLab is slow to install, and another test drives it.
    done = subprocess.run(install.replace("jupyterlab", "--no-compile").split(), **how)
    assert done.returncode == 0, done.stderr

    copies = zip(sorted(folder.glob("*.ipynb")), LESSONS, strict=True)
    cells = json.dumps([[*solved(path, lesson)] for path, lesson in copies])
    done = subprocess.run([start.split()[0], "-c", RUN], input=cells, **how)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    checks = [cell for lesson in LESSONS for cell in tagged(cells_of(lesson), "check")]
    assert done.stdout.count("Correct.") == sum(cell.source.count("check(") for cell in checks)
    assert "not run" not in done.stdout

    for score in ("MaPapsp", "Proxy"):  # their default memory is too large for the download
        code = f"from mapapsp_core import *; scores.{score}()(benchmark('pets').items)"
        said = subprocess.run([start.split()[0], "-c", code], **how).stderr
        assert 'scores.MaPapsp("out_of_domain")' in said.splitlines()[-1]


def test_a_lesson_elsewhere_unpacks_the_download_or_asks_for_it(download, tmp_path):
    set_up = cells_of("saying_no")[0].source
    assert {cells_of(lesson)[0].source for lesson in LESSONS} == {set_up}
    # Without `site`, Python has no package. The requirements are printed, and not installed.
    no_pip = "import subprocess; subprocess.run = lambda words, check: print(*open(words[-1]))"
    code = f"{no_pip}\n{set_up}\nprint(importlib.util.find_spec('mapapsp_core').name)"
    command = [sys.executable, "-I", "-S", "-c", code]
    assert b"Put course.zip" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr
    shutil.copy(download, tmp_path)
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "scikit-image" in said
    assert said.split()[-1] == "mapapsp_core"
