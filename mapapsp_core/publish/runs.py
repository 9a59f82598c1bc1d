"""Run many notebooks side by side, and keep each one's last run."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from mapapsp_core.files import SHARED_WORK, write_atomically
from mapapsp_core.publish.notebooks import Notebook, execute
from mapapsp_core.publish.reuse import content, module_contents, run_key
from mapapsp_core.store.folder import NotComputedError

_MOST_AT_ONCE = 4  # each kernel holds its own copy of the features


@dataclass(frozen=True)
class Run:
    """A notebook, and the folder that keeps its last run."""

    notebook: Notebook
    folder: Path

    @property
    def page(self) -> Path:
        """The executed notebook."""
        return self.folder / "page.ipynb"

    @property
    def results(self) -> list[Path]:
        """The result files that it wrote."""
        return sorted(path for path in self.folder.glob("results/*") if path.is_file())

    @property
    def record(self) -> dict[str, Any]:
        """Its `key`, `modules` and `seconds`, or why it was `skipped`. Empty until it ends."""
        path = self.folder / "run.json"
        return json.loads(path.read_bytes()) if path.exists() and self.page.exists() else {}

    def renew(
        self, values: dict[str, Any], inputs: list[Path], environment: dict[str, str], fresh: bool
    ) -> bool:
        """Run it with the result files that it needs, or return False if its last run holds."""
        values = {name: value for name, value in values.items() if name in self.notebook.parameters}
        key = run_key([self.notebook.path, *inputs], values)
        beside = self.notebook.path.parent
        if not fresh and self.record.get("key") == key:
            modules = self.record["modules"].items()
            if all(content(beside / name) == before for name, before in modules):
                return False
        start, results = time.time(), self.folder / "results"
        (self.folder / "run.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        results.mkdir(parents=True)
        borrowed = [Path(shutil.copy(path, results)) for path in inputs]
        record: dict[str, Any]
        try:
            values["results"] = str(results)
            loaded = execute(self.notebook, self.page, values, environment)
            record = {"key": key, "modules": module_contents(loaded, beside, start)}
        except NotComputedError as error:
            record = {"skipped": str(error)}
        for path in borrowed:
            path.unlink()
        record["seconds"] = time.time() - start
        write_atomically(self.folder / "run.json", json.dumps(record).encode())
        return True


def renew_all(
    runs: dict[str, Run], values: dict[str, Any], scratch: Path, fresh: bool = False
) -> Iterator[Run]:
    """Renew several at a time, each after those that it needs, and yield those that ran."""
    order = TopologicalSorter({name: run.notebook.needs for name, run in runs.items()})
    order.prepare()
    cores = os.cpu_count() or 1
    workers = max(1, min(cores, _MOST_AT_ONCE, len(runs)))
    environment = _kernel_environment(cores // workers, scratch)

    def renew(run: Run) -> Run | None:
        inputs = [path for need in run.notebook.needs for path in runs[need].results]
        return run if run.renew(values, inputs, environment, fresh) else None

    # The short lessons, which nothing needs, go last: then no core waits for one long chapter.
    needed = {name for run in runs.values() for name in run.notebook.needs}
    waiting: list[str] = []
    running: dict[Future[Run | None], str] = {}
    # Threads make each kernel a child of this process, and a kernel ends when its parent does.
    with ThreadPoolExecutor(workers) as pool:
        while order.is_active():
            waiting = sorted([*waiting, *order.get_ready()], key=lambda name: name not in needed)
            while waiting and len(running) < workers:
                name = waiting.pop(0)
                running[pool.submit(renew, runs[name])] = name
            finished = next(as_completed(running))
            order.done(running.pop(finished))
            if renewed := finished.result():
                yield renewed


def _kernel_environment(threads: int, scratch: Path) -> dict[str, str]:
    """Let the kernels share their work, and keep them from all claiming every core."""
    defaults = {
        "OMP_NUM_THREADS": threads,
        "OPENBLAS_NUM_THREADS": threads,
        # glibc returns each large array to the system, and getting the pages back is slow.
        "MALLOC_MMAP_THRESHOLD_": 32 * 2**20,
        "MALLOC_TRIM_THRESHOLD_": 256 * 2**20,
    }
    unset = {name: str(value) for name, value in defaults.items() if name not in os.environ}
    return unset | {SHARED_WORK: str(scratch)}
