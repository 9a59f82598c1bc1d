"""The lessons' interactive figures."""

from html import escape

import numpy as np

from mapapsp_core.chapters.gallery import Gallery, photograph
from mapapsp_core.course.widget import Control, Frame, Plot, Widget, key
from mapapsp_core.method.naming import Part
from mapapsp_core.method.scores import Contrastive, Floats, MaPapsp
from mapapsp_core.report import style
from mapapsp_core.selective.curves import aurc
from mapapsp_core.study.benchmarks import Benchmark


def pictures(gallery: Gallery, scores: Floats, rows: list[int]) -> Widget:
    """Drag a threshold, and watch photographs move from "answered" to "withheld"."""
    rows = sorted(rows, key=lambda row: -scores[row])
    own, losses, cards = scores[rows], gallery.rows["loss"].to_numpy()[rows], []
    for (_, row), score in zip(gallery.rows.iloc[rows].iterrows(), own, strict=True):
        colour, verdict = (style.ORANGE, "Wrong") if row["loss"] else (style.BLUE, "Right")
        cards.append(
            f'<div style="width: 104px; font-size: 12px; line-height: 1.2; padding-top: 3px; '
            f'border-top: 4px solid {colour}"><b>{verdict}, {score:.3g}</b>{photograph(row, 104)}'
            f"{escape(row['caption'])}</div>"
        )

    def draw(level: float) -> Frame:
        pieces = []
        for name, shown in {"Answered": own >= level, "Withheld": own < level}.items():
            pieces.append(f'<b style="display: block; width: 900px">{name}: {shown.sum()}</b>')
            pieces += [
                card if is_shown else "" for card, is_shown in zip(cards, shown, strict=True)
            ]
        credits = "; ".join(dict.fromkeys(gallery.rows["credit"].iloc[rows]))
        pieces.append(f'<div style="font-size: 11px">By: {escape(credits)}.</div>')
        return Frame(pieces, _accepted(own, losses, level))

    about = "Captioned photographs, sorted into those answered and those withheld."
    return Widget(about, {"Threshold": Control(sorted(own.tolist()))}, draw, height=None)


def threshold(scores: Floats, losses: Floats) -> Widget:
    """Drag a threshold, and watch the risk and the coverage."""
    plot = Plot(1.3 * losses.mean())
    still = plot.axes() + plot.curve(scores, losses, style.BLACK)

    def draw(level: float) -> Frame:
        x, y = plot.x(np.mean(scores >= level)), plot.y(losses[scores >= level].mean())
        dot = f'<circle cx="{x}" cy="{y}" r="5" fill="{style.ORANGE}"/>'
        return Frame([still, dot], _accepted(scores, losses, level))

    levels = np.unique(np.quantile(scores, np.linspace(0, 0.95, 20), method="lower")).tolist()
    about = "A risk-coverage curve with the chosen threshold marked."
    return Widget(about, {"Threshold": Control(levels)}, draw)


def memory(benchmark: Benchmark, name: str) -> Widget:
    """Slide K and the size of a memory."""
    items, losses = benchmark.items, benchmark.losses()
    parts = [items.memory(Part(name, share)) for share in (0.05, 0.1, 0.25, 0.5, 1)]
    plot, memories = Plot(1.2 * losses.mean()), {len(part): part for part in parts}
    plain = Contrastive()(items)
    still = plot.axes() + key({"MA-PAPSP": style.BLUE, "The softmax alone": style.GREEN})
    still += plot.curve(plain, losses, style.GREEN, dashed=True)

    def draw(k: int, size: int) -> Frame:
        ours = MaPapsp(memories[size], k)(items)
        return Frame(
            [still, plot.curve(ours, losses, style.BLUE)],
            f"AURC: {aurc(ours, losses):.3f} with the memory, {aurc(plain, losses):.3f} without.",
        )

    controls = {
        "K": Control([1, 2, 5, 10, 20, 50], 2),
        "Memory size": Control([*memories], len(memories) - 1),
    }
    return Widget("MA-PAPSP's risk-coverage curve under these settings.", controls, draw, 285)


def _accepted(scores: Floats, losses: Floats, level: float) -> str:
    accepted = losses[scores >= level]
    return (
        f"Answered: {len(accepted):,} of {len(losses):,}. Wrong among those: {accepted.sum():.0f}. "
        f"Coverage is {len(accepted) / len(losses):.2f} and risk is {accepted.mean():.3f}."
    )
