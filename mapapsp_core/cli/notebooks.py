"""Find, and execute, the book's notebooks."""

import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import nbformat
import papermill

from mapapsp_core.data.manifests import choose
from mapapsp_core.experiments.settings import assigned_names
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.report.labels import as_text

_MOST_AT_ONCE = 4  # each kernel holds its own copy of the features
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
    optional: bool  # the book goes on without it, if the store lacks what it needs


def find_notebooks(folder: Path) -> dict[str, Notebook]:
    """Every notebook in `folder`, by name."""
    return {path.stem: _describe(path) for path in sorted(folder.glob("*.ipynb"))}


def with_needs(notebooks: dict[str, Notebook], only: tuple[str, ...]) -> list[Notebook]:
    """The notebooks in `only` (or all), and those that they need."""
    pending, chosen = [Path(name).stem for name in only or notebooks], set()
    while pending:
        if (name := pending.pop()) not in chosen:
            chosen.add(name)
            pending += choose(notebooks, name, "notebook").needs
    return [notebooks[name] for name in sorted(chosen)]


def execute_all(
    notebooks: list[Notebook], folder: Path, values: dict[str, Any]
) -> Iterator[tuple[Notebook, float]]:
    """Run several at a time, each after its needs. Yields each as it ends, with its seconds."""
    by_name = {notebook.path.stem: notebook for notebook in notebooks}
    order = TopologicalSorter({name: notebook.needs for name, notebook in by_name.items()})
    order.prepare()
    cores = os.cpu_count() or 1
    workers = max(1, min(cores, _MOST_AT_ONCE, len(notebooks)))
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _share_cores, (cores // workers,))
    running: dict[Future[float], str] = {}
    try:
        while order.is_active():
            for name in order.get_ready():
                target = folder / f"{name}.ipynb"
                running[pool.submit(execute, by_name[name], target, values)] = name
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                yield by_name[running[finished]], finished.result()
                order.done(running.pop(finished))
    finally:
        pool.shutdown(cancel_futures=True)


def _share_cores(threads: int) -> None:
    """Keep the kernels' numerical libraries from all claiming every core."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, str(threads))


def execute(notebook: Notebook, target: Path, values: dict[str, Any]) -> float:
    """Run `notebook` with those of `values` that it takes, into `target`. Returns the seconds."""
    start = time.monotonic()
    parameters = {name: value for name, value in values.items() if name in notebook.parameters}
    try:
        done = papermill.execute_notebook(
            notebook.path,
            target,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        if notebook.optional and error.ename == NotComputedError.__name__:
            write_placeholder(notebook, target, error.evalue)
            return time.monotonic() - start
        source = "\n".join(f"    {line}" for line in error.source.splitlines())
        raise BuildError(
            f"{notebook.path.name} failed in code cell {error.exec_count}:\n\n{source}\n\n"
            f"{error.ename}: {_COLOUR_CODES.sub('', error.evalue)}\n"
            f"The traceback is in {target}"
        ) from error
    # Where the build ran is no part of the book, and the page states its settings in words.
    done.metadata.pop("papermill", None)
    done.cells = [c for c in done.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    nbformat.write(done, target)
    return time.monotonic() - start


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
        optional=own.get("optional", False),
    )
