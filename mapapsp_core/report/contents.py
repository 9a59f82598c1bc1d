"""Where each table and figure of the paper is in this book, and how much of it was run."""

from pathlib import Path

import yaml

from mapapsp_core.experiments.results import load_results
from mapapsp_core.files import bundled
from mapapsp_core.report.series import measured


def paper_contents() -> list[dict[str, str]]:
    """The entries of `contents.yaml`: name and title, with page, result and note where they apply."""
    return list(yaml.safe_load((bundled("data_manifests") / "paper/contents.yaml").read_bytes()))


def contents_table(results: Path) -> str:
    """A Markdown table with a row for each table and figure."""
    lines = ["| In the paper | Status here |", "|:--|:--|"]
    for entry in paper_contents():
        name = f"[{entry['name']}]({entry['page']})" if "page" in entry else entry["name"]
        status = _status(results, entry["result"]) if "result" in entry else "Not run."
        lines.append(f"| **{name}**: {entry['title']} | {entry.get('note', status)} |")
    return "\n".join(lines)


def _status(results: Path, name: str) -> str:
    table, _ = load_results(results, name)
    run, printed = measured(table), table["paper_value"].notna()
    if run.empty:
        return "Not run."
    kind = "Measured with stand-ins" if (run["status"] == "stand_in").any() else "Measured"
    beside = (
        f", beside {run['paper_value'].count()} of its {printed.sum()} values"
        * printed.any().item()
    )
    return f"{kind}{beside}."
