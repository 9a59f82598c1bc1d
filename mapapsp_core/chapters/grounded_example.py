"""The grounded score at work, on the gallery's photographs."""

from html import escape

from IPython.display import HTML

from mapapsp_core.chapters.gallery import Gallery, photograph
from mapapsp_core.method.grounded import Grounded


def worked(gallery: Gallery, score: Grounded, *captions: str) -> HTML:
    """The photograph beside each sentence's cosine, its claims' chances and its score."""
    rows = gallery.find(*captions)
    found, lines = score.explain(gallery.items).set_index("item").loc[rows], []
    each = found[found["role"] == "sentence"]
    for row in rows:
        named = found[(found["role"] == "claim") & (found.index == row)]
        claims = (f"{one.text} {one.chance:.2f}" for one in named.itertuples())
        text, verdict = (escape(gallery.rows[name][row]) for name in ("caption", "verdict"))
        least = " <b>Least supported.</b>" if row == each["score"].idxmin() else ""
        lines.append(
            f"<p><b>{text}</b> {verdict}<br>Chances: {', '.join(claims)}. "
            f"Cosine {each['cosine'][row]:.3f}. Score {each['score'][row]:.2f}.{least}</p>"
        )
    first = gallery.rows.iloc[rows[0]]
    return HTML(
        '<div class="example" style="display: flex; flex-wrap: wrap; gap: 1em">'
        f'<div style="flex: 0 0 220px; font-size: 11px">{photograph(first, 220)}'
        f'{escape(first["credit"])}</div><div style="flex: 1 1 18em">{"".join(lines)}</div></div>'
    )
