"""One page, with no other file or address, that shows what a threshold accepts and rejects."""

import base64
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template
from PIL import Image

from mapapsp_core.abstain.files.images import ImageFinder, image_name
from mapapsp_core.abstain.files.scores import UserScores
from mapapsp_core.abstain.files.table import IMAGE_COLUMNS, PREDICTION_COLUMNS, as_text, class_key
from mapapsp_core.data.images import UnreadableImageError, open_image
from mapapsp_core.method.words import split_sentences
from mapapsp_core.report import style
from mapapsp_core.report.figures import curves_figure
from mapapsp_core.seals import BLANK_SEAL, sealing
from mapapsp_core.selective.guarantee import Guarantee
from mapapsp_core.study.comparison import Comparison

_ROWS, _CLASSES, _POINTS, _THUMBNAIL = 12, 40, 3000, (240, 240)  # the most that a page holds
_LONGEST = 2000  # characters of a caption
_SHOWN = {
    "image": IMAGE_COLUMNS,
    "prediction": PREDICTION_COLUMNS,
    "truth": ("label", "reference"),
    "cider": ("cider",),
    "reason": ("reason",),
    "doubtful": ("doubtful",),
    "weakest": ("weakest_sentence",),
    "found": ("found",),
}


def write_report(
    path: Path,
    rows: UserScores,
    result: Comparison,
    images: Path | None,
    guarantee: Guarantee | None = None,
    words: Sequence[str] = (),
) -> None:
    """For the first score. With no guarantee, it shows the most confident half."""
    median = np.quantile(rows.first, 0.5, method="higher")
    accept = guarantee.accepts(rows.first) if guarantee else rows.first >= median
    items = pd.DataFrame({"score": rows.first, "loss": rows.losses, "accept": accept})
    finder, ranked = ImageFinder(images or rows.table.folder), items.sort_values("score")
    galleries = {
        "The most confident errors": ranked[ranked["loss"] > 0][::-1],
        "The least confident rows": ranked,
        "The most confident rows": ranked[::-1],
    }
    curves = result.curves
    if guarantee and guarantee.unit != "item":
        points = asdict(rows.labelled.curve())  # of the items that the promise counts, not of rows
        curves = pd.DataFrame(curves.iloc[0].to_dict() | points)
    page = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True).render(
        name=Path(rows.table.name).name,
        score=next(iter(rows.scores)),
        scorer=min(rows.distinct("scorer") if rows.is_signed else [], default=""),
        seal=BLANK_SEAL,
        has_interval=rows.group_count > 1,
        guarantee=guarantee,
        words=words or rows.notes(),
        whole=_outcome(items.assign(name="")).iloc[0],
        curve=_curve(curves, guarantee.coverage if guarantee else items["accept"].mean()),
        table=result._repr_html_() if len(rows.scores) > 1 else "",
        area=result.frame.iloc[0],
        classes=_by_class(rows, items) if rows.captions is None else {},
        galleries={
            title: [_card(rows, finder, *row) for row in some.head(_ROWS).iterrows()]
            for title, some in galleries.items()
        },
    )
    with sealing(path) as file:
        file.write(page.encode(errors="replace"))


def _curve(curves: pd.DataFrame, coverage: float) -> str:
    figure: Any = curves_figure(curves[:: 1 + len(curves) // _POINTS])
    figure.axes[0].axvline(coverage, color=style.BLACK, linewidth=1)
    figure.set_figheight(figure.get_figheight() + 0.8)
    figure.savefig(picture := io.BytesIO(), format="png")
    return base64.b64encode(picture.getvalue()).decode()


def _outcome(items: pd.DataFrame) -> pd.DataFrame:
    groups = items.assign(risk=items["loss"].where(items["accept"])).groupby("name")
    return groups[["accept", "loss", "risk"]].mean().assign(n=groups.size())


def _by_class(rows: UserScores, items: pd.DataFrame) -> dict[str, Any]:
    """From the lowest coverage to the highest. Of many classes, only both ends are shown."""
    column = "label" if rows.table.has("label") else "prediction"
    names = pd.Series(rows.table.texts([column]) if rows.table.has(column) else [], dtype=object)
    if not 1 < names.nunique() <= len(items) / (1 if column == "label" else 2):  # as in captions
        return {}
    every = _outcome(items.assign(name=names.map(class_key))).sort_values("accept", kind="stable")
    ends = every.drop(every.index[_CLASSES // 2 : -_CLASSES // 2])
    return {"column": column, "count": len(every), "rows": ends.reset_index().to_dict("records")}


def _card(rows: UserScores, finder: ImageFinder, number: Any, item: Any) -> dict[str, Any]:
    row = rows.table.rows[number]
    found = {name: rows.table.find(columns) for name, columns in _SHOWN.items()}
    cells = {name: row.cells[at] for name, at in found.items() if at is not None}
    card = {**item, "place": row.place} | {name: as_text(c)[:400] for name, c in cells.items()}
    said = (as_text(cells.get(name))[:_LONGEST] for name in ("prediction", "weakest", "doubtful"))
    card["marked"] = _marked(*said)
    card["image"] = image_name(cells.get("image"))
    try:
        (image := open_image(finder.find(cells.get("image")))).thumbnail(_THUMBNAIL)
    except UnreadableImageError:
        return card
    return card | {"picture": as_jpeg(image), "boxes": _boxes(as_text(cells.get("found")))}


def as_jpeg(image: Image.Image) -> str:
    """In base64, for a page."""
    image.info.clear()  # a comment, or a profile that names its owner
    image.save(picture := io.BytesIO(), "JPEG", quality=75)
    return base64.b64encode(picture.getvalue()).decode()


def _boxes(found: str) -> dict[tuple[float, ...], list[str]]:
    """The things that were found in each window. Someone else's column `found` gives none."""
    boxes: dict[tuple[float, ...], list[str]] = {}
    with suppress(ValueError, TypeError, AttributeError):
        for name, (left, top, right, bottom) in json.loads(found).items():
            sides = (100 * float(side) for side in (left, top, right - left, bottom - top))
            boxes.setdefault(tuple(sides), []).append(name)
    return boxes


def _marked(text: str, weakest: str, doubtful: str) -> list[dict[str, Any]]:
    """Each sentence, and whether it is the `weakest` of several. Its odd `pieces` are doubted."""
    claims = sorted(filter(None, doubtful.split(", ")), key=len, reverse=True)
    doubted = re.compile(rf"\b({'|'.join(map(re.escape, claims)) or '(?!)'})\b", re.IGNORECASE)
    sentences = split_sentences(text)
    return [
        {"pieces": doubted.split(one), "weakest": len(sentences) > 1 and one == weakest}
        for one in sentences
    ]
