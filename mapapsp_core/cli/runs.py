"""Run many notebooks side by side, and keep each one's last run."""

import json
import os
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

from mapapsp_core.cli.notebooks import Notebook, execute
from mapapsp_core.cli.reuse import run_key
from mapapsp_core.experiments.caching_memory import SHARED_SEARCHES
from mapapsp_core.files import write_atomically

_MOST_AT_ONCE = 4  # each kernel holds its own copy of the features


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
