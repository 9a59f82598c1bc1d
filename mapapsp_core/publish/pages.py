"""Lay out the prose and the executed notebooks as one Jupyter Book, and render it."""

import io
import re
import shutil
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import nbformat
import yaml
from jupyter_book.sphinx import build_sphinx
from nbformat.v4 import new_markdown_cell

from mapapsp_core.course.copies import student_copies
from mapapsp_core.course.download import write_course
from mapapsp_core.files import bundled, notebook_files
from mapapsp_core.publish.answers import answer_first
from mapapsp_core.publish.downloads import runnable_copy
from mapapsp_core.publish.notebooks import BuildError, Notebook
from mapapsp_core.publish.runs import Run
from mapapsp_core.publish.status import status_tables
from mapapsp_core.report.labels import escape_markdown

_FOLDS = {
    "parameters": "the parameters",
    "solution": "the solution",
    "hide-output": "what differs from the paper",
}
_HIDE_WARNINGS = {"remove-cell", "remove-output", "remove-stderr"}
# Links are written for the repository's folders. The book has one.
_FOLDERS_IN_A_LINK = re.compile(r"\]\((\.\./)*(book/|notebooks/)?(course/)?")
_MENTION = re.compile(r"`results/([^`]+)`")


def render(
    notebooks: dict[str, Notebook], runs: dict[str, Run], source: Path, repository: str | None
) -> Path:
    """Write the book's source in `source`, and return the site. Every warning is an error."""
    shutil.copytree(bundled("book"), source)
    (source / "downloads").mkdir()
    (source / "results").mkdir()
    pages = {name: _page(notebook, runs.get(name)) for name, notebook in notebooks.items()}
    for name, notebook in notebooks.items():
        nbformat.write(runnable_copy(notebook, repository), source / f"downloads/{name}.ipynb")
        nbformat.write(nbformat.v4.upgrade(pages[name]), source / f"{name}.ipynb")
    for name, copy in student_copies(repository or "").items():
        (source / "downloads" / name).write_bytes(copy)
    write_course(source / "downloads/course.zip", repository or "")
    seconds = {name: runs[name].record["seconds"] if name in runs else None for name in notebooks}
    with (source / "status.md").open("a", encoding="utf-8") as status:
        status.write(status_tables(seconds))
    _list_new_pages(source / "_toc.yml", notebooks)
    mentioned = set()
    for path in [*source.glob("*.md"), *source.glob("*.ipynb")]:
        path.write_text(text := _FOLDERS_IN_A_LINK.sub("](", path.read_text("utf-8")), "utf-8")
        mentioned.update(_MENTION.findall(text))
    for result in (path for run in runs.values() for path in run.results):
        if result.name in mentioned:  # any other may be private
            shutil.copy(result, source / "results")

    site = source.with_name("html")
    context = {
        "repository": repository,
        "in_repository": _repository_paths(notebooks),
        "runs_alone": [name for name, notebook in notebooks.items() if not notebook.needs],
    }
    with redirect_stderr(io.StringIO()) as problems:
        failed = build_sphinx(
            source,
            site,
            noconfig=True,
            path_config=source / "_config.yml",
            confoverrides={"html_context": context, "latex_individualpages": False},
            quiet=True,
            warningiserror=True,
            keep_going=True,
        )
    if failed:
        raise BuildError(f"Jupyter Book reported problems:\n{problems.getvalue()[-4000:]}")
    (source / "results").rename(site / "results")
    for name in notebooks:  # the theme's button offers a page's source, whose cells we have moved
        shutil.copy(source / f"downloads/{name}.ipynb", site / "_sources")
    return site


def _page(notebook: Notebook, run: Run | None) -> Any:
    """The executed notebook, or a placeholder that keeps the book's links whole."""
    reason = run.record.get("skipped") if run else "it was not asked for"
    page = nbformat.read(run.page if run and not reason else notebook.path, as_version=4)
    prose = "\n".join(cell.source for cell in page.cells if cell.cell_type == "markdown")
    heading = re.search("^# .*", prose, re.MULTILINE)
    title = heading[0] if heading else f"# {escape_markdown(notebook.path.stem)}"
    if reason:
        text = f"{title}\n\nThis notebook was not run in this build: {escape_markdown(reason)}."
        return nbformat.v4.new_notebook(cells=[new_markdown_cell(text)])
    # Where the build ran is no part of the book, and the page states its settings in words.
    page.cells = [c for c in page.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    if not heading:
        page.cells.insert(0, new_markdown_cell(title))
    answer_first(page)
    for cell in page.cells:
        _refuse_warnings(cell, notebook)
        for tag in _FOLDS.keys() & cell.metadata.get("tags", []):
            prompts = {f"code_prompt_{v}": f"{v.title()} {_FOLDS[tag]}" for v in ("show", "hide")}
            cell.metadata["mystnb"] = prompts | cell.metadata.get("mystnb", {})
            if tag == "solution":
                cell.metadata.tags.append("hide-input")
    return page


def _refuse_warnings(cell: Any, notebook: Notebook) -> None:
    warnings = [output for output in cell.get("outputs", []) if output.get("name") == "stderr"]
    if warnings and _HIDE_WARNINGS.isdisjoint(cell.metadata.get("tags", [])):
        raise BuildError(
            f"{notebook.path.name} gave a warning in code cell {cell.execution_count}:\n\n"
            f"{warnings[0].text[:2000]}\nMend its cause, or tag that cell `remove-stderr`."
        )


def _list_new_pages(path: Path, notebooks: dict[str, Notebook]) -> None:
    ours = {notebook.stem for notebook in notebook_files(bundled("notebooks"))}
    if chapters := [{"file": name} for name in notebooks if name not in ours]:
        toc = yaml.safe_load(path.read_bytes())
        toc["parts"].insert(0, {"caption": "Your notebooks", "chapters": chapters})
        path.write_text(yaml.safe_dump(toc), "utf-8")


def _repository_paths(notebooks: dict[str, Notebook]) -> dict[str, str]:
    """Where each page's source is. A notebook that a user wrote or changed is not there."""
    paths = {page.stem: f"book/{page.name}" for page in bundled("book").glob("*.md")}
    for ours in notebook_files(bundled("notebooks")):
        if notebooks[ours.stem].path.read_bytes() == ours.read_bytes():
            paths[ours.stem] = ours.relative_to(bundled("notebooks").parent).as_posix()
    return paths
