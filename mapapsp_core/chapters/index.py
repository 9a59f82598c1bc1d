"""The front page: what the book found, and the method at work."""

from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from mapapsp_core.chapters.fused import caption_advice, class_advice, truth_results
from mapapsp_core.chapters.gallery import load_gallery, photograph
from mapapsp_core.chapters.main_results import CHECKS, headline
from mapapsp_core.method.scores import MaPapsp
from mapapsp_core.report.figures import tasks_figure
from mapapsp_core.report.findings import GENERIC, IN_DOMAIN, Finding, by_task, per_task
from mapapsp_core.study.results import load_results, select

_K = 3  # the gallery's memory has only a few captions of each subject
_PLAIN_NAMES = {
    "Contrastive only": "Softmax, no memory",
    "MA-PAPSP, in-domain memory": "MA-PAPSP, task's own data",
}


def headline_rows(results: Path) -> pd.DataFrame:
    """`headline`, from a folder of result files."""
    return headline(*(load_results(results, name)[0] for name in ("table_2", CHECKS)))


def summary(results: Path, pages: str = "") -> Finding:
    """What holds, why, and what to use. `pages` is the path to the notebooks."""
    rows, beyond = headline_rows(results), load_results(results, "beyond")[0]
    captioning, classification, matching = per_task(rows, **GENERIC)
    soft_captions, soft_classes, soft_matching = per_task(rows, kind="contrastive")
    generic_adds = per_task(rows, "gain_over_contrastive", **GENERIC)
    adds_captions, adds_classes, adds_matching = per_task(
        rows, "gain_over_contrastive", **IN_DOMAIN
    )
    classes, captions = class_advice(beyond), caption_advice(truth_results(results))
    return Finding(
        f"- [**What holds.**]({pages}main_results.ipynb) With a generic memory, far smaller than "
        f"the paper's, MA-PAPSP lets {matching.size} fewer errors through than PAPSP in image-text "
        f"matching. It is no clear help in classification, and lets {captioning.size} more through "
        "in captioning.\n"
        f"- [**Why.**]({pages}components.ipynb) The softmax does most of the work. Alone, it lets "
        f"{soft_matching.size} fewer through in matching, and {soft_classes.size} fewer in "
        "classification, where our generic memory undoes the gain. The paper's memory step "
        "clearly helps only with labelled images.\n"
        f"- [**What to use.**]({pages}fused.ipynb) {classes.text} {captions.text}",
        when=[
            matching.better and classification.unclear and captioning.worse,
            soft_matching.better and soft_classes.better and not soft_captions.better,
            soft_matching.gain > matching.gain / 2 and soft_classes.gain > classification.gain,
            not any(one.better for one in [*generic_adds, adds_captions, adds_matching]),
            adds_classes.better and generic_adds[1].worse,
            classes.holds,
            captions.holds,
        ],
        otherwise=by_task(select(rows, metric="gain")),
    )


def figure(results: Path) -> Figure | None:
    """The method beside its softmax, in each task."""
    rows = select(headline_rows(results), metric="gain")
    rows = rows.sort_values("kind", key=lambda kinds: kinds != "contrastive", kind="stable")
    return tasks_figure(rows.assign(method=rows["method"].replace(_PLAIN_NAMES)))


def at_work() -> str:
    """HTML: the gallery's first photograph, with its most and least trusted captions."""
    gallery = load_gallery()
    rows = gallery.rows.assign(score=MaPapsp(gallery.memory, _K)(gallery.items))
    own = rows[rows["path"] == rows["path"][0]].sort_values("score")
    best, worst = own.iloc[-1], own.iloc[0]
    recalled = next(iter(gallery.retrieved(0, _K)))
    lines = [f"The memory recalls: <i>{escape(recalled)}</i>"]
    for row, style, act in [
        (best, "holds", "High score: answer"),
        (worst, "opposite", "Low score: abstain"),
    ]:
        lines.append(f'<span class="verdict {style}">{act}</span> {escape(row["caption"])}')
    text = "".join(f"<p>{line}</p>" for line in lines)
    return f'<div class="at-work">{photograph(best, 120)}<div>{text}</div></div>'
