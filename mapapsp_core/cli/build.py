"""Build the book in a work folder, so that a failed build leaves the last good one in place."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from filelock import FileLock

from mapapsp_core.cli.notebooks import (
    BuildError,
    Notebook,
    execute_all,
    find_notebooks,
    with_needs,
    write_placeholder,
)
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.files import bundled, write_atomically


def build_book(out: Path, values: Mapping[str, Any], only: tuple[str, ...] = ()) -> Path:
    """Write `out/html` and `out/results`, and return the front page."""
    out, notebooks = out.resolve(), find_notebooks(bundled("notebooks"))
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
        click.echo(f"Running {len(chosen)} notebooks")
        parameters |= {"results": str(work / "results")}
        for notebook, seconds in execute_all(chosen, source, parameters):
            click.echo(f"Ran {notebook.path.name} in {seconds:.0f} s")
        for notebook in set(notebooks.values()) - set(chosen):
            write_placeholder(notebook, source / notebook.path.name, "it was not asked for")
        click.echo("Rendering the book")
        _publish(_render(source), work, out)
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


def _render(source: Path) -> Path:
    """Run Jupyter Book, with every warning an error."""
    # Links are written for the repository's two folders. The book has one.
    for page in [*source.glob("*.md"), *source.glob("*.ipynb")]:
        text = page.read_text(encoding="utf-8")
        flat = text.replace("](../book/", "](").replace("](../notebooks/", "](")
        page.write_text(flat, encoding="utf-8")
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


def _publish(html: Path, work: Path, out: Path) -> None:
    for result in (work / "results").glob("*"):
        write_atomically(out / "results" / result.name, result.read_bytes())
    if (out / "html").exists():
        (out / "html").rename(work / "previous")
    html.rename(out / "html")
    shutil.rmtree(work)
