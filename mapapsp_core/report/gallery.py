"""Examples as cards: the photograph, its caption, its ranks and what was retrieved."""

import base64
import io
from html import escape

from IPython.display import HTML

from mapapsp_core.data.images import open_image
from mapapsp_core.experiments.gallery import Case, Example, Gallery
from mapapsp_core.report.labels import as_text

_SIDE, _NEIGHBOURS_SHOWN = 320, 4


def source(gallery: Gallery, coverage: float) -> str:
    """What this build shows, in Markdown."""
    return (
        f"This build shows **{as_text(gallery.dataset)}**, captioned by "
        f"{as_text(gallery.predictor)}. The memory is {gallery.entries:,} "
        f"{as_text(gallery.memory)}. Each score accepts the top {coverage:.0%} of the "
        f"{sum(gallery.counts.values()):,} captions."
    )


def cards(gallery: Gallery, case: Case, beta: float) -> HTML:
    """One case's examples."""
    count, total = gallery.counts[case], sum(gallery.counts.values())
    shown = "".join(_card(example, beta) for example in gallery.examples[case])
    return HTML(f"<p>Captions in this case: {count:,} of {total:,}.</p>{shown}")


def _card(example: Example, beta: float) -> str:
    plain, ours = example.ranks
    facts = [f"Percentile by PAPSP: {100 * plain:.0f}. By MA-PAPSP: {100 * ours:.0f}."]
    if example.negatives:
        facts.append(f"Its negatives: {' / '.join(example.negatives)}")
    if example.cider is not None:
        verdict = "an error" if example.cider < beta else "correct"
        facts.append(f"CIDEr {example.cider:.2f}, so it counts as {verdict}.")
        facts.append(f"A reference: {example.reference}")
    paragraphs = "".join(f"<p>{escape(fact)}</p>" for fact in facts)
    retrieved = "".join(
        f"<li><b>{weight:.3f}</b> {escape(text)}</li>"
        for text, weight in example.retrieved[:_NEIGHBOURS_SHOWN]
    )
    return (
        f'<div class="example tex2jax_ignore mathjax_ignore"><img src="{_thumbnail(example)}" '
        f'alt="A photograph that the model captioned: {escape(example.caption)}">'
        f"<div><p><b>{escape(example.caption)}</b></p>{paragraphs}"
        f"<p>The nearest of {len(example.retrieved)} retrieved captions, with their weights:</p>"
        f"<ul>{retrieved}</ul></div></div>"
    )


def _thumbnail(example: Example) -> str:
    image, file = open_image(example.image), io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
