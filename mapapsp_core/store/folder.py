"""A folder of feature tables: the committed snapshot, or a store of your own."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mapapsp_core.method import consensus, grounded, rewriting
from mapapsp_core.store.manifests import (
    NEGATIVE_RULES,
    DatasetSpec,
    EncoderSpec,
    ModelSpec,
    Profile,
)
from mapapsp_core.store.tables import StoreError, Table, read_table

NEGATIVES_PER_CAPTION, NEGATIVES_SEED = 3, 0
PROXY_REFERENCES = 2  # an image's first references, which the `held_out` metrics do not see
NEIGHBOURHOOD = 20  # the entries of a large memory that are kept for each image
_SMALLEST_SIZE = 256  # at which a large memory's scores are kept
# Long lists of texts that are never themselves judged. They tolerate lower precision.
BULK_KINDS = ("captions", "negatives", "controls", "references")
CHANGED = "changed"  # in place of a predictor: references, with a colour or a count changed
CONTENTS = "contents.txt"  # a snapshot's list of its tables


class NotComputedError(StoreError):
    """A table that `mapapsp features` has not made yet."""


@dataclass(frozen=True)
class Entry:
    """Names one table of a data set. A table made with other `settings` is stale."""

    dataset: str
    kind: str  # as listed in book/formats.md
    variant: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The table's path within an encoder's folder, without the extension."""
        return f"{self.dataset}/{self.kind}" + (f"-{self.variant}" if self.variant else "")


def classes_entry(dataset: str, prompt: str, template: str) -> Entry:
    """The class prompts that one template gives."""
    return Entry(dataset, "classes", prompt, {"template": template})


def negatives_entry(dataset: str, predictor: str, rule: str) -> Entry:
    """The hard negatives that one rule or language model gives for one captioner's captions."""
    settings = {"count": NEGATIVES_PER_CAPTION, "seed": NEGATIVES_SEED}
    return Entry(dataset, "negatives", f"{predictor}-{Path(rule).stem}", settings)


def control_entry(spec: DatasetSpec, predictor: str, rule: str) -> Entry:
    """The further negatives that a predictor's `controls` ask of one rule."""
    count = spec.predictors[predictor].controls[rule]
    settings = {"count": count, "seed": NEGATIVES_SEED}
    return Entry(spec.name, "controls", f"{predictor}-{rule}", settings)


def large_entry(profile: Profile, memory: str, kind: str, size: int | None = None) -> Entry:
    """A large memory's `neighbours`, the `retrieved` entries, or the `scores` at one size."""
    settings = {"sources": profile.large_memories[memory], "depth": NEIGHBOURHOOD}
    return Entry(memory, kind, str(size or ""), settings)


def recorded_sizes(total: int) -> list[int]:
    """Each doubling, a fifth of the memory as in the paper's Table C.2, and the whole."""
    doublings = (2**power for power in range(total.bit_length()))
    return sorted({size for size in (*doublings, total // 5) if size >= _SMALLEST_SIZE} | {total})


def written_entry(profile: Profile, dataset: str, predictor: str) -> Entry:
    """The captions that a captioner wrote when we ran it."""
    model = profile.model(str(profile.dataset(dataset).predictors[predictor].model))
    prompt = {"prompt": model.caption_prompt, "opening": model.caption_opening}
    return Entry(dataset, "written", predictor, model.identity | prompt)


def rewritten_entry(profile: Profile, dataset: str, predictor: str, writer: str) -> Entry:
    """The text of the hard negatives that a language model or a rule wrote."""
    if writer in NEGATIVE_RULES:
        return replace(negatives_entry(dataset, predictor, writer), kind="rewritten")
    model = profile.model(writer)
    settings = model.identity | {"prompt": rewriting.PROMPT, "subjects": [*rewriting.SUBJECTS]}
    return Entry(dataset, "rewritten", f"{predictor}-{model.name}", settings)


def labels_entry(profile: Profile, dataset: str, predictor: str) -> Entry:
    """The classes or sentences that another encoder, or a few-shot classifier, chose."""
    spec = profile.dataset(dataset)
    model = profile.model(str(spec.predictors[predictor].model))
    given: dict[str, Any] = {"shots": spec.predictors[predictor].shots}
    if model.kind == "encoder":
        given = {"template": next(iter(spec.prompts.values()), None)}
    return Entry(dataset, "labels", predictor, model.identity | given)


def consensus_entry(dataset: str, predictor: str) -> Entry:
    """The consensus score's term for one captioner's captions, with each memory."""
    return Entry(dataset, "consensus", predictor, {"recipe": consensus.RECIPE})


def words_entry(dataset: str, predictor: str) -> Entry:
    """The length of each sentence of a captioner's captions, and the things that it names."""
    return Entry(dataset, "words", predictor, {"checking": grounded.CHECKING})


def claims_entry(profile: Profile, dataset: str, predictor: str) -> Entry:
    """Each claim of a captioner's captions, with its cosines."""
    if profile.checker is None:
        raise NotComputedError("the profile names no `checker` for captions' claims")
    settings = profile.encoder(profile.checker).identity | {"checking": grounded.CHECKING}
    return Entry(dataset, "claims", predictor, settings)


def likelihood_entry(profile: Profile, dataset: str, predictor: str) -> Entry:
    """A captioner's log-probability of each caption that it wrote."""
    return replace(written_entry(profile, dataset, predictor), kind="likelihood")


def detections_entry(profile: Profile, spec: DatasetSpec) -> Entry:
    """A detector's confidence in each of its objects, for each test image."""
    model = profile.model(str(spec.detector))
    return Entry(spec.name, "detections", model.name, model.identity)


def prototypes_entry(dataset: str, backbone: ModelSpec) -> Entry:
    """How like its likeliest classes' memory images each image is, to another image model."""
    return Entry(dataset, "prototypes", backbone.name, backbone.identity)


def baseline_entry(profile: Profile, dataset: str, baseline: str) -> Entry:
    """One baseline's score for each judged prediction."""
    spec = profile.baselines[baseline]
    models = {role: profile.model(name).identity for role, name in spec.models.items()}
    return Entry(dataset, "baseline", baseline, {"method": spec.method, **models, **spec.options})


@dataclass(frozen=True)
class Store:
    """The tables that one encoder made, under `root/<encoder>/<data set>/`."""

    root: Path
    encoder: EncoderSpec

    def path(self, entry: Entry) -> Path:
        """Where the table is, or would be."""
        return self.root / self.encoder.name / f"{entry.name}.parquet"

    def read(self, entry: Entry, *, with_vectors: bool = True) -> Table:
        """Read a table, refusing one that is damaged, stale or from another encoder."""
        path = self.path(entry)
        if not path.exists():
            raise self._absence(entry)
        table = read_table(path, with_vectors=with_vectors)
        if (found := table.provenance["encoder"]) != self.encoder.identity:
            raise StoreError(
                f"{path} comes from another encoder: it was made by {found}, "
                f"and {self.encoder.name} is {self.encoder.identity}"
            )
        found = (table.provenance["name"], table.provenance["settings"])
        if found != (wanted := (entry.name, entry.settings)):
            raise StoreError(
                f"{path} is stale: it holds {found}, and the manifests ask for {wanted}. "
                "Run `mapapsp features` again."
            )
        return table

    def _absence(self, entry: Entry) -> StoreError:
        contents, name = self.root / CONTENTS, f"{self.encoder.name}/{entry.name}.parquet"
        if contents.exists() and name in contents.read_text(encoding="utf-8").splitlines():
            return StoreError(f"{self.path(entry)} is missing: the snapshot is damaged")
        return NotComputedError(
            f"the store has no {name}: run `mapapsp features --data DIR --store STORE "
            f"--encoder {self.encoder.name} --only {entry.dataset}`, then use that store"
        )
