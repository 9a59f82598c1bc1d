"""A threshold on disk, tied to the scorer that it was calibrated for."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from mapapsp_core.abstain.methods import METHODS
from mapapsp_core.selective.guarantee import Guarantee

FORMAT_VERSION = 2
BY_SENTENCE = "-sentences"  # after a scorer's signature: its threshold is not one for captions
_SCORER_ARGUMENTS = (
    *("memory", "method", "task", "classes", "prompt", "encoder", "k", "temperature", "search"),
)


class SavedThreshold(BaseModel):
    """What a threshold file holds. book/formats.md describes the fields."""

    model_config = ConfigDict(extra="forbid")

    threshold: float | None
    risk: float
    delta: float
    n: int
    coverage: float = 0.0
    observed_risk: float | None = None
    more_labels: int | None = None
    scorer: str | None
    settings: dict[str, Any] = {}
    score: str = "score"
    loss: str | None = None
    rows: int | None = None
    left_out: dict[str, int] = {}
    instead: dict[str, float | None] | None = None
    format_version: int

    @classmethod
    def of(cls, guarantee: Guarantee, **about: Any) -> Self:
        """A guarantee, with what it was made from."""
        return cls(**asdict(guarantee), **about, format_version=FORMAT_VERSION)

    @classmethod
    def read(cls, path: Path, strict: bool = False) -> Self:
        """The file at `path`. If `strict`, one with a field that someone added is refused."""
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise OSError(f"{path} has format version {version}: upgrade mapapsp")
            return cls(**{n: v for n, v in fields.items() if strict or n in cls.model_fields})
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a threshold from `mapapsp calibrate --out`") from error

    @property
    def method(self) -> str | None:
        """The name of its score, if that is one of ours."""
        name = (self.scorer or "").split("-")[0]
        return name if name in METHODS and "function" not in self.settings else None

    @property
    def is_for_sentences(self) -> bool:
        """Whether it was calibrated on sentences, and not on whole captions."""
        return (self.scorer or "").endswith(BY_SENTENCE)

    def settings_with(self, given: dict[str, Any]) -> dict[str, Any]:
        """`Scorer`'s arguments: those `given`, and else its own. It never names code to import."""
        own = {name: value for name, value in self.settings.items() if name in _SCORER_ARGUMENTS}
        if "method" not in given and ("function" in self.settings or ":" in own.get("method", "")):
            name = self.settings.get("function", "yours")
            raise ValueError(
                f"the threshold is for a function: name it, as in --method MODULE:{name}"
            )
        return own | given

    def as_json(self) -> str:
        """The file's text."""
        return json.dumps(self.model_dump(), indent=2)


def is_threshold(path: Path) -> bool:
    """Whether a file holds a threshold of ours, and nothing else."""
    try:
        return bool(SavedThreshold.read(path, strict=True))
    except ValueError:
        return False


def load_threshold(path: Path, scorer: str) -> Guarantee:
    """Read a threshold, refusing one that was made for other scores than `scorer`'s."""
    saved = SavedThreshold.read(path)
    if saved.scorer == scorer.removesuffix(BY_SENTENCE) != scorer:
        raise ValueError(f"{path} is for whole captions: calibrate on the scores of sentences")
    if saved.scorer != scorer:
        raise ValueError(
            f"{path} was made for another scorer: {saved.scorer or 'a column of your own'}, and "
            f"this one is {scorer}. Use the same method, memory and settings. If you did, "
            "that score has since been corrected: score the labelled rows and calibrate again"
        )
    if saved.threshold is None:
        raise ValueError(f"{path} holds no threshold: none could be certified at that risk")
    return Guarantee(**saved.model_dump(include=set(Guarantee.__dataclass_fields__)))
