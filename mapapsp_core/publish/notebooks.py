"""Find the book's notebooks, and execute one."""

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from traitlets.config import Config

from mapapsp_core.files import notebook_files
from mapapsp_core.store.folder import NotComputedError
from mapapsp_core.store.manifests import choose
from mapapsp_core.study.settings import assigned_names

_LONGEST_SOCKET_FOLDER = 80  # characters: the system limits a socket's path
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
# It lists the modules, and spares the kernel a slow search for garbage when it exits.
_LAST_CELL = """import gc, json, sys
gc.freeze()
modules = [vars(module) for module in list(sys.modules.values()) if hasattr(module, "__dict__")]
print(json.dumps([module["__file__"] for module in modules if module.get("__file__")]))"""


class BuildError(ValueError):
    """A notebook failed, or the book did not render cleanly."""


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its parameters, and the notebooks whose results it reads."""

    path: Path
    parameters: frozenset[str]
    needs: tuple[str, ...]
    optional: bool  # the book goes on without it, if the store lacks what it needs


def find_notebooks(folder: Path) -> dict[str, Notebook]:
    """Every notebook in `folder` and its `course`, by name."""
    return {path.stem: _describe(path) for path in notebook_files(folder.resolve())}


def _describe(path: Path) -> Notebook:
    try:
        content = nbformat.read(path, as_version=4)
        cells = [c.source for c in content.cells if "parameters" in c.metadata.get("tags", [])]
        parameters = frozenset(assigned_names("\n".join(cells)))
    except (ValueError, SyntaxError, nbformat.ValidationError) as error:
        raise BuildError(f"{path} cannot be read: {error}") from error
    own = content.metadata.get("mapapsp", {})
    return Notebook(path, parameters, tuple(own.get("needs", [])), own.get("optional", False))


def with_needs(notebooks: dict[str, Notebook], only: tuple[str, ...]) -> dict[str, Notebook]:
    """The notebooks in `only` (or all), and those that they need."""
    pending = [Path(name).name.removesuffix(".ipynb") for name in only or notebooks]
    chosen = {}
    while pending:
        if (name := pending.pop()) not in chosen:
            chosen[name] = choose(notebooks, name, "notebook")
            pending += chosen[name].needs
    return dict(sorted(chosen.items()))


def execute(
    notebook: Notebook, target: Path, values: dict[str, Any], environment: dict[str, str]
) -> list[Path]:
    """Run `notebook` into `target`, and return the files of the modules that it loaded."""
    content = nbformat.read(notebook.path, as_version=4)
    content.cells.append(nbformat.v4.new_code_cell(_LAST_CELL))
    parameters = {name: value for name, value in values.items() if name in notebook.parameters}
    search_path = filter(None, [os.environ.get("PYTHONPATH"), str(notebook.path.parent)])
    environment = environment | {"PYTHONPATH": os.pathsep.join(search_path)}
    try:
        done = _run_in_kernel(content, target, parameters, environment)
    except papermill.PapermillExecutionError as error:
        if notebook.optional and error.ename == NotComputedError.__name__:
            raise NotComputedError(error.evalue) from error
        source = "\n".join(f"    {line}" for line in error.source.splitlines())
        raise BuildError(
            f"{notebook.path.name} failed in code cell {error.exec_count}:\n\n{source}\n\n"
            f"{error.ename}: {_COLOUR_CODES.sub('', error.evalue)}\n"
            f"The traceback is in {target}"
        ) from error
    printed = "".join(output.get("text", "") for output in done.cells.pop().outputs)
    nbformat.write(done, target)
    return [Path(file) for file in json.loads(printed)]


def _run_in_kernel(
    content: Any, target: Path, parameters: dict[str, Any], environment: dict[str, str]
) -> Any:
    class ThisPython(AsyncKernelManager):
        """The kernel that is installed under the name `python3` may be another environment's."""

        kernel_spec = KernelSpec(
            argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
            env=environment,
        )

    # Kernels that start together can pick the same port, so each gets socket files if it can.
    with TemporaryDirectory() as sockets:
        config = Config()
        if os.name == "posix" and len(sockets) <= _LONGEST_SOCKET_FOLDER:
            config.KernelManager = Config(transport="ipc", ip=f"{sockets}/kernel")
        return papermill.execute_notebook(
            content,
            target,
            parameters,
            kernel_name="python3",
            language="python",
            kernel_manager_class=ThisPython,
            config=config,
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
