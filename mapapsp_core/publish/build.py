"""Build the book in a work folder, so that a failed build leaves the last good one in place."""

import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from mapapsp_core.files import bundled
from mapapsp_core.publish.answers import check_findings
from mapapsp_core.publish.notebooks import BuildError, Notebook, find_notebooks, with_needs
from mapapsp_core.publish.output import our_files, publish
from mapapsp_core.publish.pages import render
from mapapsp_core.publish.runs import Run, renew_all
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace


def build_book(
    out: Path,
    values: Mapping[str, Any],
    only: tuple[str, ...] = (),
    notebooks: Path | None = None,
    fresh: bool = False,
    repository: str | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Write `out/html` and `out/results`, and return the front page.

    A notebook in the folder `notebooks` takes the place of ours of the same name, or is a new page.
    """
    out = out.resolve()
    found = find_notebooks(bundled("notebooks")) | (find_notebooks(notebooks) if notebooks else {})
    taken = {"search", "genindex", *(page.stem for page in bundled("book").glob("*.md"))}
    if unfit := [name for name in found if name in taken or name.startswith(".")]:
        raise BuildError(f"{unfit[0]}.ipynb needs another name: the book has a use for that one")
    chosen = with_needs(found, only)
    parameters = _checked(values, chosen)
    repository = repository and _web_address(repository)
    our_files(out / "html")  # refuses another site now, and not after the notebooks have run
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".mapapsp-lock"):
        work = out / ".mapapsp-work"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        runs = {name: Run(chosen[name], out / ".mapapsp-runs" / name) for name in chosen}
        kept = len(runs)
        for run in renew_all(runs, parameters, work, fresh):
            say(f"Ran {run.notebook.path.name} in {run.record['seconds']:.0f} s")
            kept -= 1
        if not (parameters or notebooks):
            check_findings(runs)
        say(f"Rendering the book; {kept} of {len(runs)} notebooks were up to date")
        results = [path for run in runs.values() for path in run.results]
        publish(render(found, runs, work / "source", repository), results, out)
        shutil.rmtree(work)
    return out / "html/index.html"


def _checked(values: Mapping[str, Any], chosen: dict[str, Notebook]) -> dict[str, Any]:
    """The parameters with their proper types, refused now if no chosen notebook takes them."""
    spelling = {name.lower(): name for name in Settings.model_fields}
    values = {spelling.get(name.lower(), name): value for name, value in values.items()}
    settings = Settings.parse(values)
    if "results" in values:
        raise BuildError("results go to OUT/results: set --out instead")
    if unused := values.keys() - set().union(*(one.parameters for one in chosen.values())):
        raise BuildError(f"no notebook in this build takes {', '.join(sorted(unused))}")
    Workspace(settings)  # opens the profile, encoder, store and device that they name
    return settings.model_dump(mode="json", include=set(values))


def _web_address(repository: str) -> str:
    if not (found := re.fullmatch(r"(https://[\w.:-]+(/[\w.-]+?){2,})(\.git)?/?", repository)):
        raise BuildError("the repository's address must be like https://github.com/OWNER/NAME")
    return found[1]
