"""A user's class names, and the sentences that they are embedded as."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mapapsp_core.abstain.files.delimited import open_text
from mapapsp_core.abstain.files.folders import class_folders
from mapapsp_core.abstain.files.reading import naming
from mapapsp_core.abstain.files.table import as_text, check_spellings, class_key, label_key

DEFAULT_PROMPT = "a photo of a {name}."
_CODE = re.compile(r"n\d{8}|(label|class)[ _-]?\d+", re.IGNORECASE)  # WordNet's, or a placeholder
_PLAIN_LIST = "give a text file with one class's name on each line"


def read_classes(source: Any, encoding: str | None = None) -> list[str]:
    """Names, a mapping between them and numbers, a file of either, or a folder of class folders."""
    if isinstance(source, str | os.PathLike):
        with naming(path := Path(source)):
            return read_classes(_listed_in(path, encoding))
    if isinstance(source, Mapping):
        source = source.get("id2label", source)  # as in a transformers `config.json`
        source = [key if isinstance(name, int) else name for key, name in source.items()]
    listed = list(source)
    if odd := [name for name in listed if isinstance(name, list | tuple | dict)]:
        raise ValueError(f"a class reads {str(odd[0])[:80]}, which is no name: {_PLAIN_LIST}")
    check_spellings(spelt := [*filter(None, map(as_text, listed))], "classes")
    names: dict[str, str] = {}
    for name in spelt:
        names.setdefault(label_key(name), name)
    if len(names) < 2:
        raise ValueError(f"classification needs at least two classes, and has {len(names)}")
    return list(names.values())


def _listed_in(path: Path, encoding: str | None) -> Any:
    if path.is_dir():
        return [folder.name for folder in class_folders(path)]
    with open_text(path, encoding) as file:
        if path.suffix.lower() in (".yaml", ".yml"):
            raise ValueError(f"it begins {as_text(file.read(60))!r}, as settings do: {_PLAIN_LIST}")
        return json.load(file) if ".json" in path.name.lower() else list(file)


def check_named(labels: Sequence[str], prompt: str) -> None:
    """The encoder can make nothing of "a photo of a 0.", or of a code."""
    if prompt == DEFAULT_PROMPT and all(re.fullmatch(r"[\d.]*", label) for label in labels):
        raise ValueError(
            f"the classes are bare numbers, such as {labels[0]}: give their names, "
            "or if they are digits a --prompt such as 'the digit {name}'"
        )
    if all(_CODE.fullmatch(label) for label in labels):
        raise ValueError(f"the classes are codes, such as {labels[0]}: give their names in words")


def class_sentence(prompt: str, name: str) -> str:
    """`prompt` with the name in place of `{name}` or `{}`."""
    sentence, places = re.subn(r"\{(name)?\}", lambda _: class_key(name), prompt)
    if not places:
        raise ValueError(f"the prompt {prompt!r} needs a {{name}} for the class")
    return sentence
