"""The notebook that a page offers: its source, ready to run in an empty folder."""

from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from mapapsp_core.course.copies import LESSONS
from mapapsp_core.publish.notebooks import Notebook

_PUBLISHED_RESULTS = """import shutil

from mapapsp_core.files import bundled

if results == "build/results":
    published = bundled("data_manifests") / "results"
    results = shutil.copytree(published, "build/published_results", dirs_exist_ok=True)
    print("This reads the book's published results. Delete this cell to read your own build's.")"""


def runnable_copy(notebook: Notebook, repository: str | None) -> Any:
    """It opens with a note on how to run it, and brings the results of those that it needs."""
    copy = nbformat.read(notebook.path, as_version=4)
    for cell in (cell for cell in copy.cells if cell.cell_type == "code"):
        cell.update(outputs=[], execution_count=None)  # a user's may show what the page hides
    if notebook.needs:
        is_parameters = ["parameters" in cell.metadata.get("tags", []) for cell in copy.cells]
        borrowing = new_code_cell(_PUBLISHED_RESULTS, metadata={"tags": ["remove-cell"]})
        copy.cells.insert(is_parameters.index(True) + 1, borrowing)
    note = _how_to_run(notebook, repository)
    copy.cells.insert(0, new_markdown_cell(note, metadata={"tags": ["remove-cell"]}))
    return nbformat.v4.upgrade(copy)  # a new cell has an id, which format 4.4 does not allow


def _how_to_run(notebook: Notebook, repository: str | None) -> str:
    if notebook.path.stem in LESSONS:
        return (
            "**This copy holds the solutions.** To run it, put it in the folder from `course.zip`, "
            "which the lesson's page offers. That also has a copy without them."
        )
    install = '`pip install ".[book,lab]"` in the folder of the project\'s source'
    if repository:
        install = f'`pip install "mapapsp[book,lab] @ git+{repository}"`'
    return (
        "**To run this notebook:**\n\n"
        f"1. With Python 3.11 or later, run {install}. That brings the features that it reads.\n"
        f"1. Run `jupyter lab {notebook.path.name}`, and choose *Run All Cells*."
    )
