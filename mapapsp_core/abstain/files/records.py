"""Sources whose rows name their fields: JSON, Parquet and Hub data sets."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from mapapsp_core.abstain.files.table import IMAGE_COLUMNS, UserRow, has_any


def numbered(records: Iterable[Any]) -> Iterator[UserRow]:
    """A row for each record. A bare text is a caption."""
    for number, record in enumerate(records, 1):
        yield _row(f"record {number}", {"caption": record} if isinstance(record, str) else record)


def _row(place: str, record: Any) -> UserRow:
    if isinstance(record, Mapping):
        return UserRow(place, record)
    return UserRow(place, {}, "is not an object with named fields")


def json_lines(lines: Iterable[str]) -> Iterator[UserRow]:
    """A row for each line that is not blank."""
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield _row(f"line {number}", json.loads(line))
        except json.JSONDecodeError as error:
            yield UserRow(f"line {number}", {}, f"is not valid JSON: {error.msg}")


def json_document(text: str, wanted: Sequence[str]) -> Iterator[UserRow]:
    """The rows of a `.json` file, which `datasets` and others fill with JSON Lines."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().startswith("{"):
            return json_lines(text.split("\n"))
        raise ValueError(f"it is not valid JSON: {error}") from error
    if isinstance(document, dict):
        return numbered(mapping_records(document, wanted))
    return numbered(document if isinstance(document, list) else [document])


def mapping_records(document: Mapping[str, Any], wanted: Sequence[str]) -> list[Any]:
    """COCO's or Karpathy's annotations, columns, one record, or image names with captions."""
    values = document.values()
    if has_any(document, ["annotations", "images"]):
        return _annotations(document)
    if not has_any(document, [*wanted, *IMAGE_COLUMNS]):
        said = (value if isinstance(value, dict) else {"caption": value} for value in values)
        pairs = zip(document, said, strict=True)
        return [one if has_any(one, IMAGE_COLUMNS) else {"image": key} | one for key, one in pairs]
    if all(isinstance(column, dict) for column in values):  # as pandas writes it
        labels = dict.fromkeys(label for column in values for label in column)
        return [{name: column.get(label) for name, column in document.items()} for label in labels]
    if not all(isinstance(column, list) for column in values):
        return [document]
    if len({*map(len, values)}) > 1:
        raise ValueError("the lengths of its columns differ")
    return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]


def _annotations(document: Mapping[str, Any]) -> list[Any]:
    try:
        if "annotations" not in document:
            return [_karpathy(image) for image in document["images"]]
        files = {i["id"]: i["file_name"] for i in document.get("images", []) if "file_name" in i}
        return [
            one | {"file_name": files[one["image_id"]]} if files else one
            for one in document["annotations"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not in COCO's or Karpathy's layout: {error!r}") from error


def _karpathy(image: dict[str, Any]) -> dict[str, Any]:
    path = Path(image.get("filepath", ""), image["filename"]).as_posix()
    return {"image": path, "caption": [sentence["raw"] for sentence in image["sentences"]]}


def parquet_class_names(file: Any) -> dict[str, list[str]]:
    """By column, the class names that `datasets` keeps in a `ParquetFile`'s metadata."""
    about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
    features = about.get("info", {}).get("features", {}).items()
    return {name: kind["names"] for name, kind in features if "names" in kind}


def python_records(source: Any, wanted: Sequence[str]) -> Iterable[Any]:
    """A data frame, a mapping, a Hub data set with its images left encoded, or any iterable."""
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        return list(source.astype(object).where(source.notna(), None).to_dict("records"))
    if features := getattr(source, "features", None):
        names = {name: kind.names for name, kind in features.items() if hasattr(kind, "names")}
        return with_class_names(source.with_format("arrow").iter(batch_size=256), names)
    if not isinstance(source, Mapping):
        return cast(Iterable[Any], iter(source))
    if any(hasattr(split, "features") for split in source.values()):
        raise ValueError(f"the data set has the splits {', '.join(source)}: give one of them")
    return mapping_records(source, wanted)


def with_class_names(batches: Iterable[Any], names: dict[str, list[str]]) -> Iterator[Any]:
    """The rows of Arrow batches, with a name in place of each class's number."""
    classes = {column: dict(enumerate(own)) for column, own in names.items()}
    for row in (row for batch in batches for row in batch.to_pylist()):
        yield row | {column: named.get(row[column]) for column, named in classes.items()}
