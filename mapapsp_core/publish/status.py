"""What a build ran on, and how long each notebook took."""

import os
import platform
import re
from collections.abc import Mapping
from datetime import date
from importlib.metadata import distributions

from mapapsp_core import __version__
from mapapsp_core.course.copies import LESSONS
from mapapsp_core.devices import processor_name
from mapapsp_core.report.labels import escape_markdown

_SHOWN = re.compile(
    "numpy|scipy|pandas|faiss.*|scikit-learn|matplotlib|seaborn|torch|papermill|jupyter-book"
)


def status_tables(seconds: Mapping[str, float | None]) -> str:
    """Markdown for the status page. A notebook that was not run has None."""
    installed = sorted((found.name.lower(), found.version) for found in distributions())
    facts = {
        "Rendered on": date.today().isoformat(),
        "System": f"{platform.system()} on {platform.machine()}",
        "Processor": f"{processor_name()}, {os.cpu_count()} cores",
        "Python": platform.python_version(),
        "mapapsp": __version__,
    } | {name: version for name, version in installed if _SHOWN.fullmatch(name)}
    lines = ["", "## Hardware and versions", "", "| What | In this build |", "|:--|:--|"]
    lines += [f"| {name} | {escape_markdown(value)} |" for name, value in facts.items()]
    lines += ["", "## Notebooks", "", "| Page | Seconds | Download |", "|:--|--:|:--|"]
    lines += [
        f"| {{doc}}`{name}` | {'not run' if time is None else f'{time:.0f}'} | "
        f"{{download}}`{_download(name)} <downloads/{name}.ipynb>` |"
        for name, time in seconds.items()
    ]
    return "\n".join([*lines, ""])


def _download(name: str) -> str:
    return "with solutions" if name in LESSONS else "notebook"
