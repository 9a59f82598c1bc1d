"""Find the book's notebooks, and execute one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from traitlets.config import Config

from mapapsp_core.data.manifests import choose
from mapapsp_core.experiments.settings import assigned_names
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.files import notebook_files
from mapapsp_core.report.labels import as_text

_LONGEST_SOCKET_FOLDER = 80  # characters: the system limits a socket's path
_FOLDS = {
    "parameters": "the parameters",
    "solution": "the solution",
    "hide-output": "the stand-ins and gaps",
}
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")


class BuildError(ValueError):
    """A notebook failed, or the book did not render cleanly."""


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its parameters, and the notebooks whose results it reads."""

    path: Path
    title: str
    parameters: frozenset[str]
    needs: tuple[str, ...]
    code: str
    optional: bool  # the book goes on without it, if the store lacks what it needs


def find_notebooks(folder: Path) -> dict[str, Notebook]:
    """Every notebook in `folder` and its `course`, by name."""
    return {path.stem: _describe(path) for path in notebook_files(folder)}


def with_needs(notebooks: dict[str, Notebook], only: tuple[str, ...]) -> list[Notebook]:
    """The notebooks in `only` (or all), and those that they need."""
    pending, chosen = [Path(name).stem for name in only or notebooks], set()
    while pending:
        if (name := pending.pop()) not in chosen:
            chosen.add(name)
            pending += choose(notebooks, name, "notebook").needs
    return [notebooks[name] for name in sorted(chosen)]


def execute(notebook: Notebook, target: Path, values: dict[str, Any]) -> None:
    """Run `notebook` with those of `values` that it takes, into `target`."""
    parameters = {name: value for name, value in values.items() if name in notebook.parameters}
    try:
        done = _run_in_kernel(notebook.path, target, parameters)
    except papermill.PapermillExecutionError as error:
        if notebook.optional and error.ename == NotComputedError.__name__:
            write_placeholder(notebook, target, error.evalue)
            return
        source = "\n".join(f"    {line}" for line in error.source.splitlines())
        raise BuildError(
            f"{notebook.path.name} failed in code cell {error.exec_count}:\n\n{source}\n\n"
            f"{error.ename}: {_COLOUR_CODES.sub('', error.evalue)}\n"
            f"The traceback is in {target}"
        ) from error
    # Where the build ran is no part of the book, and the page states its settings in words.
    done.metadata.pop("papermill", None)
    for cell in done.cells:
        _name_fold(cell)
    done.cells = [c for c in done.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    nbformat.write(done, target)


def _run_in_kernel(source: Path, target: Path, parameters: dict[str, Any]) -> Any:
    """Kernels that start together can pick the same port, so each gets socket files if it can."""
    with TemporaryDirectory() as sockets:
        files = {"transport": "ipc", "ip": f"{sockets}/kernel"}
        can = os.name == "posix" and len(sockets) <= _LONGEST_SOCKET_FOLDER
        return papermill.execute_notebook(
            source,
            target,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            config=Config({"KernelManager": files if can else {}}),
        )


def _name_fold(cell: Any) -> None:
    """Say what a folded cell holds, and fold each solution."""
    for tag in _FOLDS.keys() & cell.metadata.get("tags", []):
        cell.metadata.tags += ["hide-input"] * (tag == "solution")
        prompts = {f"code_prompt_{v}": f"{v.title()} {_FOLDS[tag]}" for v in ("show", "hide")}
        cell.metadata["mystnb"] = prompts | cell.metadata.get("mystnb", {})


def write_placeholder(notebook: Notebook, target: Path, reason: str) -> None:
    """A page that keeps the book's links whole when its notebook was left out."""
    text = f"{notebook.title}\n\nThis notebook was not run in this build: {as_text(reason)}."
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)]), target)


def _describe(path: Path) -> Notebook:
    content = nbformat.read(path, as_version=4)
    cells = [c.source for c in content.cells if "parameters" in c.metadata.get("tags", [])]
    own = content.metadata.get("mapapsp", {})
    return Notebook(
        path,
        title=content.cells[0].source.split("\n")[0],
        parameters=frozenset(assigned_names("\n".join(cells))),
        needs=tuple(own.get("needs", [])),
        code="\n".join(cell.source for cell in content.cells if cell.cell_type == "code"),
        optional=own.get("optional", False),
    )
