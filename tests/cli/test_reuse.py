"""Which notebooks a second build runs."""

import json
import os
import sys

import nbformat
import pytest

from mapapsp_core.publish import reuse
from mapapsp_core.publish.notebooks import execute, find_notebooks
from mapapsp_core.publish.runs import Run, renew_all
from mapapsp_core.store.folder import Entry
from tests.miniature import write


def save(path, prose, code, needs=()):
    parameters = nbformat.v4.new_code_cell("results = ''", metadata={"tags": ["parameters"]})
    cells = [nbformat.v4.new_markdown_cell(prose), parameters, nbformat.v4.new_code_cell(code)]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    about = {"mapapsp": {"needs": needs}, "kernelspec": kernel}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=about), path)


def ran(folder, kept):
    runs = {name: Run(notebook, kept / name) for name, notebook in find_notebooks(folder).items()}
    return [run.notebook.path.stem for run in renew_all(runs, {}, kept)]


def test_an_edit_runs_that_notebook_and_only_a_new_result_runs_its_readers(tmp_path):
    def again():
        return ran(tmp_path, tmp_path / "runs")

    code = "import beside; open(results + '/a', 'w').write(beside.TEXT)"
    write(tmp_path / "beside.py", "TEXT = '1'")
    save(tmp_path / "first.ipynb", "# A", code)
    save(tmp_path / "second.ipynb", "# B", "open(results + '/a').read()", ["first"])
    assert again() == ["first", "second"]
    write(tmp_path / "unused.py", "x = 1")
    assert again() == []
    save(tmp_path / "first.ipynb", "# Edited", code)
    assert again() == ["first"]
    write(tmp_path / "beside.py", "TEXT = '22'")
    assert again() == ["first", "second"]


def test_a_run_depends_on_the_modules_of_ours_that_it_loaded_even_lazily(tmp_path):
    save(tmp_path / "a.ipynb", "# A", "import mapapsp_core; mapapsp_core.Scorer")
    ran(tmp_path, tmp_path / "runs")
    path = tmp_path / "runs/a/run.json"
    record = json.loads(path.read_bytes())
    lazy, unused = (str(reuse.PACKAGE / name) for name in ("abstain/scorer.py", "cli/main.py"))
    assert record["modules"][lazy] == reuse.content(reuse.PACKAGE / lazy)
    assert unused not in record["modules"]


def test_a_module_that_is_edited_during_a_run_is_not_trusted(tmp_path):
    module = write(tmp_path / "beside.py", "x = 1")
    start = module.stat().st_mtime - 1
    assert reuse.module_contents([module], tmp_path, start) != {"beside.py": reuse.content(module)}


def test_parameters_features_and_manifests_matter(mini, mini_store):
    def key(**values):
        return reuse.run_key([], {"profile": str(mini), **values})

    keys = [key(), key(K=3)]
    mini_store.path(Entry("cc3m", "captions")).unlink()
    keys.append(key())
    write(mini.parent / "hash.yaml", {"title": "New", "library": "transformers", "model": "hash"})
    assert len({*keys, key(), key()}) == 4


def test_a_memory_on_disk_matters(tmp_path):
    write(tmp_path / "memory.json", "{}")
    before = reuse.run_key([], {"memory": [str(tmp_path)]})
    write(tmp_path / "00001.parquet", "more")
    assert reuse.run_key([], {"memory": [str(tmp_path)]}) != before


@pytest.mark.skipif(os.name != "posix", reason="Windows has no socket files")
def test_a_kernel_is_this_python_and_takes_no_port(tmp_path, monkeypatch):
    other = {"argv": ["/another/python"], "display_name": "Another", "language": "python"}
    write(tmp_path / "kernels/python3/kernel.json", json.dumps(other))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    transport = "ipykernel.get_connection_info(unpack=True)['transport']"
    save(tmp_path / "a.ipynb", "# A", f"import ipykernel, sys; print(sys.prefix, {transport})")
    execute(find_notebooks(tmp_path)["a"], tmp_path / "page.ipynb", {}, {})
    printed = nbformat.read(tmp_path / "page.ipynb", 4).cells[-1].outputs[0].text
    assert printed == f"{sys.prefix} ipc\n"
