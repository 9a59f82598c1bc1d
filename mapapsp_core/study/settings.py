"""The notebooks' parameters, checked in one place."""

import ast
from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Number
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mapapsp_core.method.naming import LARGE, with_defaults
from mapapsp_core.method.scores import USUAL_K
from mapapsp_core.report.labels import escape_markdown
from mapapsp_core.store.manifests import Task, load_profile

T = TypeVar("T")

_PLAIN_VALUE = (str, Number, Path, list, tuple, range, np.ndarray, type(None))


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _split_list(value: Any) -> Any:
    """`papermill -p` passes a list as text: accept `a,b`, `[a, b]` and a single value."""
    if isinstance(value, str):
        parts = (part.strip(" '\"") for part in value.strip("[]() ").split(","))
        return [part for part in parts if part]
    if isinstance(value, Path):
        return [str(value)]
    return [value] if isinstance(value, int | float) else value


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(values))


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(gt=0, le=1)]
Cider = Annotated[Real, Field(ge=0, le=10)]
Several = Annotated[
    tuple[T, ...], Field(min_length=1), BeforeValidator(_split_list), AfterValidator(_distinct)
]
Variant = Literal["i2tr", "i2ir", "t2tr", "t2ir"]


class Settings(BaseModel):
    """Every parameter that a notebook may take, with its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    profile: str = "sample"
    encoder: str | None = None
    store: Path | None = None
    data: Path | None = None
    K: Count | None = None
    temperature: Positive = 0.01
    beta: Cider = 0.6
    beta_meteor: Real = Field(default=0.24, ge=0, le=1)
    variant: Variant = "i2tr"
    memory: Several[str] = ("large_out_of_domain", "large_in_domain")  # names, or folders
    part: Literal["test", "validation"] = "test"
    seed: Whole = Field(default=0, ge=0)
    resamples: Whole = Field(default=1000, ge=100, le=100_000)
    device: str = "auto"
    results: Path = Path("build/results")

    # What the ablations vary.
    retrieval_sets: Several[str] = (
        "mismatched",
        "large_out_of_domain",
        "related",
        "large_in_domain",
        "large_mixed",
    )
    Ks: Several[Count] = (1, 2, 3, 5, 10, 15, 20, 30, 50)
    temperatures: Several[Positive] = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
    shares: Several[Share] = (0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
    betas: Several[Cider] = (0.2, 0.4, 0.6, 0.8)
    held_out: Real = Field(default=0.2, gt=0, lt=1)
    draws: Count = 5
    dataset: str | None = None
    predictors: Several[str] | None = None
    negatives: Several[str] | None = None
    baselines: Several[str] | None = None
    ridge: Positive = 0.1
    coverage: Real = Field(default=0.5, gt=0, lt=1)
    examples: Count = 2

    # Beyond the paper.
    strengths: Several[Positive] = (0.25, 0.5, 1, 2, 4)
    risk: Real | None = Field(default=None, gt=0, lt=1)
    delta: Real = Field(default=0.1, gt=0, lt=1)
    labels: Count = 1000
    repeats: Count = 300

    # A reader's own model.
    predictions: Path | None = None
    references: Path | None = None
    images: Path | None = None
    classes: Path | None = None
    prompt: str | None = None
    task: Literal["captioning", "classification", "matching"] | None = None
    own_memory: str | None = None
    encoding: str | None = None

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Settings":
        """Check `values`, naming each parameter that is unknown or of the wrong type."""
        for name in values.keys() - cls.model_fields.keys():
            raise _unknown(name, list(cls.model_fields))
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            faults = (f"{e['loc'][0]} = {e['input']!r}: {e['msg']}" for e in error.errors())
            raise ValueError(f"bad parameter {'; '.join(faults)}") from None

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> "Settings":
        """Collect a notebook's parameters from its `globals()`.

        papermill only warns about a misspelt parameter, so the cell that it injected is read too.
        """
        cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
        injected = set().union(*map(assigned_names, cells[-1:]))
        # A module or a result may happen to have a parameter's name.
        plain = {name for name, value in namespace.items() if isinstance(value, _PLAIN_VALUE)}
        names = (cls.model_fields.keys() & plain) | injected
        return cls.parse({name: namespace[name] for name in names})

    def changed(self, **values: Any) -> "Settings":
        """These settings, with some replaced."""
        return self.parse(self.model_dump() | values) if values else self

    def in_words(self) -> str:
        """The settings that most results depend on, as Markdown."""
        profile, k = load_profile(self.profile), f"{self.k_for('captioning')}"
        if self.k_for("classification") != self.k_for("captioning"):
            k += f" ({self.k_for('classification')} for classification)"
        return (
            f"This build uses the **{escape_markdown(profile.name)}** profile and "
            f"**{escape_markdown(profile.encoder(self.encoder).title)}**, "
            f"with the {self.variant} variant, "
            f"K = {k} and temperature {self.temperature:g}. A caption is an error when its CIDEr "
            f"is below {self.beta:g}, or its METEOR below {self.beta_meteor:g}. Results are for "
            f"the {self.part} part, with intervals from {self.resamples:,} resamples and seed "
            f"{self.seed}."
        )

    @property
    def small_memories(self) -> list[str]:
        """`memory`, each as the complete one of its kind."""
        return list(dict.fromkeys(name.removeprefix(LARGE) for name in self.memory))

    def k_for(self, task: Task) -> int:
        """K as set, or else the values behind the paper's Table 2."""
        return self.K or USUAL_K[task]

    def filling(self, score: T, task: Task) -> T:
        """`score`, with these values for the settings that it left open."""
        usual = {"temperature": self.temperature, "variant": self.variant, "strength": 1.0}
        return with_defaults(score, k=self.k_for(task), **usual)


def assigned_names(source: str) -> set[str]:
    """The variables that a cell of Python sets."""
    names = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _unknown(name: str, known: list[str]) -> ValueError:
    close = [k for k in known if k.lower() == name.lower()] or get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the parameters are {', '.join(known)}"
    return ValueError(f"unknown parameter {name!r}: {hint}")
