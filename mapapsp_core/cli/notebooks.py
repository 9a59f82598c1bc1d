"""Find, and execute, the book's notebooks."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill

from mapapsp_core.cli.reuse import run_key
from mapapsp_core.data.manifests import choose
from mapapsp_core.experiments.caching_memory import SHARED_SEARCHES
from mapapsp_core.experiments.settings import assigned_names
from mapapsp_core.features.store import NotComputedError
from mapapsp_core.files import notebook_files, write_atomically
from mapapsp_core.report.labels import as_text

_MOST_AT_ONCE = 4  # each kernel holds its own copy of the features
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


@dataclass(frozen=True)
class Run:
    """Where one notebook's last run is kept."""

    folder: Path

    @property
    def page(self) -> Path:
        """The executed notebook."""
        return self.folder / "page.ipynb"

    @property
    def results(self) -> list[Path]:
        """The result files that it wrote."""
        return sorted(self.folder.glob("results/*"))

    @property
    def record(self) -> dict[str, Any]:
        """Its `key` and `seconds`. It is written last, so an unfinished run has none."""
        path = self.folder / "run.json"
        return json.loads(path.read_bytes()) if path.exists() and self.page.exists() else {}


def execute_all(
    notebooks: list[Notebook], runs: Path, values: dict[str, Any], fresh: bool = False
) -> Iterator[Notebook]:
    """Run those whose last run no longer holds, several at a time and each after its needs."""
    by_name = {notebook.path.stem: notebook for notebook in notebooks}
    order = TopologicalSorter({name: notebook.needs for name, notebook in by_name.items()})
    order.prepare()
    cores = os.cpu_count() or 1
    workers = max(1, min(cores, _MOST_AT_ONCE, len(notebooks)))
    searches = TemporaryDirectory()
    shared = cores // workers, searches.name
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _prepare_worker, shared)
    running: dict[Future[None], str] = {}
    try:
        while order.is_active():
            for name in order.get_ready():
                notebook, run = by_name[name], Run(runs / name)
                own = {key: value for key, value in values.items() if key in notebook.parameters}
                inputs = [path for need in notebook.needs for path in Run(runs / need).results]
                key = run_key(notebook.path.read_text("utf-8"), notebook.code, own, inputs)
                if not fresh and run.record.get("key") == key:
                    order.done(name)
                else:
                    running[pool.submit(_renew, notebook, run, own, inputs, key)] = name
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                finished.result()
                yield by_name[running[finished]]
                order.done(running.pop(finished))
    finally:
        pool.shutdown(cancel_futures=True)
        searches.cleanup()


def _renew(
    notebook: Notebook, run: Run, values: dict[str, Any], inputs: list[Path], key: str
) -> None:
    """Each notebook has a results folder of its own, which starts with those that it needs."""
    start, results = time.monotonic(), run.folder / "results"
    (run.folder / "run.json").unlink(missing_ok=True)
    shutil.rmtree(run.folder, ignore_errors=True)
    results.mkdir(parents=True)
    borrowed = [Path(shutil.copy(path, results)) for path in inputs]
    execute(notebook, run.page, values | {"results": str(results)})
    for path in borrowed:
        path.unlink()
    record = {"key": key, "seconds": time.monotonic() - start}
    write_atomically(run.folder / "run.json", json.dumps(record).encode())


def _prepare_worker(threads: int, searches: str) -> None:
    """Let the kernels share their searches, and keep them from all claiming every core."""
    os.environ[SHARED_SEARCHES] = searches
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, str(threads))
    # glibc returns each large array to the system, and getting the pages back is slow.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))


def execute(notebook: Notebook, target: Path, values: dict[str, Any]) -> None:
    """Run `notebook` with those of `values` that it takes, into `target`."""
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
