"""Build the book in a work folder, so that a failed build leaves the last good one in place."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click
from filelock import FileLock

from mapapsp_core.cli.notebooks import (
    BuildError,
    Notebook,
    find_notebooks,
    with_needs,
    write_placeholder,
)
from mapapsp_core.cli.runs import Run, execute_all
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.files import bundled, write_atomically
from mapapsp_core.report.status import status_tables

# Links are written for the repository's folders. The book has one.
_FOLDERS_IN_A_LINK = re.compile(r"\]\((\.\./)*(book/|notebooks/)?(course/)?")


def build_book(
    out: Path,
    values: Mapping[str, Any],
    only: tuple[str, ...] = (),
    edited: Path | None = None,
    fresh: bool = False,
) -> Path:
    """Write `out/html` and `out/results`, and return the front page.

    A notebook in the folder `edited` takes the place of ours of the same name.
    """
    out, notebooks = out.resolve(), find_notebooks(bundled("notebooks"))
    replacements = find_notebooks(edited) if edited else {}
    if strangers := replacements.keys() - notebooks.keys():
        raise BuildError(f"{min(strangers)}.ipynb in {edited} is no page of the book")
    notebooks |= replacements
    chosen = with_needs(notebooks, only)
    parameters = _checked(values, chosen)
    html, work = out / "html", out / ".mapapsp-work"
    if html.exists() and any(html.iterdir()) and not (html / ".buildinfo").exists():
        raise BuildError(f"{html} holds files that are not a built book: choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".mapapsp-lock"):
        shutil.rmtree(work, ignore_errors=True)
        source = work / "source"
        shutil.copytree(bundled("book"), source)
        runs = {notebook: Run(out / ".mapapsp-runs" / notebook.path.stem) for notebook in chosen}
        ran = 0
        for notebook in execute_all(chosen, out / ".mapapsp-runs", parameters, fresh):
            click.echo(f"Ran {notebook.path.name} in {runs[notebook].record['seconds']:.0f} s")
            ran += 1
        click.echo(
            f"Rendering the book; {len(chosen) - ran} of {len(chosen)} notebooks were up to date"
        )
        _gather(list(notebooks.values()), runs, source)
        _publish(_render(source), runs.values(), work, out)
    return html / "index.html"


def _checked(values: Mapping[str, Any], chosen: list[Notebook]) -> dict[str, Any]:
    """The parameters with their proper types, refused now if no chosen notebook takes them."""
    spelling = {name.lower(): name for name in Settings.model_fields}
    values = {spelling.get(name.lower(), name): value for name, value in values.items()}
    settings = Settings.parse(values)
    if "results" in values:
        raise BuildError("results go to OUT/results: set --out instead")
    if unused := values.keys() - set().union(*(notebook.parameters for notebook in chosen)):
        raise BuildError(f"no notebook in this build takes {', '.join(sorted(unused))}")
    Workspace(settings)  # opens the profile, encoder, store and device that they name
    return settings.model_dump(mode="json", include=set(values))


def _gather(notebooks: list[Notebook], runs: dict[Notebook, Run], source: Path) -> None:
    """Put each notebook's page beside the prose, and a clean copy where it can be downloaded."""
    (source / "downloads").mkdir()
    for notebook in notebooks:
        shutil.copyfile(notebook.path, source / "downloads" / notebook.path.name)
        if notebook in runs:
            shutil.copyfile(runs[notebook].page, source / notebook.path.name)
        else:
            write_placeholder(notebook, source / notebook.path.name, "it was not asked for")
    seconds = {n.path.stem: runs[n].record["seconds"] if n in runs else None for n in notebooks}
    with (source / "status.md").open("a", encoding="utf-8") as page:
        page.write(status_tables(seconds))


def _render(source: Path) -> Path:
    """Run Jupyter Book, with every warning an error."""
    for page in [*source.glob("*.md"), *source.glob("*.ipynb")]:
        text = page.read_text(encoding="utf-8")
        page.write_text(_FOLDERS_IN_A_LINK.sub("](", text), encoding="utf-8")
    run = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    done = subprocess.run(
        [*run, "build", "--quiet", "--warningiserror", "--keep-going", str(source)],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise BuildError(f"Jupyter Book reported problems:\n{done.stderr[-4000:]}")
    return source / "_build" / "html"


def _publish(html: Path, runs: Iterable[Run], work: Path, out: Path) -> None:
    for result in (result for run in runs for result in run.results):
        write_atomically(out / "results" / result.name, result.read_bytes())
    if (out / "html").exists():
        (out / "html").rename(work / "previous")
    html.rename(out / "html")
    shutil.rmtree(work)
