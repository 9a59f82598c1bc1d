"""How `make` prepares its environments, with a script in the place of Python."""

import shutil
import subprocess

import pytest

from tests.miniature import write
from tests.support import ROOT, need_program

# It logs its arguments, answers the check of its version, and copies itself as `venv` would.
PYTHON = """#!/bin/sh
echo "$*" >> log
[ "$1" = -c ] && exit {too_old}
[ "$3" = --clear ] && rm -rf "$4" && mkdir -p "$4/bin" && cp "$0" "$4/bin/python"
exit 0
"""


@pytest.fixture
def make(tmp_path, monkeypatch):
    for name, text in {"python": PYTHON.format(too_old=0), "old": PYTHON.format(too_old=1)}.items():
        write(tmp_path / name, text).chmod(0o755)
    write(tmp_path / "nvidia-smi", "#!/bin/sh\necho GPU 0\n").chmod(0o755)
    write(tmp_path / "locks/pip.txt", "")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("MAKEFLAGS", raising=False)

    def run(*words):
        command = [need_program("make"), "PYTHON=./python", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_too_old_a_python_is_refused_before_it_makes_anything(make, tmp_path):
    assert "needs Python 3.11" in make("book", "PYTHON=./old").stdout
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(("python", "is_kept"), [("old", False), ("python", True)])
def test_an_environment_is_replaced_only_if_it_is_too_old(make, tmp_path, python, is_kept):
    package = write(tmp_path / ".venv/bin/mine", "")
    shutil.copy(tmp_path / python, tmp_path / ".venv/bin/python")
    assert make(".venv/.book").returncode == 0
    assert package.exists() == is_kept


def test_each_change_of_torch_installs_it_within_the_projects_bound(make, tmp_path):
    for torch in ("first", "first", "'second<3' --index-url there", "first"):
        assert make("gpu", f"TORCH={torch}").returncode == 0
    lines = (tmp_path / "log").read_text().splitlines()
    installs = [line.split(maxsplit=5)[4:] for line in lines if "torch>" in line]
    assert [own for _, own in installs] == ["first", "second<3 --index-url there", "first"]
    assert all(f'"{bound}"' in (ROOT / "pyproject.toml").read_text() for bound, _ in installs)
