"""The notebooks' parameters, checked in one place."""

import ast
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from mapapsp_core.data.manifests import Task

_K_FOR_CLASSIFICATION, _K_OTHERWISE = 5, 15


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]


class Settings(BaseModel):
    """Every parameter that a notebook may take, with its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    profile: str = "sample"
    encoder: str | None = None
    store: Path | None = None
    data: Path | None = None
    K: Whole | None = Field(default=None, ge=1)
    temperature: Real = Field(default=0.01, gt=0)
    beta: Real = Field(default=0.6, ge=0, le=10)
    beta_meteor: Real = Field(default=0.24, ge=0, le=1)
    variant: Literal["i2tr", "i2ir", "t2tr", "t2ir"] = "i2tr"
    memory: tuple[str, ...] = Field(default=("out_of_domain", "in_domain"), min_length=1)
    seed: Whole = Field(default=0, ge=0)
    resamples: Whole = Field(default=2000, ge=100, le=100_000)
    device: str = "auto"
    results: Path = Path("build/results")

    @field_validator("memory", mode="before")
    @classmethod
    def _split_list(cls, value: Any) -> Any:
        """`papermill -p` passes a list as text: accept `a,b` and `[a, b]`."""
        if not isinstance(value, str):
            return value
        names = (name.strip(" '\"") for name in value.strip("[]() ").split(","))
        return tuple(dict.fromkeys(name for name in names if name))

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
        names = (cls.model_fields.keys() & namespace.keys()) | injected
        return cls.parse({name: namespace[name] for name in names})

    def k_for(self, task: Task) -> int:
        """K as set, or else the values behind the paper's Table 2."""
        return self.K or (_K_FOR_CLASSIFICATION if task == "classification" else _K_OTHERWISE)


def assigned_names(source: str) -> set[str]:
    """The variables that a cell of Python sets."""
    names = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _unknown(name: str, known: list[str]) -> ValueError:
    close = [k for k in known if k.lower() == name.lower()] or get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the parameters are {', '.join(known)}"
    return ValueError(f"unknown parameter {name!r}: {hint}")
