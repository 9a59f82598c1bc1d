"""Medical images with one label each. A patient is never on both sides of a split."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from mapapsp_core.data.readers.common import read_records
from mapapsp_core.data.records import Dataset, Picture
from mapapsp_core.files import digest

# The five findings of the 5x200 benchmarks.
FINDINGS = ["atelectasis", "cardiomegaly", "consolidation", "edema", "pleural effusion"]
# GLoRIA, which made the first of them, also requires these to be absent.
OTHER_FINDINGS = (
    *("Enlarged Cardiomediastinum", "Lung Lesion", "Lung Opacity", "Pneumonia", "Pneumothorax"),
    *("Pleural Other", "Fracture", "Support Devices"),
)
_FRONTAL = ("PA", "AP")  # how the names of frontal views start


def read_chestxray14(folder: Path, test_share: float) -> Dataset:
    """NIH ChestX-ray14: the images that have exactly one of the five findings."""
    files = {path.stem: path for path in sorted(folder.glob("images*/**/*.*"))}
    pictures = []
    for row in read_records(folder / "Data_Entry_2017_v2020.csv"):
        named = row["Finding Labels"].lower().replace("effusion", "pleural effusion").split("|")
        labels = [label for label, finding in enumerate(FINDINGS) if finding in named]
        stem, patient = Path(row["Image Index"]).stem, f"nih/patient{int(row['Patient ID'])}"
        if len(labels) == 1:
            path = files.get(stem, folder / "images" / row["Image Index"])
            # The patient's id alone, as a number from 0 to 1, decides the side.
            role = "test" if int(digest(patient)[:8], 16) / 16**8 < test_share else "memory"
            pictures.append(Picture(f"nih/{stem}", path, role, patient, labels[0]))
    return Dataset(pictures, class_names=FINDINGS)


def read_kermany(folder: Path) -> Dataset:
    """Kermany et al.'s children's X-rays: `{test,train}/{NORMAL,PNEUMONIA}/`.

    The kind of pneumonia and the patient are in the file's name.
    """
    pictures = []
    for part, role in {"test": "test", "train": "memory"}.items():
        for path in sorted((folder / part).glob("*/*.jpeg")):
            label = 1 if "bacteria" in path.name else 2 if "virus" in path.name else 0
            person = re.match(r"person\d+|.*?IM-\d+", path.stem)
            patient = f"kermany/{person[0] if person else path.stem}"
            pictures.append(Picture(f"kermany/{part}/{path.stem}", path, role, patient, label))
    names = ["normal lungs", "bacterial pneumonia", "viral pneumonia"]
    return Dataset(_without_test_patients(pictures), class_names=names)


def read_chexpert(folder: Path, per_class: int, memory_per_class: int, seed: int) -> Dataset:
    """CheXpert. The test part is GLoRIA's `chexpert_5x200.csv` if that is there, or else drawn.

    Patients' folders are in `train/`, or in the "batch" folders of the current download.
    """
    table = next(folder.glob("**/train.csv"), folder / "train.csv")
    homes = {p.name: p for root in (folder, table.parent) for p in root.glob("*/patient*")}

    def frontal(path: Path) -> Iterator[Picture]:
        for row in read_records(path):
            if row["Frontal/Lateral"] == "Frontal" and (label := _only_finding(row)) is not None:
                *_, patient, study, file = row["Path"].split("/")
                image = homes.get(patient, folder / "train" / patient) / study / file
                group = f"chexpert/{patient}"
                yield Picture(f"{group}/{study}/{file}", image, "memory", group, label)

    published = folder / "chexpert_5x200.csv"
    pictures = _in_seeded_order(frontal(table), seed)
    test = list(frontal(published)) if published.exists() else _first_of_each(pictures, per_class)
    return _with_memory(test, pictures, memory_per_class)


def read_mimic_cxr(folder: Path, per_class: int, memory_per_class: int, seed: int) -> Dataset:
    """MIMIC-CXR-JPG: the frontal images of `metadata`, with their studies' `chexpert` labels."""
    studies = read_records(folder / "mimic-cxr-2.0.0-chexpert.csv.gz")
    labels = {row["study_id"]: _only_finding(row) for row in studies}
    pictures = []
    for row in read_records(folder / "mimic-cxr-2.0.0-metadata.csv.gz"):
        patient, study, image = row["subject_id"], row["study_id"], row["dicom_id"]
        if row["ViewPosition"] in _FRONTAL and (label := labels.get(study)) is not None:
            path = folder / f"files/p{patient[:2]}/p{patient}/s{study}/{image}.jpg"
            pictures.append(Picture(f"mimic/{image}", path, "memory", f"mimic/p{patient}", label))
    pictures = _in_seeded_order(pictures, seed)
    return _with_memory(_first_of_each(pictures, per_class), pictures, memory_per_class)


def read_padchest(folder: Path) -> Dataset:
    """PadChest, as a memory: the frontal images with one finding, less the faulty studies."""
    rows = []
    for row in read_records(folder / "PADCHEST_chest_x_ray_images_labels_160K_01.02.19.csv"):
        listed = {label.strip() for label in re.findall(r"'([^']*)'", row["Labels"])}
        findings = listed - {"", "unchanged"}
        is_faulty = findings & {"exclude", "suboptimal study"}
        if len(findings) == 1 and not is_faulty and row["Projection"].startswith(_FRONTAL):
            rows.append((folder / "images" / row["ImageID"], row["PatientID"], findings.pop()))
    return _labelled_memory("padchest", rows)


def read_covid(folder: Path) -> Dataset:
    """Cohen et al.'s COVID-19 collection, as a memory: the frontal X-rays with a known finding."""
    rows = [
        (folder / "images" / row["filename"], row["patientid"], _in_words(row["finding"]))
        for row in read_records(folder / "metadata.csv")
        if row["modality"] == "X-ray"
        and row["view"].startswith(_FRONTAL)
        and row["finding"] not in ("todo", "Unknown")
    ]
    return _labelled_memory("covid", rows)


def _in_words(finding: str) -> str:
    """`Pneumonia/Bacterial` is "bacterial pneumonia", and so on down to `.../Viral/COVID-19`."""
    disease, *kinds = (part.strip() for part in finding.split("/"))
    return " ".join(word.lower() if word.istitle() else word for word in [*kinds[-1:], disease])


def read_rsna_pneumonia(folder: Path) -> Dataset:
    """RSNA's pneumonia challenge, as a memory. Its table has a row for each box in an image."""
    names = {"0": "no pneumonia", "1": "pneumonia"}
    boxes = read_records(folder / "stage_2_train_labels.csv")
    labels = {box["patientId"]: names[box["Target"]] for box in boxes}
    rows = [(folder / f"stage_2_train_images/{p}.dcm", p, name) for p, name in labels.items()]
    return _labelled_memory("rsna", rows)


def _only_finding(row: dict[str, str]) -> int | None:
    """The one finding of the five that is present, if no other is present or uncertain."""
    marks = [float(row[finding.title()] or 0) for finding in FINDINGS]
    has_others = any(float(row[finding] or 0) for finding in OTHER_FINDINGS)
    return marks.index(1) if sorted(marks) == [0, 0, 0, 0, 1] and not has_others else None


def _in_seeded_order(pictures: Iterable[Picture], seed: int) -> list[Picture]:
    return sorted(pictures, key=lambda picture: digest([seed, picture.id]))


def _with_memory(test: list[Picture], pictures: list[Picture], per_class: int) -> Dataset:
    """`test`, and as its memory the first `pictures` of each class among other patients."""
    test = [replace(picture, role="test") for picture in test]
    others = _without_test_patients(test + pictures)[len(test) :]
    return Dataset(test + _first_of_each(others, per_class), class_names=FINDINGS)


def _first_of_each(pictures: list[Picture], count: int) -> list[Picture]:
    return [p for c in range(len(FINDINGS)) for p in [q for q in pictures if q.label == c][:count]]


def _labelled_memory(source: str, rows: list[tuple[Path, str, str]]) -> Dataset:
    """From each image's file, patient and class name."""
    label_of = {name: n for n, name in enumerate(sorted({name for *_, name in rows}))}
    pictures = [
        Picture(f"{source}/{path.name}", path, "memory", f"{source}/{patient}", label_of[name])
        for path, patient, name in rows
    ]
    return Dataset(pictures, class_names=list(label_of))


def _without_test_patients(pictures: list[Picture]) -> list[Picture]:
    """Drop the memory images of anyone who is also tested."""
    tested = {picture.group for picture in pictures if picture.role == "test"}
    return [p for p in pictures if p.role == "test" or p.group not in tested]
