"""A threshold on disk, tied to the scorer that it was calibrated for."""

import json
import logging
import os
import shlex
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from mapapsp_core.abstain.methods import METHODS
from mapapsp_core.files import write_atomically
from mapapsp_core.method.memory_folder import MANIFEST
from mapapsp_core.selective.guarantee import Guarantee

FORMAT_VERSION = 3
BY_SENTENCE = "-sentences"  # in a table's `scorer`, after the signature: it scored sentences
UNSIGNED = "unsigned"  # in place of a digest, for a function that cannot be identified
_SCORER_ARGUMENTS = (
    *("memory", "method", "task", "classes", "prompt", "encoder", "k", "temperature", "search"),
    "precision",
)


@dataclass(frozen=True)
class SavedThreshold(Guarantee):
    """A guarantee, with what it was made from. book/formats.md describes the fields."""

    scorer: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # paths start from the working folder
    score: str = "score"
    loss: str | None = None
    rows: int | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    instead: dict[str, float | None] | None = None

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """The file at `path`, of any format version so far."""
        try:
            found = json.loads(Path(path).read_bytes())
            if (version := found["format_version"]) > FORMAT_VERSION:
                raise OSError(f"{path} has format version {version}: upgrade mapapsp")
            if version < 3 and str(scorer := found["scorer"]).endswith(BY_SENTENCE):
                found |= {"scorer": scorer.removesuffix(BY_SENTENCE), "unit": "drawn sentence"}
            return TypeAdapter(cls).validate_python(found).with_paths_from(Path(path).parent)
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a threshold from `mapapsp calibrate --out`") from error

    def save(self, path: str | Path) -> None:
        """Write it for `score --threshold`. It replaces only the same scorer's threshold."""
        if self.threshold is None:
            raise ValueError(f"there is nothing to save. {self.summary()}")
        self.check_place(path := Path(path))
        paths = {
            name: Path(os.path.relpath(own, path.parent.resolve())).as_posix()
            for name, own in _paths(self.settings, Path()).items()
            if not own.is_absolute()
        }
        text = replace(self, settings=self.settings | paths).as_json()
        write_atomically(path, f"{text}\n".encode())

    def check_place(self, path: Path) -> None:
        """Refuse a file that holds anything but an earlier threshold for the same scores."""
        _check_signed(self.scorer or "")
        if not path.exists() or not path.stat().st_size:
            return
        if not is_threshold(path):
            raise ValueError(
                f"saving would overwrite {path}, which is not only a threshold of ours"
            )
        if (old := self.read(path)).threshold is not None and old._purpose != self._purpose:
            raise ValueError(
                f"{path} holds the threshold for {old._purpose}, and this one is for "
                f"{self._purpose}: choose another name, or delete it"
            )

    def check(self, signature: str, sentences: bool = False) -> None:
        """Refuse it for another scorer's scores. If its promise is a weaker one, say so."""
        _check_signed(signature)
        if self.scorer != signature:
            raise ValueError(
                f"the threshold was made for another scorer: {self._purpose}, and this one is "
                f"{signature}. Use the same method, memory and settings. If you did, "
                "that score has since been corrected. Score the same labelled rows, with any other "
                "options that you gave then, and calibrate again:\n"
                f"  mapapsp score LABELLED.csv{self._options} --out rescored.csv\n"
                f"  mapapsp calibrate rescored.csv --risk {self.risk:g} --delta {self.delta:g} "
                "--out renewed.json"
            )
        if sentences and not self.is_for_sentences:
            raise ValueError("the threshold is for whole captions: calibrate on scored sentences")
        if self.threshold is None:
            raise ValueError("the file holds no threshold: none could be certified at that risk")
        if self.unit == "drawn sentence":
            logging.getLogger(__name__).warning(
                'This threshold promises only this: "%s" For a promise about the trimmed '
                "captions, calibrate its labelled sentences again.",
                self.promise,
            )
        if self.rows is None:
            logging.getLogger(__name__).warning(
                "This threshold does not record whether its rows were independent. If they shared "
                "images, or the memory held them, its guarantee is false: calibrate again."
            )

    @property
    def method(self) -> str | None:
        """The name of its score, if that is one of ours."""
        name = (self.scorer or "").split("-")[0]
        return name if name in METHODS and "function" not in self.settings else None

    @property
    def is_for_sentences(self) -> bool:
        """Whether it was calibrated on sentences, and not on whole captions."""
        return self.unit in ("trimmed caption", "drawn sentence")

    @property
    def _options(self) -> str:
        """Of `mapapsp score`, for the same scorer."""
        function = self.settings.get("function")
        own = {"method": f"MODULE:{function}" if function else self.method} | self.settings
        given = (n for n in _SCORER_ARGUMENTS if isinstance(own.get(n), str | int | float))
        return "".join(f" --{name} {shlex.quote(str(own[name]))}" for name in given)

    @property
    def _purpose(self) -> str:
        scores = self.scorer or f"your own column {self.score!r}"
        return f"{scores}, by sentence" if self.is_for_sentences else scores

    def with_paths_from(self, folder: Path) -> Self:
        """Its memory, classes and encoder are those in `folder`, if they are there."""
        paths = {name: path.as_posix() for name, path in _paths(self.settings, folder).items()}
        return replace(self, settings=self.settings | paths)

    def settings_with(self, given: dict[str, Any]) -> dict[str, Any]:
        """`Scorer`'s arguments: those `given`, and else its own. It never names code to import."""
        own = {name: value for name, value in self.settings.items() if name in _SCORER_ARGUMENTS}
        if "method" not in given and ("function" in self.settings or ":" in own.get("method", "")):
            name = self.settings.get("function", "yours")
            raise ValueError(
                f"the threshold is for a function: name it, as in --method MODULE:{name}"
            )
        return {"precision": 32} | own | given  # as every earlier release scored

    def as_json(self) -> str:
        """The file's text."""
        found = {"promise": self.promise, **asdict(self), "format_version": FORMAT_VERSION}
        return json.dumps(found, indent=2)


def is_threshold(path: Path) -> bool:
    """Whether a file holds a threshold of ours, and nothing that someone added."""
    try:
        ours = {
            "promise",
            "format_version",
            *(own.name for own in fields(SavedThreshold.read(path))),
        }
    except ValueError:
        return False
    return ours.issuperset(json.loads(path.read_bytes()))


def _paths(settings: dict[str, Any], folder: Path) -> dict[str, Path]:
    """The settings that name a file or folder in `folder`. Others are names, such as `coco`."""
    is_there = {"memory": lambda p: (p / MANIFEST).exists(), "classes": Path.exists}
    is_there["encoder"] = Path.is_file
    named = {n: folder / settings[n] for n in is_there if isinstance(settings.get(n), str)}
    return {name: path for name, path in named.items() if is_there[name](path)}


def _check_signed(signature: str) -> None:
    """No threshold is applied to a function that could be any other of its name."""
    if signature.endswith(UNSIGNED):
        raise ValueError(
            "a threshold cannot be tied to this function. On the fixed items that identify it, it "
            "fails, gives one value, or depends on the rest of its batch. Let it judge each item "
            "alone, from `items` and the numbers in `items.columns`, and calibrate again"
        )
