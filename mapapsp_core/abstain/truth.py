"""From labels or reference captions to each row's loss."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from mapapsp_core.abstain.files.labels import label_losses
from mapapsp_core.abstain.files.reading import read_user_table
from mapapsp_core.abstain.files.table import (
    CAPTION_COLUMNS,
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    UserTable,
    label_key,
)
from mapapsp_core.abstain.items import Layout, checked_text, numbered_columns, texts_in
from mapapsp_core.abstain.paths import matching_paths

Columns = dict[str, Any]
Corpus = dict[str, list[str]]

_TRUTH_COLUMNS = ("reference", "references", "reference1", *CAPTION_COLUMNS, *LABEL_COLUMNS)
_LABEL_RULE = "the prediction is not the label"
# The usual beta suits references like COCO's. book/scoring.md says what changes with fewer.
_USUAL_BETA, _LEAST_IMAGES, _LEAST_REFERENCES = 0.6, 100, 4
_MOST_EXTRA_WORDS = 12  # at which CIDEr-D's penalty for length leaves a seventh of a match
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{8}")


def with_truth(
    table: UserTable, layout: Layout, references: Any, beta: float | None
) -> tuple[UserTable, Columns]:
    """The table, with any file names that the references give, and the columns of its losses."""
    column = table.require(layout.columns[1])
    said = [checked_text(row.cells[column]) for row in table.rows]
    if references is None:
        has_label = layout.task != "captioning" and table.find(["label"]) not in (None, column)
        has_own_loss = table.has("loss") and not table.has("loss_rule")
        is_wanted = has_label and not has_own_loss
        return table, _by_labels(said, table.texts(["label"])) if is_wanted else {}
    truth = read_user_table(references, _TRUTH_COLUMNS)
    table, images, corpus = _joined(table, truth, layout)
    if layout.task == "captioning":
        return table, _by_cider(said, images, corpus, beta)
    labels = [
        _fairest(own, corpus.get(image, [""])) for own, image in zip(said, images, strict=True)
    ]
    return table, {"label": labels} | _by_labels(said, labels)


def _by_labels(said: list[str], labels: list[str]) -> Columns:
    return {"loss": label_losses(said, labels), "loss_rule": _LABEL_RULE}


def _fairest(prediction: str, labels: list[str]) -> str:
    """Of an image's labels, the one that was predicted, or else the first."""
    return next((one for one in labels if label_key(one) == label_key(prediction)), labels[0])


def _by_cider(said: list[str], images: list[str], corpus: Corpus, beta: float | None) -> Columns:
    from mapapsp_core.extract.models.caption_metrics import cider

    pairs, each = list(zip(images, said, strict=True)), fmean(map(len, corpus.values()))
    _check_cider_can_judge([(text, corpus[image]) for image, text in pairs if image])
    size = f"{len(corpus):,} images with {each:.3g} references each"
    if beta is None and (len(corpus) < _LEAST_IMAGES or each < _LEAST_REFERENCES):
        raise ValueError(
            f"CIDEr takes its scale from the references, and there are {size}. Its usual threshold "
            f"needs {_LEAST_IMAGES} with {_LEAST_REFERENCES} each: give more, or your own --beta"
        )
    values, beta = np.array(cider(pairs, corpus)), _USUAL_BETA if beta is None else beta
    return {
        "reference": [corpus[image][0] if image else None for image in images],
        "cider": values,
        "loss": np.where(np.isnan(values), np.nan, values < beta),
        "loss_rule": f"CIDEr is below {beta:g}, weighted by {size}",
    }


def _check_cider_can_judge(rows: list[tuple[str, list[str]]]) -> None:
    """A few odd captions are errors. If they are many, CIDEr measures something else."""
    unspaced = fmean(bool(_UNSPACED.search(references[0])) for _, references in rows)
    extra = (len(text.split()) - max(len(r.split()) for r in own) for text, own in rows)
    too_long = fmean(words > _MOST_EXTRA_WORDS for words in extra)
    if unspaced > 0.25:
        raise ValueError(
            "CIDEr cannot judge these captions, which have no spaces between their words: "
            "split them and the references into words, or give a `loss` column of your own"
        )
    if too_long > 0.25:
        raise ValueError(
            f"CIDEr cannot judge these captions: {too_long:.0%} are far longer than their "
            "references, and would get about 0 even if right. Give a `loss` column of your own"
        )


def _joined(
    table: UserTable, truth: UserTable, layout: Layout
) -> tuple[UserTable, list[str], Corpus]:
    """Each row's image as `truth` names it, or an empty text, and what it says of each image."""
    by_id = table.has("image_id") and truth.has("image_id")
    theirs = truth.texts(["image_id"] if by_id else IMAGE_COLUMNS)
    ours = table.texts(["image_id"] if by_id else layout.columns[0])
    names = CAPTION_COLUMNS if layout.task == "captioning" else LABEL_COLUMNS + CAPTION_COLUMNS
    columns = numbered_columns(truth, "reference") or [truth.require(names)]
    if truth.rows == table.rows and table.require(layout.columns[1]) in columns:
        raise ValueError(f"the references in {truth.name} are the predictions themselves")
    corpus = _corpus(truth, theirs, columns)
    if not any(images := matching_paths(ours, list(corpus))):
        raise ValueError(
            f"{truth.name} names no image of {table.name}: it has {theirs[0][:100]}, and that has "
            f"{ours[0][:100]}. Make the paths of one image end alike"
        )
    if by_id and truth.has("file_name") and not table.has("file_name"):  # as in COCO's results
        files = dict(zip(theirs, truth.texts(["file_name"]), strict=True))
        pairs = zip(table.rows, ours, strict=True)
        rows = [row._replace(cells=[*row.cells, files.get(id_, id_)]) for row, id_ in pairs]
        table = replace(table, header=[*table.header, "file_name"], rows=rows)
    return table, images, corpus


def _corpus(truth: UserTable, images: list[str], columns: list[int]) -> Corpus:
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for image, row in zip(images, truth.rows, strict=True):
        if row.fault:
            raise ValueError(f"{truth.name}, {row.place} {row.fault}")
        texts[image] |= dict.fromkeys(texts_in(row, columns))
    return {image: list(own) for image, own in texts.items() if image and own}
