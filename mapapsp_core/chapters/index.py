"""The front page: the method at work, and what the book found."""

from html import escape
from pathlib import Path

import pandas as pd
from scipy.special import expit

from mapapsp_core.chapters.fused import advice
from mapapsp_core.chapters.gallery import load_gallery, photograph
from mapapsp_core.method.scores import MaPapsp
from mapapsp_core.report.findings import standing, where_better
from mapapsp_core.report.labels import encoder_title, escape_markdown
from mapapsp_core.report.pooling import gains, pooled_by
from mapapsp_core.study.claims import LEAST_FAIR_SIZE
from mapapsp_core.study.paper import PAPER_MEMORY_SIZE
from mapapsp_core.study.results import load_results, select

_K = 3  # the gallery's memory has only a few captions of each subject


def at_work() -> str:
    """HTML: the gallery's first photograph, with its most and least trusted captions."""
    gallery = load_gallery()
    rows = gallery.rows.assign(score=expit(MaPapsp(gallery.memory, _K)(gallery.items)))
    own = rows[rows["path"] == rows["path"][0]].sort_values("score")
    best, worst = own.iloc[-1], own.iloc[0]
    recalled = next(iter(gallery.retrieved(0, _K)))
    lines = [f"The memory recalls: <i>{escape(recalled)}</i>"]
    for row, style, act in [(best, "holds", "answer"), (worst, "opposite", "abstain")]:
        badge = f'<span class="verdict {style}">{row["score"]:.0%} sure: {act}</span>'
        lines.append(f"{badge} {escape(row['caption'])}")
    text = "".join(f"<p>{line}</p>" for line in lines)
    return f'<div class="at-work">{photograph(best, 120)}<div>{text}</div></div>'


def findings(results: Path, pages: str = "") -> str:
    """Five answers as a Markdown list. Each follows from pooled intervals, by book/verdicts.md."""
    table, controls = (load_results(results, name)[0] for name in ("table_2", "controls"))
    main = gains(first_encoder(table))
    generic = select(main, metric="gain", kind="ma_papsp", memory="out_of_domain")
    own = select(main, kind="ma_papsp", memory="in_domain")
    controls = gains(controls)
    fixed = select(controls, metric="gain", method="Constant proxy")
    same_memory = "MA-PAPSP, small generic memory"  # the one whose mean is the constant
    retrieved = select(controls, metric="gain_over_constant", method=same_memory)
    answers = {
        ("Does the method beat its baseline?", "main_results"): (
            f"With a generic memory, it is {_standing(generic)}."
            f"{_scale(generic)}{exceptions(table)}"
        ),
        ("And with the task's own data as the memory?", "retrieval_sets"): (
            f"It is {_standing(select(own, metric='gain'))}."
        ),
        ("Is the memory needed?", "components"): (
            "The task's own memory beats having no memory "
            f"{where_better(select(own, metric='gain_over_contrastive'))}."
        ),
        ("Does it matter what is retrieved?", "controls"): (
            f"Giving every image a small memory's mean beats the baseline {where_better(fixed)}. "
            f"Searching that memory beats its mean {where_better(retrieved)}."
        ),
        ("What should I use?", "fused"): advice(load_results(results, "beyond")[0]),
    }
    return "\n".join(
        f"{number}. [**{question}**]({pages}{page}.ipynb) {answer}"
        for number, ((question, page), answer) in enumerate(answers.items(), 1)
    )


def first_encoder(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that the answers and the figure rest on, without the encoder in their labels."""
    rows = select(table, sp_vlm=table["sp_vlm"][0])
    return rows.assign(detail="")


def by_encoder(table: pd.DataFrame) -> str:
    """Markdown: which encoder the answers are about, and how MA-PAPSP fares with any other."""
    first, others = _split(table)
    main = escape_markdown(encoder_title(table["sp_vlm"][0]))
    sentences = [f"Our main encoder, which the figure shows, is {main}."]
    for title, rows in others.items():
        part = ", on fewer items" if rows["n"].sum() < first["n"].sum() else ""
        generic, own = (_standing(select(rows, memory=m)) for m in ("out_of_domain", "in_domain"))
        sentences.append(
            f"We also ran [{title}](encoders.ipynb){part}. With a generic memory, the "
            f"method is then {generic}. With the task's own data, it is {own}."
        )
    return " ".join(sentences)


def exceptions(table: pd.DataFrame) -> str:
    """The tasks in which another encoder changes the answer for the generic memory."""
    first, others = _split(table)
    said = ""
    for title, rows in others.items():
        changed = [
            own
            for task, own in select(rows, memory="out_of_domain").groupby("task", sort=False)
            if _standing(own) != _standing(select(first, memory="out_of_domain", task=task))
        ]
        if changed:
            said += f" With a second encoder, {title}, it becomes {_standing(pd.concat(changed))}."
    return said


def _split(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """MA-PAPSP's gains with the first encoder, and with each other one by its title."""
    rows = select(gains(table), metric="gain", kind="ma_papsp")
    is_first = rows["sp_vlm"] == table["sp_vlm"][0]
    others = rows[~is_first].groupby("sp_vlm", sort=False)
    return rows[is_first], {escape_markdown(encoder_title(str(name))): own for name, own in others}


def _standing(rows: pd.DataFrame) -> str:
    return standing(pooled_by(rows, ["task"])) if len(rows) else "not run in this build"


def _scale(rows: pd.DataFrame) -> str:
    if rows.empty or (size := rows["entries"].max()) >= LEAST_FAIR_SIZE:
        return ""
    times = float(f"{PAPER_MEMORY_SIZE / size:.1g}")
    return f" The paper's memory is some {times:,.0f} times larger, so this does not refute it."
