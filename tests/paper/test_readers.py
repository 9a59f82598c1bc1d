import shutil
from collections import Counter

import numpy as np
import pytest

from mapapsp_core.data.images import UnreadableImageError, open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.data.readers import matching, medical
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.store.manifests import load_profile
from tests.miniature import write, write_image
from tests.paper.publishers import chexpert, sentence, write_csv, write_dicom
from tests.support import need


@pytest.fixture
def read(paper):
    return lambda name: load_dataset(load_profile(paper), name, paper.parents[2] / "data")


def roles(data):
    return Counter(picture.role for picture in data.pictures)


def test_caption_sets_take_their_parts_from_the_publishers_files(read):
    assert roles(read("coco")) == {"test": 4, "validation": 6, "memory": 6}
    flickr = read("flickr30k")
    assert roles(flickr) == {"test": 4, "validation": 2, "memory": 6}
    assert Counter(caption.image_id for caption in flickr.captions).popitem()[1] == 5
    assert [c.text for c in read("cc12m").captions] == [*map(sentence, range(16, 20))]


def test_each_winoground_image_chooses_its_own_caption(read):
    data = read("winoground")
    first, second = data.pairs[:2]
    assert (first.true, first.false) == (second.false, second.true) == (sentence(0), sentence(1))
    assert data.pictures[0].group == data.pictures[1].group != data.pictures[2].group
    assert data.pictures[1].path.name == "ex_0_img_1.png"


def test_the_true_sentence_is_first_in_each_matching_set(read):
    assert [(p.true, p.false) for p in read("whatsup").pairs[:3]] == [
        (sentence(0), sentence(n)) for n in (1, 2, 3)
    ]
    for name in ("vl_checklist", "foil"):
        assert (read(name).pairs[1].true, read(name).pairs[1].false) == (sentence(1), sentence(2))


def test_an_image_that_another_set_tests_leaves_the_memory(paper):
    survey = survey_data(load_profile(paper), paper.parents[2] / "data")
    assert (survey.absent, survey.unreadable, survey.dropped) == ({}, {}, {"coco/10"})
    assert "coco/10" not in {caption.image_id for caption in survey.datasets["coco"].captions}


@pytest.mark.parametrize("name", ["chexpert", "mimic_cxr"])
def test_a_draw_is_balanced_seeded_and_frontal(paper, read, name):
    data, reader = read(name), getattr(medical, f"read_{name}")
    assert roles(data) == {"test": 5, "memory": 15}
    assert [c.text for c in data.captions[:5]] == [f"An image of {f}" for f in medical.FINDINGS]
    folder = (paper.parents[2] / "data" / name).resolve()
    same, other = (reader(folder, 1, 4000, seed).pictures for seed in (0, 1))
    assert data.pictures == same != other


def test_chexpert_is_tested_on_glorias_list_when_it_is_there(tmp_path):
    rows = chexpert(tmp_path)
    write_csv(tmp_path / "chexpert_5x200.csv", [{"": n} | rows[n] for n in (7, 3)])
    data = medical.read_chexpert(tmp_path, 1, 4000, 0)
    tested = [(p.group, p.label) for p in data.pictures if p.role == "test"]
    assert tested == [("chexpert/patient00007", 2), ("chexpert/patient00003", 3)]
    assert len({picture.group for picture in data.pictures}) == len(data.pictures) == 20


@pytest.mark.parametrize("mark", ["1.0", "-1.0"])
def test_a_draw_takes_no_image_with_a_finding_outside_the_five(tmp_path, mark):
    rows = chexpert(tmp_path)
    rows[7]["Support Devices"] = mark
    write_csv(next(tmp_path.glob("*/train.csv")), rows)
    groups = {picture.group for picture in medical.read_chexpert(tmp_path, 1, 4000, 0).pictures}
    assert (len(groups), "chexpert/patient00007" in groups) == (19, False)


def test_chexpert_is_present_in_either_layout_and_only_with_its_images(mapapsp, tmp_path):
    def status():
        options = "--profile", "paper", "--only", "chexpert", "--data", tmp_path
        return mapapsp("data", "status", *options).output

    assert status().split()[1] == "missing"
    chexpert(folder := tmp_path / "chexpert")
    assert status().split()[1] == "present"
    assert "chexpert_5x200.csv (optional)" in status()
    tables, *batches = sorted(folder.iterdir())
    shutil.move(tables / "train.csv", folder)
    for batch in batches:
        shutil.move(batch, tmp_path)
    assert status().split()[1] == "incomplete"
    assert "20 of its images are not there" in status()
    for batch in batches:
        shutil.copytree(tmp_path / batch.name, folder / "train", dirs_exist_ok=True)
    assert status().split()[1] == "present"
    write(folder / "train.csv", "Path\nx")
    assert "lacks the field 'Frontal/Lateral'" in status()


def test_vl_checklist_is_the_corrected_one_without_equal_pairs(tmp_path):
    rows = [[f"{false}.jpg", {"POS": ["red  hat"], "NEG": [false]}] for false in ("red hat", "cap")]
    write(tmp_path / "data/color.json", rows)
    data = matching.read_vl_checklist(tmp_path, ["color"], "vg")
    assert [(pair.id, pair.false) for pair in data.pairs] == [("color/1", "cap")]
    assert [picture.id for picture in data.pictures] == ["vg/cap"]
    urls = [piece.url for piece in load_profile("paper").dataset("vl_checklist").downloads]
    commits = {url.split("/")[5] for url in urls if url.endswith(".json")}
    assert commits == {"6f8d6a3281c401b89e4e154f46c6974ec2df3a82"}


def test_medical_memories_keep_frontal_images_with_one_finding(read):
    assert read("padchest").class_names == ["normal", "pneumonia"]
    names = ["COVID-19 pneumonia", "bacterial pneumonia", "herpes pneumonia", "no finding"]
    assert read("covid").class_names == names
    assert [picture.label for picture in read("rsna_pneumonia").pictures] == [0, 1]


def test_no_patient_is_on_both_sides_of_the_open_x_ray_sets(tmp_path):
    findings = ["Effusion|Mass", "Edema", "Edema|Effusion", "No Finding"] * 10
    rows = [
        {"Image Index": f"{n}.png", "Finding Labels": text, "Patient ID": n // 4}
        for n, text in enumerate(findings)
    ]
    write_csv(tmp_path / "Data_Entry_2017_v2020.csv", rows)
    nih = medical.read_chestxray14(tmp_path, 0.5)
    assert [nih.class_names[p.label] for p in nih.pictures] == ["pleural effusion", "edema"] * 10
    assert len({(p.group, p.role) for p in nih.pictures}) == 10 > roles(nih)["test"] / 2 > 0
    for name in ("test/PNEUMONIA/person1_virus_2", "train/PNEUMONIA/person1_bacteria_3"):
        write_image(tmp_path / f"{name}.jpeg")
    write_image(tmp_path / "train/NORMAL/IM-0001-0001.jpeg")
    children = medical.read_kermany(tmp_path).pictures
    assert [(p.role, p.label) for p in children] == [("test", 2), ("memory", 0)]


def test_dicom_is_stretched_with_bone_white(tmp_path):
    need("pydicom")
    for photometric, expected in {
        "MONOCHROME2": [0, 51, 255],
        "MONOCHROME1": [255, 204, 0],
    }.items():
        write_dicom(tmp_path / "x.dcm", [[100, 300, 1100]], photometric)
        assert np.asarray(open_image(tmp_path / "x.dcm"))[0, :, 0].tolist() == expected
    with pytest.raises(UnreadableImageError, match=r"bad\.dcm"):
        open_image(write(tmp_path / "bad.dcm", "text"))
