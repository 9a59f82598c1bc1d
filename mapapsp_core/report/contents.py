"""Where each table and figure of the paper is in this book, and how much of it was run."""

from pathlib import Path

import yaml

from mapapsp_core.experiments.results import load_results
from mapapsp_core.files import bundled
from mapapsp_core.report.series import measured


def paper_contents() -> list[dict[str, str]]:
    """The entries of `contents.yaml`: name and title, and perhaps page, result and note."""
    return list(yaml.safe_load((bundled("data_manifests") / "paper/contents.yaml").read_bytes()))


def contents_table(results: Path) -> str:
    """A Markdown table with a row for each table and figure."""
    lines = ["| In the paper | Status here |", "|:--|:--|"]
    for entry in paper_contents():
        name = f"[{entry['name']}]({entry['page']})" if "page" in entry else entry["name"]
        status = _status(results, entry.get("result"))
        lines.append(f"| **{name}**: {entry['title']} | {entry.get('note', status)} |")
    return "\n".join(lines)


def _status(results: Path, name: str | None) -> str:
    if name is None or not (results / f"{name}.csv").exists():
        return "Not run."
    table, _ = load_results(results, name)
    if (run := measured(table)).empty:
        return "Not run."
    kind = "Measured with stand-ins" if (run["status"] == "stand_in").any() else "Measured"
    ours, printed = (rows["paper_value"].count() for rows in (run, table))
    return f"{kind}, beside {ours} of its {printed} values." if printed else f"{kind}."
