"""Where each table and figure of the paper is in this book, and how much of it was run."""

from pathlib import Path

import yaml

from mapapsp_core.files import bundled
from mapapsp_core.report import tables
from mapapsp_core.report.html import Cell, Cells, HtmlTable
from mapapsp_core.report.labels import (
    Markdown,
    encoder_title,
    memory_label,
    method_label,
    paper_column_label,
)
from mapapsp_core.report.pooling import measured
from mapapsp_core.study.paper import printed
from mapapsp_core.study.results import load_results

_CAPTIONERS = {
    "blip": "BLIP",
    "blip2": "BLIP-2",
    "internvl_3_5": "InternVL 3.5",
    "qwen_2_5_vl": "Qwen2.5-VL",
}


def paper_contents() -> list[dict[str, str]]:
    """The entries of `contents.yaml`: name, title, page and section, and a result or a note."""
    return list(yaml.safe_load((bundled("data_manifests") / "paper/contents.yaml").read_bytes()))


def contents_table(results: Path) -> Markdown:
    """A table with a row for each table and figure."""
    rows = []
    for entry in paper_contents():
        link, status = entry["page"], entry.get("note", "Not run.")
        has_run = any(results.glob(f"{entry.get('result')}.json"))
        if has_run or link.endswith(".md"):  # a page that was not run has no sections
            link += f"#{entry['section']}"
        if has_run and "note" not in entry:
            status = _status(results, entry["result"])
        rows.append([f"**[{entry['name']}]({link})**: {entry['title']}", status])
    return tables.markdown(rows, ["In the paper", "Status here"])


def as_printed(name: str) -> HtmlTable:
    """One of the paper's tables, under its own names for data sets and models."""
    cells = printed(name)
    cells = cells.assign(column=[*map(paper_column_label, cells["dataset"], cells["loss"])])
    keys = ["sp_vlm", "method", "p_vlm", "memory"]
    wide = cells.pivot_table("paper_value", keys, "column", sort=False).map("{:.3f}".format)
    sections: dict[str, list[Cells]] = {}
    for encoder, method, predictor, memory, *numbers in wide.reset_index().to_numpy():
        detail = _CAPTIONERS.get(predictor) or _memory(memory)
        row = [Cell(method_label(method), detail), *numbers]
        sections.setdefault(encoder_title(encoder), []).append(row)
    return HtmlTable("AURC, as the paper prints it.", ["Score", *wide], sections)


def _memory(name: str) -> str:
    if (title := paper_column_label(name, "")) != name:
        return f"{title} memory"
    return "" if name == "none" else memory_label(name)


def _status(results: Path, name: str) -> str:
    if (run := measured(load_results(results, name)[0])).empty:
        return "Not run."
    kind = "Measured with stand-ins" if (run["status"] == "stand_in").any() else "Measured"
    if not (bundled("data_manifests") / f"paper/{name}.csv").exists():
        return f"{kind}."
    # Two of our encoders may stand beside one printed value.
    same_cell = ["dataset", "loss", "method", "metric", "paper_encoder", "paper_value"]
    ours = len(run.dropna(subset="paper_value").drop_duplicates(same_cell))
    return f"{kind}, beside {ours} of its {len(printed(name))} values."
