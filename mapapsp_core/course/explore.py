"""The lessons' interactive figures."""

from collections.abc import Mapping
from functools import cache
from html import escape

import numpy as np

from mapapsp_core.chapters.gallery import Gallery, photograph
from mapapsp_core.course.widget import Control, Frame, Plot, Widget, key
from mapapsp_core.method.naming import Part
from mapapsp_core.method.scores import AnyScore, Floats, Proxy, contrastive_log_odds, cosines
from mapapsp_core.report import style
from mapapsp_core.selective.curves import augrc, aurc, oracle_scores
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

    levels = np.unique(np.quantile(scores, np.linspace(0, 0.98, 50), method="lower")).tolist()
    about = "A risk-coverage curve with the chosen threshold marked."
    return Widget(about, {"Threshold": Control(levels)}, draw)


def curves(benchmarks: list[Benchmark], scores: Mapping[str, AnyScore]) -> Widget:
    """Choose a data set and a score, and see its curve against the first score's."""
    titled, (first, *others) = {one.spec.title: one for one in benchmarks}, scores

    def draw(title: str, name: str) -> Frame:
        items, losses = titled[title].items, titled[title].losses()
        plot, own = Plot(min(1, 1.5 * losses.mean())), scores[name](items)
        still = plot.axes() + plot.curve(oracle_scores(losses), losses, style.GREY, dashed=True)
        still += plot.curve(scores[first](items), losses, style.BLACK, dashed=True)
        names = key({name: style.BLUE, first: style.BLACK, "Oracle": style.GREY})
        return Frame(
            [still, plot.curve(own, losses, style.BLUE), names],
            f"AURC {aurc(own, losses):.3f} and AUGRC {augrc(own, losses):.3f}, "
            f"at an error rate of {losses.mean():.3f} on {len(losses):,} items.",
        )

    controls = {"Data set": Control([*titled], menu=True), "Score": Control(others, menu=True)}
    about = "The risk-coverage curve of the chosen data set and score."
    return Widget(about, controls, draw, height=300)


def memory(benchmark: Benchmark, name: str) -> Widget:
    """Slide K, the temperature and the size of a memory."""
    items, losses = benchmark.items, benchmark.losses()
    parts = [items.memory(Part(name, share)) for share in (0.05, 0.1, 0.25, 0.5, 1)]
    plot, memories = Plot(1.2 * losses.mean()), {len(part): part for part in parts}
    direct = cosines(items.images, items.candidates)
    still = plot.axes() + key({"MA-PAPSP": style.BLUE, "The softmax alone": style.GREEN})

    @cache
    def by_proxy(k: int, size: int) -> Floats:
        return cosines(Proxy(memories[size], k).proxies(items), items.candidates)

    def draw(k: int, temperature: float, size: int) -> Frame:
        ours = contrastive_log_odds(by_proxy(k, size), items.chosen, temperature)
        plain = contrastive_log_odds(direct, items.chosen, temperature)
        return Frame(
            [
                still,
                plot.curve(plain, losses, style.GREEN, True),
                plot.curve(ours, losses, style.BLUE),
            ],
            f"AURC: {aurc(ours, losses):.3f} with the memory, {aurc(plain, losses):.3f} without.",
        )

    controls = {
        "K": Control([1, 2, 5, 10, 20, 50], 2),
        "Temperature": Control([0.001, 0.01, 0.1, 1.0], 1),
        "Memory size": Control([*memories], len(memories) - 1),
    }
    return Widget("MA-PAPSP's risk-coverage curve under these settings.", controls, draw, 285)


def _accepted(scores: Floats, losses: Floats, level: float) -> str:
    accepted = losses[scores >= level]
    return (
        f"Answered: {len(accepted):,} of {len(losses):,}. Wrong among those: {accepted.sum():.0f}. "
        f"Coverage is {len(accepted) / len(losses):.2f} and risk is {accepted.mean():.3f}."
    )
