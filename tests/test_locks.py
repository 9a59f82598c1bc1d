"""The locks against what pyproject.toml and environment.yml declare. `make lock` renews them."""

import re
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PIP_LOCK = ROOT / "locks/pip.txt"
CONDA_LOCKS = sorted(ROOT.glob("locks/conda-*.yml"))


def unmet(declared, pins, python="3.12"):
    """The requirements for which the pins that apply to `python` have no fitting version."""
    system = {
        "sys_platform": "linux",
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    versions = {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==")
        for pin in map(Requirement, pins)
        if pin.marker is None or pin.marker.evaluate(system)
    }

    def is_met(wanted):
        version = versions.get(canonicalize_name(wanted.name))
        return version is not None and wanted.specifier.contains(version, prereleases=True)

    return [line for line in declared if not is_met(Requirement(line))]


def packages(path):
    """The conda and the pip packages of an environment file."""
    *conda, additions = yaml.safe_load(path.read_bytes())["dependencies"]
    return conda, additions["pip"]


def as_requirement(spec):
    """Conda's `a=1.2=build` means any 1.2.*."""
    return re.sub(r"^([\w.-]+)=([\d.]*\d).*", r"\1==\2.*", spec)


def test_a_missing_or_unfitting_pin_is_noticed():
    pins = ["a_b==1.0", "c==2.0", "d==1.0 ; python_full_version >= '3.12'"]
    assert unmet(["A-b>=1", "c<2", "d", "e"], pins, "3.11") == ["c<2", "d", "e"]
    assert unmet([as_requirement("c=2=cpu*"), as_requirement("c=2.1")], pins) == ["c==2.1.*"]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_pip_lock_has_all_that_make_installs(python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["book"], *extras["lab"], *extras["test"]]
    others = [line for line in wanted if Requirement(line).name != project["name"]]
    pins = [line for line in PIP_LOCK.read_text("utf-8").splitlines() if not line.startswith("#")]
    assert not unmet(others, pins, python), "run `make lock`"


@pytest.mark.parametrize("lock", CONDA_LOCKS, ids=lambda path: path.stem)
def test_a_conda_lock_has_all_of_the_environment(lock):
    wanted, wanted_from_pip = packages(ROOT / "environment.yml")
    locked, locked_from_pip = packages(lock)
    # Some of conda's names and versions, such as _openmp_mutex's, are not valid for pip.
    releases = [re.match(r"([a-z][\w.-]*)=(\d+(\.\d+)*)", spec) for spec in locked]
    pins = [f"{release[1]}=={release[2]}" for release in releases if release]
    assert not unmet(map(as_requirement, wanted), pins), "run `make lock`"
    assert not unmet(wanted_from_pip, pins + locked_from_pip), "run `make lock`"


def test_the_course_leaves_colabs_packages_alone():
    # From `pip-freeze.txt` of googlecolab/backend-info, at 003ff57.
    colab = """click==8.5.0 filelock==4.2.4 ipykernel==6.17.1 jinja2==3.1.6 matplotlib==3.10.0
        markdown-it-py==4.2.0
        nbformat==5.11.1 numpy==2.1.3 openpyxl==3.1.5 pandas==2.2.3 pillow==11.3.0 pooch==1.9.0
        pyarrow==23.0.1 pydantic==2.14.1 pyyaml==6.0.3 scikit-image==0.25.2 scikit-learn==1.6.1
        scipy==1.16.3 seaborn==0.13.2 tabulate==0.9.0 threadpoolctl==3.7.0 tqdm==4.67.3
        urllib3==2.5.0"""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["course"]]
    assert [Requirement(line).name for line in unmet(wanted, colab.split())] == ["faiss-cpu"]


def test_on_macos_the_lock_leaves_pip_to_choose_a_faiss():
    (pin,) = re.findall("^faiss-cpu.*", PIP_LOCK.read_text("utf-8"), re.MULTILINE)
    assert not Requirement(pin).marker.evaluate({"sys_platform": "darwin"})


def test_no_lock_holds_an_address():
    assert CONDA_LOCKS
    assert not [path for path in [PIP_LOCK, *CONDA_LOCKS] if "/" in path.read_text("utf-8")]
