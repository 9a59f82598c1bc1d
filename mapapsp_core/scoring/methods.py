"""What each of a scorer's methods needs, and how it explains a score."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mapapsp_core.data.manifests import Task, choose
from mapapsp_core.method import fused
from mapapsp_core.method.memory import Memory, Modality, proxy_weights
from mapapsp_core.method.scores import Floats, Predictions, contrastive_log_odds, cosines
from mapapsp_core.method.search import Neighbours
from mapapsp_core.scoring.items import Item
from mapapsp_core.scoring.memories import NamedMemory

# Whether each uses the memory, and whether it is a softmax over alternatives.
METHODS = {
    "fused": (True, False),
    "papsp": (False, False),
    "contrastive": (False, True),
    "proxy": (True, False),
    "ma_papsp": (True, True),
}
_SHOWN = 15


@dataclass
class Method:
    """One way to turn embedded predictions into scores."""

    name: str
    task: Task
    k: int
    temperature: float
    _fused: fused.FusedScore | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.needs_memory, self._contrasts = choose(METHODS, self.name, "method")

    @property
    def identity(self) -> list[Any]:
        """The settings that its scores depend on."""
        if self.name == "fused":
            return [self.name, self.task, fused.RECIPE]
        return [
            self.name,
            self.task,
            self.needs_memory and self.k,
            self._contrasts and self.temperature,
        ]

    def with_negatives(self, items: dict[int, Item]) -> dict[int, Item]:
        """Captions get the paper's hard negatives, if the method compares them with any."""
        if self.task != "captioning" or not self._contrasts:
            return items
        from mapapsp_core.method.negatives import hard_negatives

        made = hard_negatives([item.texts[0] for item in items.values()])
        pairs = zip(items.items(), made, strict=True)
        return {row: replace(item, texts=item.texts + more) for (row, item), more in pairs}

    def scores(self, predictions: Predictions, memory: Memory | None) -> Floats:
        """A score for each prediction. `memory` is None if the method needs none."""
        return self._combined(self._parts(predictions, memory), predictions, memory)

    def explain(
        self, one: Predictions, texts: list[str], named: NamedMemory | None
    ) -> dict[str, Any]:
        """The parts of one prediction's score. `texts` are its candidates."""
        memory = named.memory if named else None
        parts = self._parts(one, memory)
        candidates = [
            {"text": texts[n], **{name: float(part[0, n]) for name, part in parts.items()}}
            for n in dict.fromkeys([one.chosen[0], *np.argsort(-parts["cosine"][0])])
        ]
        return {
            "score": float(self._combined(parts, one, memory)[0]),
            "prediction": candidates[0],
            "negatives": candidates[1 : _SHOWN + 1],
            "neighbours": self._neighbours(one, named) if named else [],
        }

    def _neighbours(self, one: Predictions, named: NamedMemory) -> list[dict[str, Any]]:
        if (self.name, self.task) == ("fused", "classification"):
            return []  # every image of a class counts, and none as a neighbour
        found, weights = self._weighted(one, named.memory)
        shown = found.rows[0, :_SHOWN]
        return [
            {"text": text, "cosine": float(cosine), "weight": float(weight)}
            for text, cosine, weight in zip(
                named.describe(shown), found.similarities[0], weights[0], strict=False
            )
        ]

    def _weighted(self, one: Predictions, memory: Memory) -> tuple[Neighbours, Floats]:
        if self.name == "fused":
            return self._fusion(memory).neighbours(one)
        found = memory.neighbours(
            one.images, self.k, encoder=one.encoder, search=self._side(memory)
        )
        return found, proxy_weights(found.similarities)

    def _parts(self, of: Predictions, memory: Memory | None) -> dict[str, Floats]:
        """What the score is made of, with a column for each candidate."""
        if memory and self.name == "fused":
            direct, term = self._fusion(memory).parts(of)
            return {"cosine": direct, "memory_term": term}
        parts = {"cosine": cosines(of.images, of.candidates)}
        if memory:
            proxies = memory.proxy(of.images, self.k, encoder=of.encoder, search=self._side(memory))
            parts["proxy_cosine"] = cosines(proxies, of.candidates)
        return parts

    def _combined(self, parts: dict[str, Floats], of: Predictions, memory: Memory | None) -> Floats:
        if memory and self.name == "fused":
            return self._fusion(memory).combined(parts["cosine"], parts["memory_term"], of.chosen)
        similarities = parts.get("proxy_cosine", parts["cosine"])
        if self._contrasts:
            return contrastive_log_odds(similarities, of.chosen, self.temperature)
        return np.asarray(similarities[np.arange(len(similarities)), of.chosen])

    def _side(self, memory: Memory) -> Modality:
        return "image" if self.task == "classification" and memory.has_images else "text"

    def _fusion(self, memory: Memory) -> fused.FusedScore:
        self._fused = self._fused or fused.FusedScore(memory, self.task)
        return self._fused
