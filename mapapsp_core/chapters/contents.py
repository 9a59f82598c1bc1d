"""Where each table and figure of the paper is in this book, and how much of it was run."""

from pathlib import Path

import pandas as pd
import yaml

from mapapsp_core.files import bundled
from mapapsp_core.report import tables
from mapapsp_core.report.labels import (
    Markdown,
)
from mapapsp_core.report.pooling import measured
from mapapsp_core.study.paper import printed
from mapapsp_core.study.results import load_results, to_frame


def paper_contents() -> list[dict[str, str]]:
    """The entries of `contents.yaml`: name, title, page and section, and a result or a note."""
    return list(yaml.safe_load((bundled("data_manifests") / "paper/contents.yaml").read_bytes()))


def contents_table(results: Path) -> Markdown:
    """A table with a row for each table and figure."""
    rows = []
    for entry in paper_contents():
        link, name = entry["page"], entry.get("result", "")
        has_run = any(results.glob(f"{name}.json"))
        if has_run or link.endswith(".md"):  # a page that was not run has no sections
            link += f"#{entry['section']}"
        status = [entry.get("note", "Not run."), "", "", ""]
        if has_run and "note" not in entry:
            status = _status(results, name)
        rows.append([f"**[{entry['name']}]({link})**: {entry['title']}", *status])
    return tables.markdown(rows, ["In the paper", "Values", "Measured", "Stand-in", "Not run"])


def stand_ins(results: Path) -> Markdown:
    """A list of all that stands in for the paper's set-up, in any of its tables."""
    names = dict.fromkeys(entry.get("result") for entry in paper_contents())
    frames = [load_results(results, n)[0] for n in names if n and (results / f"{n}.csv").exists()]
    return tables.deviations(measured(pd.concat([to_frame([]), *frames])))


def _status(results: Path, name: str) -> list[str]:
    """How many values the paper prints, and how many of them have each status here."""
    run = measured(load_results(results, name)[0])
    if not (bundled("data_manifests") / f"paper/{name}.csv").exists():
        return ["Not run." if run.empty else "Drawn anew.", "", "", ""]
    # Two of our encoders may stand beside one printed value, which then counts as the nearer.
    cells = run[run["paper_row"] != ""].groupby(["paper_encoder", "paper_row", "paper_column"])
    exact, total = int((cells["status"].min() == "measured").sum()), len(printed(name))
    return [str(n) for n in (total, exact, cells.ngroups - exact, total - cells.ngroups)]
