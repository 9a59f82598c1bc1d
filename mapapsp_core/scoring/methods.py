"""A scorer's method: one of the shipped scores, with its signature and its explanation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mapapsp_core.data.manifests import Task, choose
from mapapsp_core.method import consensus, fused
from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Modality
from mapapsp_core.method.scores import Contrastive, MaPapsp, Papsp, Proxy, Score
from mapapsp_core.scoring.items import Item
from mapapsp_core.scoring.memories import NamedMemory

METHODS: dict[str, type[Score]] = {
    score.kind: score
    for score in (fused.Fused, consensus.Consensus, Papsp, Contrastive, Proxy, MaPapsp)
}
_RECIPES = {"fused": fused.RECIPE, "consensus": consensus.RECIPE}
_SHOWN = 15


@dataclass
class Method:
    """The score `name`, with the settings that a user gave."""

    name: str
    task: Task
    k: int
    temperature: float
    search: Modality | None = None

    def __post_init__(self) -> None:
        blank = choose(METHODS, self.name, "method")()
        self.score = blank.with_defaults(k=self.k, temperature=self.temperature, search=self.search)
        self.needs_memory = "memory" in blank.settings
        self._contrasts = "temperature" in blank.settings

    @property
    def identity(self) -> list[Any]:
        """The settings that its scores depend on. Saved thresholds bear a digest of this list."""
        if self.name in _RECIPES:
            return [self.name, self.task, _RECIPES[self.name]]
        used = self.score.settings
        identity = [self.name, self.task, used.get("k", False), used.get("temperature", False)]
        return [*identity, self.search] if used.get("search") else identity

    def with_negatives(self, items: dict[int, Item]) -> dict[int, Item]:
        """Captions get the paper's hard negatives, if the method compares them with any."""
        if self.task != "captioning" or not self._contrasts:
            return items
        from mapapsp_core.method.negatives import hard_negatives

        made = hard_negatives([item.texts[0] for item in items.values()])
        pairs = zip(items.items(), made, strict=True)
        return {row: replace(item, texts=item.texts + more) for (row, item), more in pairs}

    def ready(self, items: Items, named: NamedMemory | None) -> Items:
        """The items with their task and any memory, as the score takes them."""
        items = replace(items, task=self.task)
        return items.with_memory(named.memory) if named else items

    def explain(self, one: Items, texts: list[str], named: NamedMemory | None) -> dict[str, Any]:
        """The parts of one item's score. `texts` are its candidates."""
        one = self.ready(one, named)
        parts = self.score.parts(one)
        candidates = [
            {"text": texts[n], **{name: float(part[0, n]) for name, part in parts.items()}}
            for n in dict.fromkeys([one.chosen[0], *np.argsort(-parts["cosine"][0])])
        ]
        return {
            "score": float(self.score.combined(parts, one)[0]),
            "prediction": candidates[0],
            "negatives": candidates[1 : _SHOWN + 1],
            "neighbours": self._neighbours(one, named) if named else [],
        }

    def _neighbours(self, one: Items, named: NamedMemory) -> list[dict[str, Any]]:
        if (weighted := self.score.neighbours(one)) is None:
            return []
        found, weights = weighted
        texts = named.describe(found.rows[0, :_SHOWN])
        return [
            {"text": text, "cosine": float(cosine), "weight": float(weight)}
            for text, cosine, weight in zip(texts, found.similarities[0], weights[0], strict=False)
        ]
