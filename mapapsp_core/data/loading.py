"""Read a profile's data set from a folder, and give each image its role."""

from dataclasses import replace
from pathlib import Path

from mapapsp_core.data.readers import READERS
from mapapsp_core.data.readers.common import read_json
from mapapsp_core.data.records import EVALUATION_ROLES, Caption, Dataset, shuffled
from mapapsp_core.store.manifests import DatasetSpec, Profile, choose

_LISTED_ROLES = (*EVALUATION_ROLES, "memory", "reserved")


def load_dataset(profile: Profile, name: str, data: Path) -> Dataset:
    """Read `name` from its folder under `data`, cut to the profile's split if it has one."""
    spec = profile.dataset(name)
    folder = folder_of(spec, data)
    predictors = {"predictors": spec.predictors} if spec.task == "captioning" else {}
    predictors = {} if spec.prompts else predictors  # a reader of labels knows no captions
    try:
        dataset = choose(READERS, spec.reader, "reader")(folder, **spec.options, **predictors)
    except KeyError as error:
        raise ValueError(f"a file of {spec.title} in {folder} lacks the field {error}") from error
    if spec.task == "captioning" and spec.prompts:
        dataset = _with_template_captions(dataset, next(iter(spec.prompts.values())))
    split = profile.splits / f"{name}.json" if profile.splits else None
    if split and split.exists():
        return apply_split(dataset, read_json(split))
    return _with_validation(dataset, spec.validation_images)


def folder_of(spec: DatasetSpec, data: Path) -> Path:
    """A data set's folder under `data`, which must be there."""
    folder = (data / spec.folder).resolve()
    if not folder.is_dir():
        raise FileNotFoundError(f"{spec.title} is expected in {folder}, which is not a folder")
    return folder


def _with_template_captions(dataset: Dataset, template: str) -> Dataset:
    """The paper's reference caption for a labelled medical image."""
    texts = [template.format(name=name) for name in dataset.class_names]
    return replace(
        dataset, captions=[Caption(p.id, p.id, texts[p.label]) for p in dataset.pictures]
    )


def _with_validation(dataset: Dataset, count: int) -> Dataset:
    memory = [picture for picture in dataset.pictures if picture.role == "memory"] if count else []
    groups = {picture.group for picture in shuffled(memory)[: min(count, len(memory) // 2)]}
    moved = [replace(p, role="validation") if p.group in groups else p for p in dataset.pictures]
    return replace(dataset, pictures=moved)


def apply_split(dataset: Dataset, split: dict[str, list[str]]) -> Dataset:
    """Keep the images that `split` lists, in the roles that it gives them.

    A `reserved` image is dropped with its captions, because another data set is evaluated on it.
    An unlisted training image keeps its captions for the memory; other unlisted ones are dropped.
    """
    roles = _roles_by_id(split)
    if unknown := sorted(roles.keys() - {picture.id for picture in dataset.pictures}):
        raise ValueError(f"{len(unknown)} images of the split are not in the data: {unknown[0]}")
    captioned = {caption.image_id for caption in dataset.captions}
    for picture in dataset.pictures:
        if picture.role == "memory" and picture.id in captioned:
            roles.setdefault(picture.id, "text_only")
    kept = {id_ for id_, role in roles.items() if role != "reserved"}
    return replace(
        dataset,
        pictures=[replace(p, role=roles[p.id]) for p in dataset.pictures if p.id in kept],
        captions=[caption for caption in dataset.captions if caption.image_id in kept],
        pairs=[pair for pair in dataset.pairs if pair.image_id in kept],
        rated=[rated for rated in dataset.rated if rated.image_id in kept],
        pools={n: [p for p in pool if p.image_id in kept] for n, pool in dataset.pools.items()},
    )


def _roles_by_id(split: dict[str, list[str]]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, ids in split.items():
        if role not in _LISTED_ROLES:
            raise ValueError(f"a split's roles are {', '.join(_LISTED_ROLES)}, not {role!r}")
        for id_ in ids:
            if roles.setdefault(id_, role) != role:
                raise ValueError(f"the split lists {id_} as both {roles[id_]} and {role}")
    return roles
