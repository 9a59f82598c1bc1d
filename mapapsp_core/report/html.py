"""HTML tables that read well in the book and in JupyterLab. All text is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True)
class Cell:
    """A table cell: a value, smaller print below it, and a CSS class."""

    text: str
    detail: str = ""
    style: str = ""
    aside: str = ""  # a last line, for the paper's value


Cells = Sequence[str | Cell]


@dataclass(frozen=True, repr=False)
class HtmlTable:
    """Rows in named sections. The first cell of a row is its heading."""

    caption: str
    header: Cells
    sections: Mapping[Any, Sequence[Cells]]  # by a heading, which is a text or a `Cell`
    numeric: bool = True

    def __repr__(self) -> str:
        return self.caption

    def _repr_html_(self) -> str:
        if not any(self.sections.values()):
            return "<span></span>"
        head = "".join(_cell(cell, "th", ' scope="col"') for cell in self.header)
        body = "".join(self._section(name, rows) for name, rows in self.sections.items())
        kind = "numeric" if self.numeric else "wordy"
        caption = self.caption and f'<p class="results-caption">{escape(self.caption)}</p>'
        return (
            f'{caption}<div class="results {kind} tex2jax_ignore mathjax_ignore" tabindex="0">'
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        )

    def _section(self, name: str | Cell, rows: Iterable[Cells]) -> str:
        span = f' colspan="{len(self.header)}" style="text-align: left"'
        lines = [f'<tr class="section">{_cell(name, "th", span)}</tr>'] if name else []
        for heading, *cells in rows:
            first = _cell(heading, "th", ' scope="row"')
            lines.append(f"<tr>{first}{''.join(_cell(cell, 'td') for cell in cells)}</tr>")
        return "".join(lines)


def _cell(cell: str | Cell, tag: str, attributes: str = "") -> str:
    own = Cell(cell) if isinstance(cell, str) else cell
    detail = "".join(f"<br><small>{escape(line)}</small>" for line in own.detail.splitlines())
    detail += f'<br><small class="aside">{escape(own.aside)}</small>' if own.aside else ""
    style = f' class="{own.style}"' if own.style else ""
    return f"<{tag}{attributes}{style}><span>{escape(own.text)}</span>{detail}</{tag}>"
