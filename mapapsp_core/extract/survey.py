"""Read a profile's data, and check it before any model runs."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm.auto import tqdm

from mapapsp_core.data.images import pixel_digests
from mapapsp_core.data.loading import folder_of, load_dataset
from mapapsp_core.data.overlap import Fingerprints, check_no_overlap, shared_images
from mapapsp_core.data.records import EVALUATION_ROLES, MEMORY_ROLES, Dataset
from mapapsp_core.extract.plans import ReadDataset
from mapapsp_core.store.folder import Store
from mapapsp_core.store.manifests import Profile


@dataclass(frozen=True)
class Survey:
    """The data sets that are there, and the pixel digest of each image that can be read."""

    profile: Profile
    datasets: dict[str, Dataset] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # data sets, and why
    digests: dict[Path, str] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)  # memory images that are evaluated elsewhere

    def source(self, name: str, store: Store) -> ReadDataset:
        """One data set, ready for its tables to be planned."""
        spec = self.profile.dataset(name)
        return ReadDataset(
            self.profile, spec, self.datasets[name], self.digests, store, self.datasets
        )

    def fingerprints(self, roles: tuple[str, ...]) -> Fingerprints:
        """Every image that has one of `roles`, in the data sets that no memory may overlap."""
        names = (name for name in self.datasets if self.profile.dataset(name).purpose != "truth")
        pictures = (picture for name in names for picture in self.datasets[name].pictures)
        return {p.id: self.digests.get(p.path) for p in pictures if p.role in roles}


def survey_data(profile: Profile, data: Path) -> Survey:
    """Open every image once, and make sure that no memory holds one that is evaluated."""
    survey = Survey(profile)
    for name, spec in profile.datasets.items():
        try:
            folder_of(spec, data)
            if name not in profile.streamed:
                survey.datasets[name] = _with_its_images(load_dataset(profile, name, data))
        except FileNotFoundError as error:
            survey.absent[name] = str(error)
    pictures = (p for dataset in survey.datasets.values() for p in dataset.pictures)
    paths = list(dict.fromkeys(p.path for p in pictures if p.role != "text_only"))
    checked = tqdm(pixel_digests(paths), "checking images", len(paths), unit="image", leave=False)
    for path, found in zip(paths, checked, strict=True):
        (survey.digests if isinstance(found, str) else survey.unreadable)[path] = str(found)
    if profile.drop_overlap:
        _drop_overlap(survey)
    check_no_overlap(survey.fingerprints(MEMORY_ROLES), survey.fingerprints(EVALUATION_ROLES))
    return survey


def _with_its_images(dataset: Dataset) -> Dataset:
    paths = [picture.path for picture in dataset.pictures if picture.role != "text_only"]
    if paths and not any(path.exists() for path in paths):
        raise FileNotFoundError(f"none of its images is there, such as {paths[0]}")
    return dataset


def _drop_overlap(survey: Survey) -> None:
    memory, evaluated = (survey.fingerprints(roles) for roles in (MEMORY_ROLES, EVALUATION_ROLES))
    survey.dropped.update(shared_images(memory, evaluated))
    for name, data in survey.datasets.items():
        gone = {p.id for p in data.pictures if p.role in MEMORY_ROLES} & survey.dropped
        survey.datasets[name] = replace(
            data,
            pictures=[picture for picture in data.pictures if picture.id not in gone],
            captions=[caption for caption in data.captions if caption.image_id not in gone],
        )
