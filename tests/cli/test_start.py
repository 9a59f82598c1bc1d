"""What a command imports decides how soon it answers."""

import subprocess
import sys

import pytest

from tests.miniature import write


@pytest.mark.parametrize("words", ["--help", "evaluate scores.csv"])
def test_a_light_command_imports_no_large_library(tmp_path, words):
    write(tmp_path / "scores.csv", "image,score,loss\na,0.9,0\nb,0.1,1\nb,0.2,1")
    command = [sys.executable, "-X", "importtime", "-m", "mapapsp_core", *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "pyarrow", "pydantic", "scipy", "torch"}
