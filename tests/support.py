"""What tests share, and what they do when a model, a tool or the data is absent."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from mapapsp_core.study.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "data_manifests/results"


def unavailable(reason):
    if os.environ.get("MAPAPSP_TESTS_STRICT"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need(module):
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        unavailable(f"needs {error.name}, which environment.yml installs")


def need_program(name):
    return shutil.which(name) or unavailable(f"needs {name} on the PATH")


def need_negatives():
    negatives = need("mapapsp_core.extract.negatives")
    try:
        negatives.hard_negatives(["a dog"])
    except OSError as error:
        unavailable(str(error))
    return negatives


def changed(work, datasets=None, **changes):
    """A workspace with other settings, and perhaps only some of its data sets."""
    work = Workspace(work.settings.model_copy(update=changes))
    if datasets:
        kept = {name: work.profile.dataset(name) for name in [*datasets, "cc3m"]}
        work.profile = work.profile.model_copy(update={"datasets": kept})
    return work


def papermill(folder, notebook, *options):
    command = [sys.executable, "-m", "papermill", ROOT / f"notebooks/{notebook}.ipynb", "out.ipynb"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)


def run_cells(notebook, edit=str, **parameters):
    """A notebook's code in this process, which spares the start of a kernel."""
    names = {}
    for cell in nbformat.read(ROOT / f"notebooks/{notebook}.ipynb", as_version=4).cells:
        if cell.cell_type == "code":
            exec(edit(cell.source), names)
        if "parameters" in cell.metadata.get("tags", []):
            assert parameters.keys() - {"resamples"} <= names.keys()
            names |= parameters
    return names
