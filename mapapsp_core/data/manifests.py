"""Data sets, encoders and profiles, each described by a YAML file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from mapapsp_core.files import bundled

Task = Literal["captioning", "classification", "matching", "memory"]
NegativeRule = Literal["all_nouns", "one_noun"]


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str


class EncoderSpec(_Manifest):
    """One checkpoint. Its weights, tokenizer and image transform all come from `model`."""

    title: str
    library: Literal["transformers", "open_clip"]
    model: str
    revision: str | None = None
    pretrained: str | None = None  # open_clip's tag for the weights
    paper_name: str | None = None  # the paper's name for this SP-VLM, if it uses it
    parameters: int | None = None  # in both towers

    @property
    def identity(self) -> dict[str, str]:
        """What must agree before two vectors can be compared."""
        fields = self.model_dump(include={"library", "model", "revision", "pretrained"})
        return {key: value for key, value in fields.items() if value is not None}


class PredictorSpec(BaseModel):
    """A file of captions that some captioner wrote for a data set's images."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str
    file: str
    column: str = "caption"
    stand_in: str | None = None
    negatives: list[NegativeRule] = ["all_nouns"]


class DatasetSpec(_Manifest):
    """One data set. The first of `predictors` and of `prompts` is the default."""

    title: str
    task: Task
    reader: str
    folder: str
    options: dict[str, Any] = {}
    paper_name: str | None = None  # the column of the paper's tables that it fills
    stand_in: str | None = None  # how it differs from the paper's data set
    memory_stand_in: str | None = None  # how it differs from the paper's memory, when used as one
    in_domain_memory: str | None = None  # defaults to the data set's own memory part
    mismatched_memory: str | None = None  # a data set that has nothing to do with this one
    related_memory: str | None = None  # another data set of the same kind
    predictors: dict[str, PredictorSpec] = {}
    prompts: dict[str, str] = {}


class _ProfileFile(_Manifest):
    encoders: list[str]
    datasets: list[str]
    generic_memory: str
    store: str
    splits: str | None = None


@dataclass(frozen=True)
class Profile:
    """The data sets and encoders of a run, and the store that holds their features."""

    name: str
    encoders: dict[str, EncoderSpec]
    datasets: dict[str, DatasetSpec]
    generic_memory: str
    store: Path
    splits: Path | None

    def encoder(self, name: str | None = None) -> EncoderSpec:
        """The profile's first encoder, or any other by its name or the path of its YAML file."""
        if name is None or name in self.encoders:
            return choose(self.encoders, name, "encoder")
        return _parse(EncoderSpec, _locate("encoders", name, Path.cwd()))

    def dataset(self, name: str) -> DatasetSpec:
        """The named data set."""
        return choose(self.datasets, name, f"data set in profile {self.name!r}")


T = TypeVar("T")
M = TypeVar("M", bound=_Manifest)


def choose(options: dict[str, T], name: str | None, what: str) -> T:
    """Look up `name` (the first option if None), listing the options when it is unknown."""
    key = next(iter(options), None) if name is None else name
    if key is None or key not in options:
        raise ValueError(f"{name!r} is not a known {what}; choose from: {', '.join(options)}")
    return options[key]


def load_profile(name: str | Path) -> Profile:
    """Load a bundled profile by name, or any profile by the path of its YAML file."""
    path = _locate("profiles", str(name), Path.cwd())
    listed, folder = _parse(_ProfileFile, path), path.parent
    encoders = [_parse(EncoderSpec, _locate("encoders", n, folder)) for n in listed.encoders]
    datasets = [_parse(DatasetSpec, _locate("datasets", n, folder)) for n in listed.datasets]
    return Profile(
        name=listed.name,
        encoders={spec.name: spec for spec in encoders},
        datasets={spec.name: spec for spec in datasets},
        generic_memory=listed.generic_memory,
        store=(folder / listed.store).resolve(),
        splits=(folder / listed.splits).resolve() if listed.splits else None,
    )


def _locate(kind: str, name: str, relative_to: Path) -> Path:
    if name.endswith((".yaml", ".yml")):
        return relative_to / name
    known = {path.stem: path for path in sorted((bundled("data_manifests") / kind).glob("*.yaml"))}
    return choose(known, name, kind.removesuffix("s"))


def _parse(schema: type[M], path: Path) -> M:
    try:
        fields = yaml.safe_load(path.read_bytes())
        if not isinstance(fields, dict):
            raise ValueError(f"{path} is not a valid manifest: expected `key: value` lines")
        return schema.model_validate({"name": path.stem, **fields})
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ValueError(f"{path} is not a valid manifest: {faults}") from error
