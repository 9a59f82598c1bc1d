"""A chapter's answer: checked, and put before its code."""

from collections.abc import Mapping
from typing import Any

import nbformat

from mapapsp_core.publish.notebooks import BuildError
from mapapsp_core.publish.runs import Run
from mapapsp_core.report.findings import FALSE_FINDING

_MARKDOWN = "text/markdown"


def check_findings(runs: Mapping[str, Run]) -> None:
    """Refuse a finding that its results do not bear out."""
    false = [
        f"{name}.ipynb has a false finding: {why}"
        for name, run in runs.items()
        if not run.record.get("skipped")
        for cell in nbformat.read(run.page, as_version=4).cells
        for output in cell.get("outputs", [])
        if (why := output.get("metadata", {}).get(_MARKDOWN, {}).get(FALSE_FINDING))
    ]
    if false:
        raise BuildError("\n\n".join(false))


def answer_first(page: Any) -> None:
    """Move the cells tagged `answer` up, to follow the page's opening prose."""
    answers = [cell for cell in page.cells if "answer" in cell.metadata.get("tags", [])]
    page.cells = [cell for cell in page.cells if cell not in answers]
    opening = [cell.cell_type for cell in page.cells].index("markdown") + 1
    page.cells[opening:opening] = answers
