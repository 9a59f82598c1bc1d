"""Which notebooks a second build runs."""

import os

import nbformat
import pytest

from mapapsp_core.cli import reuse
from mapapsp_core.cli.notebooks import execute, find_notebooks
from mapapsp_core.cli.runs import execute_all
from mapapsp_core.features.store import Entry
from tests.miniature import write


def save(path, prose, code, needs=()):
    parameters = nbformat.v4.new_code_cell("results = ''", metadata={"tags": ["parameters"]})
    cells = [nbformat.v4.new_markdown_cell(prose), parameters, nbformat.v4.new_code_cell(code)]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    about = {"mapapsp": {"needs": needs}, "kernelspec": kernel}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=about), path)


def test_an_edit_runs_that_notebook_and_only_a_new_result_runs_its_readers(tmp_path):
    def ran():
        notebooks = list(find_notebooks(tmp_path).values())
        return [notebook.path.stem for notebook in execute_all(notebooks, tmp_path / "runs", {})]

    save(tmp_path / "first.ipynb", "# A", "open(results + '/a', 'w').write('1')")
    save(tmp_path / "second.ipynb", "# B", "open(results + '/a').read()", ["first"])
    assert (ran(), ran()) == (["first", "second"], [])
    save(tmp_path / "first.ipynb", "# Edited", "open(results + '/a', 'w').write('1')")
    assert ran() == ["first"]
    save(tmp_path / "first.ipynb", "# Edited", "open(results + '/a', 'w').write('2')")
    assert ran() == ["first", "second"]


@pytest.mark.parametrize(("module", "matters"), [("inner", True), ("unused", False)])
def test_only_a_module_that_it_imports_matters(tmp_path, monkeypatch, module, matters):
    monkeypatch.setattr(reuse, "_ROOT", tmp_path)
    write(tmp_path / "mapapsp_core/outer.py", "def f():\n    from mapapsp_core import inner")
    edited, code = (
        write(tmp_path / f"mapapsp_core/{module}.py", "x = 1"),
        "import mapapsp_core.outer",
    )
    before = reuse.run_key("", code, {}, [])
    write(edited, "x = 2")
    assert (reuse.run_key("", code, {}, []) != before) == matters


def test_parameters_features_and_manifests_matter(mini, mini_store):
    def key(**values):
        return reuse.run_key("", "", {"profile": str(mini), **values}, [])

    keys = [key(), key(K=3)]
    mini_store.path(Entry("cc3m", "captions")).unlink()
    keys.append(key())
    write(mini.parent / "hash.yaml", {"title": "New", "library": "transformers", "model": "hash"})
    assert len({*keys, key(), key()}) == 4


@pytest.mark.skipif(os.name != "posix", reason="Windows has no socket files")
def test_a_kernel_takes_no_port_that_another_could_want(tmp_path):
    code = "import ipykernel; print(ipykernel.get_connection_info(unpack=True)['transport'])"
    save(tmp_path / "a.ipynb", "# A", code)
    execute(find_notebooks(tmp_path)["a"], tmp_path / "page.ipynb", {})
    assert nbformat.read(tmp_path / "page.ipynb", 4).cells[-1].outputs[0].text == "ipc\n"
