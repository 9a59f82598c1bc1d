"""Data sets, models and profiles, each described by a YAML file."""

import re
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from mapapsp_core.files import bundled

Task = Literal["captioning", "classification", "matching", "memory"]
Purpose = Literal["main", "medical", "gallery", "memory", "truth", "control"]
NEGATIVE_RULES = ("all_nouns", "one_noun", "same_kind")
_SAFE_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Manifest(_Part):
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
    only_for: Purpose | None = None  # a specialist, such as a medical encoder
    dimension: int | None = None  # this and the next are for a dry run's estimates
    gflops: tuple[float, float] | None = None  # for one image, and for one text

    @property
    def identity(self) -> dict[str, str]:
        """What must agree before two vectors can be compared."""
        fields = self.model_dump(include={"library", "model", "revision", "pretrained"})
        return {key: value for key, value in fields.items() if value is not None}

    def serves(self, dataset: "DatasetSpec") -> bool:
        """Whether this encoder is run on a data set. A specialist also embeds the memories."""
        return not self.only_for or dataset.purpose in (self.only_for, "memory")

    def tuned_on(self, dataset: str) -> "EncoderSpec":
        """This encoder after `mapapsp finetune` on one data set's memory part."""
        names = {"name": f"{self.name}_tuned_{dataset}", "pretrained": f"tuned on {dataset}"}
        return self.model_copy(update=names)


class ModelSpec(_Manifest):
    """A transformers checkpoint that is not the SP-VLM: a predictor, a judge or their helper."""

    title: str
    kind: Literal["chat_vlm", "captioner", "language", "backbone", "encoder", "detector", "rater"]
    model: str
    revision: str | None = None
    processor: dict[str, Any] = {}  # options for its processor
    caption_prompt: str = "Describe this image in one short sentence."
    caption_opening: str = ""  # the first words of every caption
    spread: bool = False  # over all GPUs
    parameters: float | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """What must agree for two runs to give the same outputs."""
        return self.model_dump(include={"model", "revision", "processor"}, exclude_defaults=True)


class PredictorSpec(_Part):
    """Where a data set's predictions come from: a `file` of captions, or a `model` that we run."""

    title: str
    file: str | None = None
    column: str = "caption"
    model: str | None = None  # a captioner, an encoder, or for classification a backbone
    shots: PositiveInt = 5  # the labelled images of each class that a backbone is shown
    images: PositiveInt | None = None  # only so many test images, and no validation ones
    paper_name: str | None = None
    stand_in: str | None = None
    negatives: list[str] = ["all_nouns"]  # rules, or language models
    controls: dict[str, PositiveInt] = {}  # by rule, how many more negatives a test caption gets
    likelihood: PositiveInt | None = None  # so many captions also get the model's log-probability
    unseen: str | None = None  # a file beside the splits: test images that it was not trained on

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.model is None):
            raise ValueError("a predictor needs either a `file` or a `model`")
        return self


class PoolSpec(_Part):
    """Captions by several captioners, which are scored as if they were one predictor's."""

    title: str
    loss: Literal["chair", "people"] = "chair"
    sentences_of: str | None = None  # another pool, of which each sentence is an answer here


class BaselineSpec(_Part):
    """A method of `mapapsp_core.extract.baselines`, and the model in each of its roles."""

    method: str
    models: dict[str, str] = {}
    options: dict[str, Any] = {}
    setting: dict[str, str] = {}  # tells two uses of one method apart in the result files
    stand_in: str | None = None


class PartialSpec(_Part):
    """The part of the data that a costly encoder is run on."""

    images: PositiveInt  # test images of each data set
    shots: PositiveInt  # labelled images of each class


class Source(_Part):
    """What a recipe reads: the file at `url`, or some `members` of that zip archive."""

    url: str
    members: str | None = None  # a regular expression that is found in their paths
    checksum: str  # of their contents in the archive's order: GitHub may pack them differently


class Download(_Part):
    """One piece of a data set: a `url`, a `hub` data set, a `recipe`, or files to `apply` for."""

    provides: str  # a path in the data set's folder, which exists once the piece is there
    megabytes: float = 0
    url: str | None = None
    unpack: str | None = None  # the folder that an archive goes into
    checksum: str | None = None  # as in `md5:DIGITS`. A recipe's is of its output, before gzip
    hub: dict[str, Any] | None = None  # arguments of `datasets.load_dataset`
    columns: list[str] = []  # of `hub` to keep
    recipe: str | None = None  # of `mapapsp_core.extract.recipes`
    sources: list[Source] = []
    needs: list["Download"] = []  # other data sets' pieces that the recipe reads
    apply: str | None = None  # the page where its terms are accepted
    optional: bool = False  # the data set can be read without it


class DatasetSpec(_Manifest):
    """One data set. The first of `predictors` and of `prompts` is the default."""

    title: str
    task: Task
    reader: str
    folder: str
    options: dict[str, Any] = {}
    # Only `main` ones are in the main tables. A memory may hold the images of a `truth` one,
    # and leaves them out when it serves that one.
    purpose: Purpose = "main"
    paper_name: str | None = None  # the column of the paper's tables that it fills
    stand_in: str | None = None  # how it differs from the paper's data set
    memory_stand_in: str | None = None  # how it differs from the paper's memory, when used as one
    in_domain_memory: str | None = None  # defaults to the data set's own memory part
    mismatched_memory: str | None = None  # a data set that has nothing to do with this one
    related_memory: str | None = None  # another data set of the same kind
    mixed_memory: list[str] = []  # defaults to the generic memory and its own
    snapshot_bits: dict[str, int] = {}  # for a table, or a kind, that differs from the usual
    predictors: dict[str, PredictorSpec] = {}
    pools: dict[str, PoolSpec] = {}
    changed_references: bool = False  # test the checker of claims on false colours and counts
    detector: str | None = None  # a model that knows CHAIR's objects, and so shows a ceiling
    prompts: dict[str, str] = {}
    validation_images: int = 0  # taken out of the memory, if the publisher has no such part
    downloads: list[Download] = []
    size: dict[Literal["images", "texts", "test"], int] = {}  # roughly, for a dry run


class SwappedSpec(_Part):
    """A matching set that is made `of` a captioning set's test images and their own captions."""

    title: str
    of: str
    passed_over: NonNegativeInt = 0  # so many of an image's nearest cannot be its partner


class Profile(_Manifest):
    """The data sets and encoders of a run, and the store that holds their features."""

    encoders: dict[str, EncoderSpec]
    datasets: dict[str, DatasetSpec]
    generic_memory: str | list[str]
    store: Path
    splits: Path | None = None
    baselines: dict[str, BaselineSpec] = {}
    judged: dict[str, PositiveInt | None] = {}  # test items that baselines score
    judged_predictors: dict[str, str] = {}  # if not a data set's first
    # For a data set that is a memory, the lists of captions that take its place where they can.
    large_memories: dict[str, list[str]] = {}
    largest_memory: PositiveInt | None = None  # longer lists are cut to a random sample
    partial_encoders: dict[str, PartialSpec] = {}
    swapped: dict[str, SwappedSpec] = {}  # data sets that stay out of the main tables
    checker: str | None = None  # the encoder that looks for each claim of a caption
    drop_overlap: bool = False  # take evaluated images out of memories, in place of an error
    folder: Path = Path()  # of its file

    @property
    def generic_memories(self) -> list[str]:
        """The data sets that together make the generic memory."""
        names = self.generic_memory
        return [names] if isinstance(names, str) else names

    @property
    def streamed(self) -> set[str]:
        """The data sets that are only parts of a large memory, and are never held whole."""
        parts = {name for names in self.large_memories.values() for name in names}
        return parts - {*self.large_memories, *self.generic_memories}

    def served_by(self, memory: str) -> list[DatasetSpec]:
        """The evaluated data sets whose generic or in-domain memory is the large `memory`."""
        specs = (s for s in self.datasets.values() if s.purpose in ("main", "medical"))
        return [
            spec
            for spec in (specs if memory in self.large_memories else [])
            if spec.task != "memory"
            and memory in (*self.generic_memories, spec.in_domain_memory or spec.name)
        ]

    def model(self, name: str) -> ModelSpec:
        """A model by name, or by the path of its YAML file from the profile's folder."""
        return _parse(ModelSpec, _locate("models", name, self.folder))

    def encoder(self, name: str | None = None) -> EncoderSpec:
        """The profile's first encoder, or any other by its name, Hub id or YAML file's path."""
        if name is None or name in self.encoders:
            return choose(self.encoders, name, "encoder")
        is_hub_id = re.fullmatch(r"(hf-hub:)?\w[\w.-]*/[\w.-]+|local-dir:.+", name)
        if is_hub_id and not name.endswith((".yaml", ".yml")):
            return _hub_encoder(name)
        return _parse(EncoderSpec, _locate("encoders", name, Path.cwd()))

    def dataset(self, name: str) -> DatasetSpec:
        """The named data set."""
        if swapped := self.swapped.get(name):
            source = self.dataset(swapped.of)
            own = {"name": name, "title": swapped.title, "task": "matching", "purpose": "control"}
            own |= {"in_domain_memory": source.in_domain_memory or source.name}
            return source.model_copy(update=own | {"paper_name": None, "predictors": {}})
        choose(
            dict.fromkeys([*self.datasets, *self.swapped]),
            name,
            f"data set in profile {self.name!r}",
        )
        return self.datasets[name]

    def pictured(self, spec: DatasetSpec) -> DatasetSpec:
        """The data set whose images `spec` has."""
        return self.dataset(self.swapped[spec.name].of) if spec.name in self.swapped else spec

    def chosen(self, only: Sequence[str]) -> list[DatasetSpec]:
        """The named data sets, or all of them."""
        return [self.dataset(name) for name in only or self.datasets]


class _ProfileFile(Profile):
    """A profile as it is written: its encoders and data sets are only named."""

    encoders: list[str]  # type: ignore[assignment]
    datasets: list[str]  # type: ignore[assignment]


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
    found = {
        "encoders": {spec.name: spec for spec in encoders},
        "datasets": {spec.name: spec for spec in datasets},
        "store": (folder / listed.store).resolve(),
        "splits": listed.splits and (folder / listed.splits).resolve(),
        "folder": folder,
    }
    return Profile.model_validate(dict(listed) | found)


def _hub_encoder(model: str) -> EncoderSpec:
    """Our manifest of that checkpoint, which pins its revision, or else a plain one."""
    for path in sorted((bundled("data_manifests") / "encoders").glob("*.yaml")):
        if (spec := _parse(EncoderSpec, path)).model in (model, f"hf-hub:{model}"):
            return spec
    library: Any = "open_clip" if ":" in model else "transformers"  # only it takes a prefix
    return EncoderSpec(
        name=re.sub(r"[:/\\]", "--", model), title=model, library=library, model=model
    )


def _locate(kind: str, name: str, relative_to: Path) -> Path:
    if name.endswith((".yaml", ".yml")):
        return relative_to / name
    folders = [bundled("data_manifests")]
    if relative_to.name == "profiles":  # in a copy of `data_manifests/`, that copy's come first
        folders.append(relative_to.parent)
    files = ((file, f) for f in folders for file in sorted(glob("*.yaml", root_dir=f / kind)))
    known = {file.removesuffix(".yaml"): folder for file, folder in files}
    return choose(known, name, kind.removesuffix("s")) / kind / f"{name}.yaml"


def _parse(schema: type[M], path: Path) -> M:
    try:
        fields = yaml.load(path.read_bytes(), _SAFE_LOADER)
        if not isinstance(fields, dict):
            raise ValueError(f"{path} is not a valid manifest: expected `key: value` lines")
        return schema.model_validate({"name": path.stem, **fields})
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ValueError(f"{path} is not a valid manifest: {faults}") from error
