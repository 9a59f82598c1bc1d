"""Keep a run's rows, and show them in the manual."""

import json
import re
from pathlib import Path
from typing import Any

from benchmarks.measure import ROOT
from mapapsp_core.devices import has_bfloat16, processor_name, usable_cores
from mapapsp_core.files import write_atomically

RESULTS, GPU_RESULTS = (ROOT / f"benchmarks/{name}.json" for name in ("results", "gpu"))
MANUAL = ROOT / "book/speed.md"


def machine(processor: str | None = None) -> str:
    """In words."""
    precision = "with" if has_bfloat16() else "without"
    return f"{usable_cores()} cores of an {processor or processor_name()}, {precision} bfloat16"


def table(results: dict[str, Any]) -> str:
    """One run as Markdown."""
    lines = [f"On {results['machine']}.", "", "| Work | Against | Found |", "|:--|:--|:--|"]
    rows = (row for own in results["rows"].values() for row in own)
    return "\n".join([*lines, *(f"| {r['work']} | {r['against']} | {r['found']} |" for r in rows)])


def save(results: dict[str, Any], file: Path, manual: Path) -> None:
    """Write `file`, and the part of `manual` that is marked with its name."""
    write_atomically(file, f"{json.dumps(results, indent=1)}\n".encode())
    marked = rf"(?s)(?<=<!-- {file.stem} -->\n).*?(?=<!-- end -->)"
    page = manual.read_text(encoding="utf-8")
    page = re.sub(marked, lambda _: f"\n{table(results)}\n\n", page, count=1)
    write_atomically(manual, page.encode())
