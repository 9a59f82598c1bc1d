"""A few invented items in each publisher's own layout."""

import csv
import gzip
import json

import numpy as np
from scipy.io import savemat

from mapapsp_core.data.readers.medical import FINDINGS, OTHER_FINDINGS
from tests.miniature import write, write_image

THINGS = ["dog", "bus", "cat", "hat", "kite"]


def sentence(n):
    return f"a {THINGS[n % 5]} near {n} {THINGS[n // 5 % 5]}s"


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_lines(path, rows):
    write(path, "".join(f"{json.dumps(row)}\n" for row in rows))


def coco(folder):
    for part, ids in {"val2017": range(4), "train2017": range(10, 22)}.items():
        images = [{"id": n, "file_name": f"{n:012d}.jpg"} for n in ids]
        texts = [(n, 5 * n + k) for n in ids for k in range(5)]
        captions = [{"id": i, "image_id": n, "caption": sentence(i)} for n, i in texts]
        content = {"images": images, "annotations": captions}
        write(folder / f"annotations/captions_{part}.json", content)
        for image in images:
            write_image(folder / part / image["file_name"])


def flickr30k(folder):
    for part, ids in {"test": range(4), "val": range(4, 6), "train": range(6, 12)}.items():
        rows = [
            {"image": f"flickr30k-images/{n}.jpg", "caption": [*map(sentence, range(n, n + 5))]}
            for n in ids
        ]
        for row in rows:
            write_image(folder / row["image"])
        if part == "train":
            rows = [row | {"caption": text} for row in rows for text in row["caption"]]
        write(folder / f"flickr30k_{part}.json", rows)


def flowers(folder):
    numbers = np.arange(1, 26)
    write(folder / "cat_to_name.json", dict(enumerate(THINGS, 1)))
    savemat(folder / "imagelabels.mat", {"labels": numbers % 5 + 1})
    parts = {"tstid": numbers[:5], "valid": numbers[5:10], "trnid": numbers[10:]}
    savemat(folder / "setid.mat", parts)
    for n in numbers:
        write_image(folder / f"jpg/image_{n:05d}.jpg")


def pets(folder):
    for part, numbers in {"test": range(1), "trainval": range(1, 7)}.items():
        lines = [f"{name}_{n} {label} 1 1" for label, name in enumerate(THINGS, 1) for n in numbers]
        write(folder / f"annotations/{part}.txt", "\n".join(lines))
        for line in lines:
            write_image(folder / f"images/{line.split()[0]}.jpg")


def ucf101(folder):
    parts = {
        part: [[f"{t}/v_{t}_g{g:02d}_c01.jpg", n, t] for n, t in enumerate(THINGS) for g in groups]
        for part, groups in {"test": [1, 2], "val": [3], "train": [4, 5, 6]}.items()
    }
    write(folder / "split_zhou_UCF101.json", parts)
    for file, *_ in (row for rows in parts.values() for row in rows):
        write_image(folder / "UCF-101-midframes" / file)


def sugarcrepe(folder, subsets):
    for n, subset in enumerate(subsets):
        texts = {"caption": sentence(n), "negative_caption": sentence(n + 1)}
        write(folder / f"{subset}.json", {"0": {"filename": f"{n % 4:012d}.jpg", **texts}})


def winoground(folder):
    rows = [{"id": n} for n in range(3)]
    for row, side in ((row, side) for row in rows for side in (0, 1)):
        name = f"ex_{row['id']}_img_{side}"
        row |= {f"image_{side}": name, f"caption_{side}": sentence(2 * row["id"] + side)}
        write_image(folder / f"images/{name}.png")
    write_lines(folder / "examples.jsonl", rows)


def whatsup(folder, subsets):
    for subset in subsets:
        path, options = f"{subset}/{subset}_mug_on_table.jpeg", [*map(sentence, range(4))]
        row = {"image_path": f"data/{path}", "caption_options": options}
        write(folder / f"{subset}_dataset.json", [row])
        write_image(folder / path)


def vl_checklist(folder, subsets, images):
    for n, subset in enumerate(subsets):
        row = [f"VG_100K/23{n}.jpg", {"POS": [sentence(n)], "NEG": [sentence(n + 1)]}]
        write(folder / f"data/{subset}.json", [row])
        write_image(folder / images / row[0])


def foil(folder, images):
    rows = []
    for n in (0, 1, 10, 30):  # COCO 2017 trains on image 10
        for word, text in {"ORIG": sentence(n), "cat": sentence(n + 1)}.items():
            rows.append({"id": n, "image_id": n, "caption": text, "foil_word": word})
        write_image(folder / images / f"COCO_val2014_{n:012d}.jpg")
    write(folder / "foilv1.0_test_2017.json", {"annotations": rows})


def _findings(n):
    own = {name.title(): "1.0" if label == n % 5 else "" for label, name in enumerate(FINDINGS)}
    return own | dict.fromkeys(OTHER_FINDINGS, "0.0" if n % 2 else "")


def chexpert(folder):
    rows = []
    for n in range(20):
        path = f"patient{n:05d}/study1/view{n}_frontal.jpg"
        row = {"Path": f"CheXpert-v1.0/train/{path}", "Frontal/Lateral": "Frontal"}
        rows.append(row | _findings(n))
        write_image(folder / f"CheXpert-v1.0 batch {n // 7 + 2} (train {n // 7 + 1})" / path)
    rows += [rows[0] | {"Frontal/Lateral": "Lateral"}, rows[0] | {"Edema": "-1.0"}]
    write_csv(folder / "CheXpert-v1.0 batch 1 (validate & csv)/train.csv", rows)
    return rows


def mimic_cxr(folder):
    studies = [{"subject_id": f"10{n:06d}", "study_id": f"5{n:07d}"} for n in range(20)]
    views = [s | {"dicom_id": f"d{n}", "ViewPosition": "PA"} for n, s in enumerate(studies)]
    for v in views:
        write_image(folder / f"files/p10/p{v['subject_id']}/s{v['study_id']}/{v['dicom_id']}.jpg")
    views.append(views[0] | {"dicom_id": "side", "ViewPosition": "LATERAL"})
    write_csv(folder / "mimic-cxr-2.0.0-metadata.csv.gz", views)
    labels = [study | _findings(n) for n, study in enumerate(studies)]
    write_csv(folder / "mimic-cxr-2.0.0-chexpert.csv.gz", labels)


def padchest(folder):
    kept = [("['normal']", "PA"), ("[' pneumonia', 'unchanged', '']", "AP_horizontal")]
    faulty = ["['', 'unchanged']", "['exclude']", "['suboptimal study', 'nodule']", "nan", ""]
    dropped = [("['scoliosis', 'normal']", "PA"), ("['mass']", "L"), *((f, "PA") for f in faulty)]
    rows = [
        {"ImageID": f"pc{n}.png", "PatientID": n, "Labels": labels, "Projection": view}
        for n, (labels, view) in enumerate(kept + dropped)
    ]
    write_csv(folder / "PADCHEST_chest_x_ray_images_labels_160K_01.02.19.csv", rows)
    for row in rows:
        write_image(folder / "images" / row["ImageID"])


def covid(folder):
    kinds = [
        ("Pneumonia/Viral/COVID-19", "X-ray", "PA"),
        ("Pneumonia/Bacterial", "X-ray", "AP Supine"),
        ("Pneumonia/Viral/Herpes ", "X-ray", "AP"),
        ("No Finding", "X-ray", "PA"),
        ("Tuberculosis", "X-ray", "L"),
        ("todo", "X-ray", "PA"),
        ("Pneumonia", "CT", "Axial"),
    ]
    rows = [
        {"patientid": n, "finding": name, "modality": kind, "view": view, "filename": f"cv{n}.jpeg"}
        for n, (name, kind, view) in enumerate(kinds)
    ]
    write_csv(folder / "metadata.csv", rows)
    for row in rows:
        write_image(folder / "images" / row["filename"])


def write_dicom(path, pixels, photometric="MONOCHROME2"):
    import pydicom

    file = pydicom.Dataset()
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.set_pixel_data(np.asarray(pixels, np.uint16), photometric, 12)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path, enforce_file_format=True)


def rsna_pneumonia(folder):
    rows = [{"patientId": name, "Target": t} for name, t in [("a", 0), ("b", 1), ("b", 1)]]
    write_csv(folder / "stage_2_train_labels.csv", rows)
    for seed, name in enumerate("ab"):
        pixels = np.random.default_rng(seed).integers(4096, size=(8, 12))
        write_dicom(folder / f"stage_2_train_images/{name}.dcm", pixels)


def write_all(data, profile):
    """Every data set of the paper profile."""
    plain = coco, flickr30k, flowers, pets, ucf101, winoground, chexpert, mimic_cxr, padchest
    for writer in (*plain, covid, rsna_pneumonia):
        writer(data / profile.dataset(writer.__name__).folder)
    for writer in (sugarcrepe, whatsup, vl_checklist, foil):
        spec = profile.dataset(writer.__name__)
        options = {k: v for k, v in spec.options.items() if (writer, k) != (sugarcrepe, "images")}
        writer(data / spec.folder, **options)
    for name in ("roco", "cc3m_full"):
        write_lines(data / name / "examples.jsonl", [{"caption": sentence(n)} for n in range(16)])
    write(data / "cc12m/cc12m.tsv", "".join(f"url\t{sentence(n)}\n" for n in range(16, 20)))
    write(data / "sbu/sbu-captions-all.json", {"captions": [*map(sentence, range(20, 24))]})
