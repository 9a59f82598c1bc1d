"""A chapter's answer: checked, put before its code, and gathered with its neighbours'."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import yaml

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
    answers = _answers(page)
    page.cells = [cell for cell in page.cells if cell not in answers]
    opening = [cell.cell_type for cell in page.cells].index("markdown") + 1
    page.cells[opening:opening] = answers


def gather_answers(source: Path, pages: Mapping[str, Any]) -> None:
    """To each prose page that has sections in the contents, add their titles and answers."""
    parts = yaml.safe_load((source / "_toc.yml").read_bytes())["parts"]
    for chapter in (c for part in parts for c in part["chapters"] if "sections" in c):
        with (source / f"{chapter['file']}.md").open("a", encoding="utf-8") as prose:
            for name, title in ((one["file"], one["title"]) for one in chapter["sections"]):
                outputs = [output for cell in _answers(pages[name]) for output in cell.outputs]
                texts = [output.get("data", {}).get(_MARKDOWN, "") for output in outputs]
                prose.write("\n\n".join(["", f"## {title}", *texts, f"See {{doc}}`{name}`\n"]))


def _answers(page: Any) -> list[Any]:
    return [cell for cell in page.cells if "answer" in cell.metadata.get("tags", [])]
