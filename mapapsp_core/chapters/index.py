"""The front page: what the book found, and the method at work."""

from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from mapapsp_core.chapters.fused import caption_advice, class_advice, truth_results
from mapapsp_core.chapters.gallery import load_gallery, photograph
from mapapsp_core.method.scores import MaPapsp
from mapapsp_core.report.findings import Finding, Gain
from mapapsp_core.study.results import load_results
from mapapsp_core.study.views import Results

_K = 3  # the gallery's memory has only a few captions of each subject
_SHOWN = ["Softmax alone", "MA-PAPSP", "One proxy for all"]
_GROUPS = ["Matching", "Swapped", "Classification", "Captioning"]


def summary(results: Path, pages: str = "") -> Finding:
    """What holds, why, and what to use. `pages` is the path to the notebooks."""
    table = Results(load_results(results, "blind")[0])
    softmax, method, blind = ([table.gain(group=g, method=m) for g in _GROUPS] for m in _SHOWN)
    pairs, swapped, classes, captions = method
    _, soft_swapped, soft_classes, _ = softmax
    larger = table.gain(group="Classification", method="MA-PAPSP", sp_vlm="siglip_so400m")
    return Finding(
        f"- [**What holds.**]({pages}main_results.ipynb) With our far smaller memory, MA-PAPSP's "
        f"AURC is {pairs.size} better than PAPSP's in matching ({_detail(pairs)}). In captioning "
        f"it is {captions.size} worse ({_detail(captions)}). In classification it gains nothing "
        f"clear, though a larger encoder gains {larger.size}, perhaps by luck.\n"
        f"- [**Why.**]({pages}why.ipynb) In matching, a control that cannot see the image gains "
        f"{blind[0].size} too. On swapped captions, whose wording reveals nothing, MA-PAPSP is "
        f"{swapped.size} worse. The softmax alone gains {soft_swapped.size} there, and "
        f"{soft_classes.size} in classification ({_detail(soft_classes)}).\n"
        f"- [**What to use.**]({pages}advice.ipynb) For choices and classes, the softmax. With "
        "labelled images, our `fused`, which ties with Wang et al. (2024). To find a caption's "
        "false claims, but not to rate it, our `grounded`.",
        when=[
            pairs.better and captions.worse and classes.unclear and larger.better,
            blind[0].gain > 0.75 * pairs.gain and swapped.worse,
            soft_swapped.better and soft_classes.better,
            class_advice(load_results(results, "beyond")[0]).holds,
            caption_advice(truth_results(results)).holds,
        ],
        otherwise=_shown(table).summary("group"),
    )


def figure(results: Path) -> Figure | None:
    """The method beside its softmax and its blind control, in each task."""
    return _shown(Results(load_results(results, "blind")[0])).plot_summary("group")


def _detail(found: Gain) -> str:
    return f"{found.spread} by set; {found.at_80} wrong in the best 80%"


def _shown(table: Results) -> Results:
    encoder = table.frame["sp_vlm"].iloc[0]
    return table.where(metric="gain", group=_GROUPS, method=_SHOWN, sp_vlm=encoder)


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
