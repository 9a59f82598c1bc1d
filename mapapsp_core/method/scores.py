"""The paper's confidence scores: Eq. 4, 7 and 8, and the four variants of Table 1."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp

from mapapsp_core.method.items import Items
from mapapsp_core.method.memory import Memory, Modality, proxy_weights
from mapapsp_core.method.search import Neighbours
from mapapsp_core.method.vectors import Vectors, check_dimensions, spans, unit

Floats = NDArray[np.float64]
AnyScore = Callable[[Items], ArrayLike]  # one confidence for each item
Parts = dict[str, Floats]  # each (n, c), with a column for each candidate

USUAL_K = {"captioning": 15, "classification": 5, "matching": 15}  # behind the paper's Table 2
USUAL_TEMPERATURE = 0.01
# Table 1: what the query is, and which side of its neighbours is averaged into the proxy.
VARIANTS: dict[str, tuple[Modality, Modality]] = {
    "i2tr": ("image", "text"),
    "i2ir": ("image", "image"),
    "t2tr": ("text", "text"),
    "t2ir": ("text", "image"),
}
_WIDENED_AT_ONCE = 128  # vectors, which stay in a CPU's cache as float64
LARGE = "large_"  # before a memory's name: the large one, of which we hold each image's neighbours
_MEMORY_TITLES = {"out_of_domain": "generic", "in_domain": "in-domain", "mixed": "mixed"}
_SETTING_LABELS = {
    "k": "K = {}",
    "temperature": "T = {:g}",
    "variant": "{}",
    "search": "by {}",
    "strength": "strength {:g}",
    "sentence_weight": "weight {:g}",
    "negatives": "{}",
    "count": "{} negatives",
}


def cosines(anchors: ArrayLike, candidates: ArrayLike) -> Floats:
    """The cosine of (n, d) anchors with (n, c, d) or shared (c, d) candidates, as (n, c).

    With images as anchors this is Eq. 4; with proxies it is Eq. 7.
    """
    anchors = unit(anchors, "the image or proxy vectors")
    candidates = unit(candidates, "the text vectors", ndim=2 if np.ndim(candidates) == 2 else 3)
    check_dimensions(anchors, candidates, "the images and the texts")
    if candidates.ndim == 3 and len(anchors) != len(candidates):
        raise ValueError(f"lengths differ: {len(anchors)} images and {len(candidates)} predictions")
    if candidates.ndim == 2:
        return _exact_cosines(anchors, candidates)
    blocks = spans(len(anchors), _WIDENED_AT_ONCE // candidates.shape[1])
    return np.vstack([_exact_cosines(anchors[rows], candidates[rows]) for rows in blocks])


def _exact_cosines(anchors: Vectors, candidates: Vectors) -> Floats:
    left, right = anchors.astype(np.float64), candidates.astype(np.float64)
    products = left @ right.T if right.ndim == 2 else np.vecdot(left[:, None], right)
    lengths = np.sqrt(np.vecdot(left, left)[:, None] * np.vecdot(right, right))
    # Equal cosines must tie, and not be ranked by rounding error.
    return np.asarray(products / lengths).round(12)


def contrastive_log_odds(similarities: Floats, chosen: ArrayLike, temperature: float) -> Floats:
    """Eq. 8 as log-odds, for (n, c) similarities and the (n,) column of each prediction.

    The paper's score, a softmax over the prediction and its negatives, is the sigmoid of this.
    The two rank items alike, but the softmax rounds to 1 and so ties the most confident ones.
    """
    if not 0 < temperature < np.inf:
        raise ValueError(f"temperature must be a positive number, not {temperature}")
    if similarities.shape[1] < 2:
        raise ValueError("the contrastive score needs at least one negative for each prediction")
    is_chosen = _mask(chosen, similarities.shape)
    logits = similarities / temperature
    return np.asarray(logits[is_chosen] - logsumexp(np.where(is_chosen, -np.inf, logits), axis=1))


def checked_scores(name: str, values: Any, count: int, title: str) -> Floats:
    """What the score `name` gave for the `count` items of `title`, or an error that names it."""
    fault = f"the score {name!r} must give one number for each of the {count:,} items of {title}"
    if (array := np.asarray(values)).dtype.kind not in "biuf":
        raise ValueError(f"{fault}, and gave {type(values).__name__} values that are not numbers")
    if array.shape != (count,):
        raise ValueError(f"{fault}, and gave the shape {array.shape}")
    if bad := np.count_nonzero(~np.isfinite(array)):
        raise ValueError(f"{fault}, and gave {bad:,} that are NaN or infinite")
    return array.astype(np.float64)


@dataclass(frozen=True)
class Part:
    """Some entries of a benchmark's small, complete memory.

    Attributes:
        name: The memory's.
        share: Of its entries, drawn at random.
        with_images: Keep only the entries that have an image, if any has.
        shots: Keep so many labelled images of each class, drawn at random. With several numbers,
            each class gets one of them.
    """

    name: str
    share: float | None = None
    with_images: bool = False
    shots: int | tuple[int, ...] | None = None


MemoryChoice = str | Path | Part | Memory


def memory_name(memory: MemoryChoice) -> str:
    """What result files call a memory, whatever its `reach`. A folder goes by its last name."""
    if isinstance(memory, Memory):
        return "own"
    return Path(memory.name if isinstance(memory, Part) else memory).name.removeprefix(LARGE)


def is_large(memory: MemoryChoice) -> bool:
    """Whether this is the name of a large memory."""
    return isinstance(memory, str) and memory.startswith(LARGE)


def memory_label(name: str, reach: str = "large") -> str:
    """For example, "generic memory", or "small generic memory" if its `reach` is `small`."""
    is_small = reach == "small" and name in _MEMORY_TITLES
    return f"{'small ' * is_small}{_MEMORY_TITLES.get(name, name)} memory"


@dataclass(frozen=True)
class Score:
    """A score that ships with us. A setting left at None takes its comparison's value."""

    kind: ClassVar[str]  # its name in result files and on the command line
    title: ClassVar[str]
    reads_whole_text: ClassVar[bool] = False  # even if it is too long for the encoder

    def __call__(self, items: Items) -> Floats:
        """A confidence for each item, (n,)."""
        return self.combined(self.parts(items), items)

    def parts(self, items: Items) -> Parts:
        """What the score is made of."""
        return {"cosine": cosines(items.images, items.candidates)}

    def combined(self, parts: Parts, items: Items) -> Floats:
        """The confidences that these parts give."""
        return _of_answer(parts["cosine"], items.chosen)

    def neighbours(self, items: Items) -> tuple[Neighbours, Floats] | None:
        """The memory's entries behind each item's score, and their weights."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """Its fields, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def about(self) -> dict[str, Any]:
        """Its kind, memory and settings, as columns of a result file."""
        given = {"K" if name == "k" else name: value for name, value in self.settings.items()}
        about = {name: v for name, v in given.items() if isinstance(v, str | int | float)}
        if memory := given.get("memory"):
            about |= {
                "memory": memory_name(memory),
                "reach": "large" if is_large(memory) else "small",
            }
        if isinstance(memory, Part) and memory.share is not None:
            about["share"] = memory.share
        if isinstance(memory, Part) and memory.shots is not None:
            about["shots"] = float(np.mean(memory.shots))
        if given.get("negatives"):
            about["negatives"] = Path(given["negatives"]).stem
        return {"kind": self.kind, **about}

    @property
    def label(self) -> str:
        """Its title, its memory and each setting that was given."""
        words, memory = [self.title], self.settings.get("memory")
        if memory is not None:
            words.append(memory_label(self.about["memory"], self.about["reach"]))
        if isinstance(memory, Part) and memory.share:
            words.append(f"{100 * memory.share:g}%")
        for name, form in _SETTING_LABELS.items():
            if self.settings.get(name) is not None:
                words.append(form.format(self.settings[name]))
        return ", ".join(words)

    def with_defaults(self, **defaults: Any) -> Self:
        """The same score, with these values for the settings that it left open."""
        left_open = [name for name, value in self.settings.items() if value is None]
        return replace(self, **{name: defaults[name] for name in left_open if name in defaults})


@dataclass(frozen=True)
class Papsp(Score):
    """Eq. 4: the cosine of the image and the answer."""

    kind = "papsp"
    title = "PAPSP"


@dataclass(frozen=True)
class Contrastive(Score):
    """Eq. 8 on the image itself, with no memory.

    Attributes:
        temperature: Of the softmax. The usual one is 0.01.
        negatives: For captions, another stored rule or language model than the usual one.
        count: How many of those negatives, if not three.
    """

    kind = "contrastive"
    title = "Contrastive only"
    temperature: float | None = None
    negatives: str | None = None
    count: int | None = None

    def parts(self, items: Items) -> Parts:
        return {"cosine": cosines(items.images, _candidates(self, items))}

    def combined(self, parts: Parts, items: Items) -> Floats:
        return _contrasted(parts["cosine"], items, self.temperature)


@dataclass(frozen=True)
class _OnProxy(Score):
    memory: MemoryChoice = "large_out_of_domain"
    k: int | None = None
    variant: str | None = None
    search: Modality | None = None

    def __call__(self, items: Items) -> Floats:
        return self.combined(self._proxy_part(items), items)

    def parts(self, items: Items) -> Parts:
        return {"cosine": cosines(items.images, _candidates(self, items))} | self._proxy_part(items)

    def _proxy_part(self, items: Items) -> Parts:
        memory, candidates = items.memory(self.memory), _candidates(self, items)
        queries, average = self._queries_and_averaged_side(items)
        k, side = self._k(items), self._side(items, memory)
        proxies = memory.proxy(queries, k, encoder=items.encoder, search=side, average=average)
        return {"proxy_cosine": cosines(proxies, candidates)}

    def neighbours(self, items: Items) -> tuple[Neighbours, Floats]:
        memory, (queries, _) = items.memory(self.memory), self._queries_and_averaged_side(items)
        side = self._side(items, memory)
        found = memory.neighbours(queries, self._k(items), encoder=items.encoder, search=side)
        return found, proxy_weights(found.similarities)

    def _k(self, items: Items) -> int:
        return USUAL_K[items.task] if self.k is None else self.k

    def _side(self, items: Items, memory: Memory) -> Modality:
        return self.search or memory.usual_search(items.task)

    def _queries_and_averaged_side(self, items: Items) -> tuple[Vectors, Modality]:
        if (variant := self.variant or "i2tr") not in VARIANTS:
            raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, not {variant!r}")
        query, average = VARIANTS[variant]
        return items.images if query == "image" else items.texts, average


@dataclass(frozen=True)
class Proxy(_OnProxy):
    """Eq. 7: the cosine of the answer and the proxy. Its settings are `MaPapsp`'s first four."""

    kind = "proxy"
    title = "Proxy only"

    def combined(self, parts: Parts, items: Items) -> Floats:
        return _of_answer(parts["proxy_cosine"], items.chosen)


@dataclass(frozen=True)
class MaPapsp(_OnProxy):
    """Eq. 8 on the proxy: the paper's method. Its last three settings are `Contrastive`'s.

    Attributes:
        memory: A name such as `in_domain` or `large_in_domain`, a folder, a `Memory` or a `Part`.
        k: Neighbours. The usual number is 15, or 5 for classification.
        variant: `i2tr`, the usual one, or `i2ir`, `t2tr` or `t2ir`.
        search: The side of the memory that is searched, `text` or `image`. Labelled images
            are usually searched by image, and captions by text.
    """

    kind = "ma_papsp"
    title = "MA-PAPSP"
    temperature: float | None = None
    negatives: str | None = None
    count: int | None = None

    def combined(self, parts: Parts, items: Items) -> Floats:
        return _contrasted(parts["proxy_cosine"], items, self.temperature)


@dataclass(frozen=True)
class Margin(Score):
    """The answer's cosine with the image, less that of its best alternative."""

    kind = "margin"
    title = "Margin"

    def combined(self, parts: Parts, items: Items) -> Floats:
        is_chosen = _mask(items.chosen, parts["cosine"].shape)
        best_other = np.where(is_chosen, -np.inf, parts["cosine"]).max(axis=1)
        return np.asarray(parts["cosine"][is_chosen] - best_other)


def _candidates(score: Score, items: Items) -> Vectors:
    kind, count = score.settings.get("negatives"), score.settings.get("count")
    lacks_negatives = items.task == "captioning" and items.candidates.shape[-2] == 1
    if kind or count or (lacks_negatives and "temperature" in score.settings):
        return items.candidates_with(kind or "all_nouns", count)
    return items.candidates


def _of_answer(similarities: Floats, chosen: ArrayLike) -> Floats:
    return similarities[_mask(chosen, similarities.shape)]


def _contrasted(similarities: Floats, items: Items, temperature: float | None) -> Floats:
    temperature = USUAL_TEMPERATURE if temperature is None else temperature
    return contrastive_log_odds(similarities, items.chosen, temperature)


def _mask(chosen: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    chosen = np.asarray(chosen)
    if chosen.shape != shape[:1]:
        raise ValueError(f"lengths differ: {shape[0]} images and {chosen.size} predictions")
    mask: NDArray[np.bool_] = chosen[:, None] == np.arange(shape[1])
    if not mask.any(axis=1).all():
        raise ValueError(f"each prediction must be a candidate's number, from 0 to {shape[1] - 1}")
    return mask
