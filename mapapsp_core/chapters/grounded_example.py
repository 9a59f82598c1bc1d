"""The grounded score at work, on the gallery's photographs."""

from dataclasses import replace
from html import escape

import numpy as np
from IPython.display import HTML

from mapapsp_core.chapters.gallery import Gallery, photograph
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.method.items import Items, Sentences


def as_one_caption(gallery: Gallery, rows: list[int]) -> Items:
    """Some captions of one photograph, as the sentences of a longer one."""
    items, each = gallery.items, gallery.items.by_sentence()
    nouns = [each.nouns[row] for row in rows]
    joined = Sentences(np.zeros(len(rows), np.intp), each.vectors[rows], nouns, each.words[rows])
    first = {name: getattr(items, name)[rows[:1]] for name in ("images", "candidates", "chosen")}
    return replace(items, **first, sentences=None, by_sentence=lambda: joined)


def worked(gallery: Gallery, score: Grounded, *captions: str) -> HTML:
    """The photograph beside each sentence's cosine, its things' chances and its score."""
    rows = gallery.find(*captions)
    found = score.grounds(as_one_caption(gallery, rows))
    each, chances, lines = score.sentence_scores(found), found.chances[0], []
    for n, row in enumerate(rows):
        things = (f"{noun} {np.exp(chances[noun]):.2f}" for noun in found.sentences.nouns[n])
        text, verdict = (escape(gallery.rows[name][row]) for name in ("caption", "verdict"))
        least = " <b>Least supported.</b>" if n == each.argmin() else ""
        lines.append(
            f"<p><b>{text}</b> {verdict}<br>Chances: {', '.join(things)}. "
            f"Cosine {found.cosines[n]:.3f}. Score {each[n]:.2f}.{least}</p>"
        )
    first = gallery.rows.iloc[rows[0]]
    return HTML(
        '<div class="example" style="display: flex; flex-wrap: wrap; gap: 1em">'
        f'<div style="flex: 0 0 220px; font-size: 11px">{photograph(first, 220)}'
        f'{escape(first["credit"])}</div><div style="flex: 1 1 18em">{"".join(lines)}</div></div>'
    )
