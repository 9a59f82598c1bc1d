"""One page, with no server, on which a person marks scored sentences as true or false."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Template

from mapapsp_core.abstain.files.images import ImageFinder
from mapapsp_core.abstain.files.table import IMAGE_COLUMNS, PREDICTION_COLUMNS, UserTable
from mapapsp_core.abstain.files.writing import SEAL_COLUMN, as_cell
from mapapsp_core.abstain.report import as_jpeg
from mapapsp_core.data.images import UnreadableImageError, open_image
from mapapsp_core.files import digest
from mapapsp_core.seals import BLANK_SEAL, sealing

_PICTURE = 800, 800


def write_labelling_page(path: Path, table: UserTable, images: Path | None, most: int) -> int:
    """Returns how many captions it shows. They are shuffled, so that one may stop at any point."""
    if table.has("loss") and any(table.texts(["loss"])):
        raise ValueError(f"{table.name} already has a `loss`: calibrate it, or delete that column")
    if not table.has("score"):
        raise ValueError(f"{table.name} has no `score`: label the output of `mapapsp score`")
    if broken := next((row for row in table.rows if row.fault), None):
        raise ValueError(f"{table.name}, {broken.place} {broken.fault}")
    texts, scores = table.texts(PREDICTION_COLUMNS), table.texts(["score"])
    every = [rows for rows in _captions(table) if any(scores[row] for row in rows)]
    if not every:
        raise ValueError(f"no row of {table.name} has a score")
    dropped = table.find(["loss"]), table.find([SEAL_COLUMN])
    columns = [number for number in range(len(table.header)) if number not in dropped]
    finder = ImageFinder(images or table.folder)
    captions = [
        {
            "picture": (picture := _picture(table, rows[0], finder)),
            "key": digest([picture, [texts[row] for row in rows]]),
            "rows": [
                {
                    "text": texts[row] if scores[row] else None,  # one with no score is not asked
                    "line": _line(table.rows[row].cells[column] for column in columns),
                }
                for row in rows
            ],
        }
        for rows in every[:most]
    ]
    page = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True).render(
        name=Path(table.name).name,
        header=_line([*(table.header[column] for column in columns), "loss"]),
        captions=captions,
        seal=BLANK_SEAL,
    )
    with sealing(path) as file:
        file.write(page.encode(errors="replace"))
    return len(captions)


def _captions(table: UserTable) -> list[list[int]]:
    """Each caption's rows, in an order that owes nothing to the file's or to the scores."""
    images, rows = table.texts(IMAGE_COLUMNS), defaultdict(list)
    numbers = table.texts(["caption_row"]) if table.has("caption_row") else range(len(images))
    for row, key in enumerate(zip(images, numbers, strict=True)):
        rows[digest(key)].append(row)
    return [rows[key] for key in sorted(rows)]


def _picture(table: UserTable, row: int, finder: ImageFinder) -> str:
    try:
        image = open_image(finder.find(table.rows[row].cells[table.require(IMAGE_COLUMNS)]))
    except UnreadableImageError as error:
        where = f"{table.name}, {table.rows[row].place}"
        raise ValueError(f"{where}: {error}. Give the images' folder with --images") from error
    image.thumbnail(_PICTURE)
    return as_jpeg(image)


def _line(cells: Iterable[Any]) -> str:
    csv.writer(text := io.StringIO()).writerow(map(as_cell, cells))
    return text.getvalue().removesuffix("\r\n")
