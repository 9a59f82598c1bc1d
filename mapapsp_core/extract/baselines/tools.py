"""What a baseline is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.store.manifests import ModelSpec


@dataclass(frozen=True)
class Answer:
    """A prediction to judge: a caption, a class prompt or the chosen description of an image."""

    image: Path
    text: str

    @property
    def quoted(self) -> str:
        """The text in quotation marks, which it cannot close."""
        return '"' + self.text.replace('"', "'").rstrip(". ") + '"'


@dataclass(frozen=True)
class Tools:
    """A baseline's models, by role: `vlm`, `language`, `detector` or `rater`."""

    zoo: Zoo
    models: Mapping[str, ModelSpec]

    def __getitem__(self, role: str) -> Any:
        if role not in self.models:
            raise ValueError(f"this baseline needs a `{role}` among its `models`")
        return self.zoo.get(self.models[role])

    def view(self, claim: Answer) -> Any:
        """The VLM's reading of the image. All questions and baselines share it."""
        return self.zoo.once(self["vlm"].look, claim.image)

    def objects(self, claim: Answer, confidence: float) -> list[str]:
        """The name of each object that the detector finds with more than `confidence`."""
        found = self.zoo.once(self["detector"].detect, claim.image)
        return [detection.name for detection in found if detection.confidence > confidence]

    def ask(self, questions: Sequence[tuple[Answer, str]], answers: Sequence[str]) -> Any:
        """The VLM's probability of each answer, for questions about claims' images."""
        return self["vlm"].probabilities([(self.view(c), text) for c, text in questions], answers)

    def yes_against_no(self, questions: Sequence[tuple[Answer, str]]) -> list[float]:
        """The VLM's P(yes) / (P(yes) + P(no))."""
        yes, no = self.ask(questions, ("Yes", "No")).T
        return list(yes / (yes + no))
