import ast
import json
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

import mapapsp_core
from benchmarks.__main__ import MANUAL, RESULTS, table
from mapapsp_core.cli.main import main
from mapapsp_core.files import notebook_files
from mapapsp_core.study.settings import Settings
from tests.support import ROOT, need

HIDDEN = {"remove-cell", "remove-input", "hide-input"}
PAGES = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "book").glob("*.md"))


def test_the_speed_table_is_the_benchmarks_own():
    assert table(json.loads(RESULTS.read_bytes())) in MANUAL.read_text(encoding="utf-8")


def test_the_public_surface_is_named():
    commands = [
        c for top in main.commands.values() for c in getattr(top, "commands", {"": top}).values()
    ]
    flags = {max(p.opts, key=len) for c in commands for p in c.params if p.opts[0].startswith("-")}
    named = {*re.findall(r"--[\w-]+", PAGES), *re.findall(r"`(\w+)`", PAGES)}
    assert not (flags | Settings.model_fields.keys()) - named
    assert set(mapapsp_core.__all__) <= set(re.findall(r":: mapapsp_core\.([\w.]+)", PAGES))


def test_visible_cells_import_only_what_the_api_page_documents():
    page, documented = (ROOT / "book/api.md").read_text(encoding="utf-8"), set()
    for name, members in re.findall(r":: ([\w.]+)(?:\(\))?\n(?: +:members: (.*))?", page):
        documented |= {name, *(f"{name}.{member}" for member in members.split(", "))}
    imported = set()
    for path in notebook_files(ROOT / "notebooks"):
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code" and not HIDDEN & set(cell.metadata.get("tags", [])):
                nodes = (
                    n for n in ast.walk(ast.parse(cell.source)) if isinstance(n, ast.ImportFrom)
                )
                imported |= {f"{node.module}.{one.name}" for node in nodes for one in node.names}
    ours = {name for name in imported if name.startswith("mapapsp_core")}
    assert "mapapsp_core.compare" in ours
    # A chapter's own module is part of that chapter.
    assert not {name for name in ours - documented if ".chapters." not in name}


def test_the_api_pages_example_and_imports_run(capsys):
    page = (ROOT / "book/api.md").read_text(encoding="utf-8")
    for code in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(code, {})
    assert 0 < float(capsys.readouterr().out.splitlines()[0]) < 0.05


def test_each_notebook_takes_the_parameters_that_the_manual_gives_it():
    page = (ROOT / "book/rerun.md").read_text(encoding="utf-8").split("## Notebooks")[1]
    rows = re.findall(r"(?m)^\| [^|`]+ \| `(\w+)` \|(.*)\|$", page)
    assert len(rows) > 20
    for name, own in rows:
        cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4).cells
        (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
        listed = re.findall(r"(?<!in place of )`(\w+)`", own)
        assert set(listed) <= set(re.findall(r"(?m)^(\w+) =", cell.source)), name


def test_each_command_shown_has_its_options():
    scripts = "".join(re.findall(r"(?s)```bash\n(.*?)```", PAGES)).replace("\\\n", "")
    lines = re.findall(r"(?m)^mapapsp ([^#\n]*)", scripts)
    assert len(lines) > 20
    for line in lines:
        command, words = main, line.split()
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= known | {"--help"}, line


@pytest.mark.parametrize("address", [None, "https://example.org/us/book"])
def test_the_site_says_where_its_source_is_or_how_to_get_it(tmp_path, address):
    shutil.copy(ROOT / "book/status.md", tmp_path)
    (tmp_path / "teaching.md").write_text("# Teaching", encoding="utf-8")
    settings = {"extensions": ["myst_parser"], "root_doc": "status"}
    settings |= {"html_context": {"repository": address}}
    (tmp_path / "conf.py").write_text(f"globals().update({settings})", encoding="utf-8")
    need("sphinx")  # in a process of its own: a book that was built in this one leaves its parsers
    subprocess.run(
        [sys.executable, "-m", "sphinx", "-qb", "text", tmp_path, tmp_path / "out"], check=True
    )
    page = " ".join((tmp_path / "out/status.txt").read_text(encoding="utf-8").split())
    assert (f"git clone {address}" in page, "ask whoever" in page) == (bool(address), not address)
    assert "{" not in page
