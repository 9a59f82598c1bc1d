"""An interactive figure that needs no kernel, network or library.

Every state is drawn in advance and the controls only choose which parts show.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import product
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from mapapsp_core.selective.curves import risk_coverage

LEFT, RIGHT, TOP, BOTTOM = 52, 428, 10, 210  # of the plot, in the SVG's units

_SHOW_THE_CHOSEN = (
    "const inputs = [...this.querySelectorAll('input')];"
    "const state = inputs.map(input => input.value).join('-');"
    "for (const part of this.querySelectorAll('[data-when]'))"
    " part.style.display = part.dataset.when.split(' ').includes(state) ? '' : 'none';"
    "for (const output of this.querySelectorAll('output')) {"
    " const slider = output.previousElementSibling;"
    " output.value = slider.ariaValueText = output.dataset.labels.split('|')[slider.value]; }"
)


@dataclass(frozen=True)
class Control:
    """A slider over `values`, which starts at the position `start`."""

    values: Sequence[Any]
    start: int = 0


@dataclass(frozen=True)
class Frame:
    """One state: pieces of SVG or HTML, and a sentence that says what they show."""

    shapes: Sequence[str]
    text: str


@dataclass(frozen=True)
class Plot:
    """Draws coverage from 0 to 1 against risk from 0 to `top`."""

    top: float

    def x(self, coverage: ArrayLike) -> Any:
        """Where coverages lie in the SVG."""
        return np.interp(np.asarray(coverage), (0, 1), (LEFT, RIGHT)).round(1)

    def y(self, risk: ArrayLike) -> Any:
        """Where risks lie. One above `top` is outside the SVG, so its curve leaves the plot."""
        return (BOTTOM - np.asarray(risk) / self.top * (BOTTOM - TOP)).round(1)

    def axes(self) -> str:
        """The grid, its numbers and the two labels."""
        risks = [r for r in MaxNLocator(5).tick_values(0, self.top) if 0 <= r <= self.top]
        parts = [
            f'<path d="M{LEFT} {self.y(r)}H{RIGHT}" stroke="#e2e2e2"/>'
            + _text(LEFT - 5, self.y(r) + 4, f"{r:.3g}", "end")
            for r in risks
        ]
        parts += [_text(self.x(c), BOTTOM + 16, f"{c:g}") for c in (0, 0.25, 0.5, 0.75, 1)]
        parts.append(_text((LEFT + RIGHT) / 2, BOTTOM + 32, "Coverage"))
        parts.append(f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 13, "Risk")}</g>')
        return "".join(parts)

    def curve(self, scores: ArrayLike, losses: ArrayLike, colour: str, dashed: bool = False) -> str:
        """A risk-coverage curve, at a fixed number of points so that the page stays small."""
        grid, curve = np.linspace(0, 1, 76), risk_coverage(scores, losses)
        heights = self.y(np.interp(grid, curve.coverage, curve.risk))
        points = " ".join(f"{x:.0f},{y:g}" for x, y in zip(self.x(grid), heights, strict=True))
        return _line(points, colour, dashed)


def key(colours: Mapping[str, str]) -> str:
    """A legend below the plot. All but its first line are dashed."""
    parts = []
    for row, (name, colour) in enumerate(colours.items()):
        y = BOTTOM + 48 + 16 * row
        parts += [_line(f"{LEFT},{y} {LEFT + 24},{y}", colour, row > 0)]
        parts += [_text(LEFT + 30, y + 4, name, "start")]
    return "".join(parts)


def _line(points: str, colour: str, dashed: bool) -> str:
    dashes = ' stroke-dasharray="5 3"' if dashed else ""
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="#222">{escape(words)}</text>'


@dataclass(frozen=True, repr=False)
class Widget:
    """`draw` gets one value of each control, in order. `about` is the figure's alt text."""

    about: str
    controls: Mapping[str, Control]
    draw: Callable[..., Frame]
    height: int | None = 250  # of the SVG, or None if the pieces are HTML

    def __repr__(self) -> str:
        return self.about

    def _repr_html_(self) -> str:
        shapes, sentences = defaultdict(list), defaultdict(list)
        for choice in product(*(enumerate(control.values) for control in self.controls.values())):
            state, frame = "-".join(str(n) for n, _ in choice), self.draw(*(v for _, v in choice))
            sentences[escape(frame.text)].append(state)
            for layer, shape in enumerate(frame.shapes):
                shapes[layer, shape].append(state)
        tag = "g" if self.height else "div"
        drawn = "".join(self._part(tag, s, when) for (_, s), when in sorted(shapes.items()) if s)
        figure = (
            f'<div style="display: flex; flex-wrap: wrap; gap: 8px; overflow: hidden">{drawn}</div>'
        )
        if self.height:
            figure = (
                f'<svg viewBox="0 0 440 {self.height}" role="img" font-family="sans-serif" '
                f'aria-label="{escape(self.about)}" font-size="12" style="background: white">'
                f"{drawn}</svg>"
            )
        said = "".join(self._part("span", *sentence) for sentence in sentences.items())
        inputs = "".join(_control(name, control) for name, control in self.controls.items())
        return (
            f'<form class="widget tex2jax_ignore" autocomplete="off" oninput="{_SHOW_THE_CHOSEN}" '
            f'style="max-width: {600 if self.height else 900}px; margin: auto">{inputs}'
            f'<p aria-live="polite" style="min-height: 3em; margin: 0">{said}</p>{figure}</form>'
        )

    def _part(self, tag: str, content: str, states: list[str]) -> str:
        first = "-".join(str(control.start) for control in self.controls.values())
        hidden = "" if first in states else ' style="display: none"'
        return f'<{tag} data-when="{" ".join(states)}"{hidden}>{content}</{tag}>'


def _control(name: str, control: Control) -> str:
    labels = [escape(f"{v:.3g}" if isinstance(v, float) else str(v)) for v in control.values]
    return (
        '<label style="display: flex; gap: 0.6em; align-items: center; margin: 0.3em 0">'
        f'<span style="width: 7em">{escape(name)}</span>'
        f'<input type="range" min="0" max="{len(labels) - 1}" value="{control.start}" '
        f'style="flex: 1; min-width: 0"><output data-labels="{"|".join(labels)}" '
        f'style="width: 3.5em">{labels[control.start]}</output></label>'
    )
