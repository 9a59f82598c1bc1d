"""What tests do when a model, a tool or the data is absent."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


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
    negatives = need("mapapsp_core.method.negatives")
    try:
        negatives.hard_negatives(["a dog"])
    except OSError as error:
        unavailable(str(error))
    return negatives
