"""Each recipe on a few invented rows, and the manifests' checksums against the sample's files."""

import gzip
import hashlib
import json
import os
import pickle

import pytest

from mapapsp_core.extract import recipes
from mapapsp_core.extract.downloads import pieces
from mapapsp_core.extract.recipes import RECIPES
from tests.miniature import write
from tests.support import ROOT

A, B, C = "a first text", "a second text", "a third text"


@pytest.fixture
def data(tmp_path):
    references = [{"caption": "A COCO reference."}]
    coco = {"images": [{"id": 7}], "annotations": references}
    write(tmp_path / "coco/annotations/captions_val2017.json", json.dumps(coco))
    folder = tmp_path / "flickr8k/Flickr8k_text"
    write(folder / "Flickr_8k.testImages.txt", "1_a.jpg\n")
    write(folder / "Flickr_8k.devImages.txt", "2_b.jpg\n")
    said = {"1_a": "a test reference", "2_b": "a dev reference", "3_c": "a training reference"}
    write(folder / "Flickr8k.token.txt", "".join(f"{k}.jpg#0\t{v}\n" for k, v in said.items()))
    return tmp_path


def made(name, files, data):
    def encoded(value):
        text = value if isinstance(value, str | bytes) else json.dumps(value)
        return text.encode() if isinstance(text, str) else text

    return RECIPES[name]({path: encoded(value) for path, value in files.items()}, data).decode()


def table(*rows):
    return "".join(f"{row}\n" for row in ("image_id\tcaption", *rows))


def first_id(dataset, role):
    split = json.loads((ROOT / f"data_manifests/splits/sample/{dataset}.json").read_bytes())
    return split[role][0].split("/")[1]


@pytest.mark.parametrize(
    ("texts", "kept"),
    [
        (["  A  dog,\tOUT\n"], ["A dog, OUT"]),
        (["two words", "it's two", "é é é", "w " * 50, "w " * 51], ["it's two", "w " * 49 + "w"]),
        ([f"{A} {end}" for end in ("HTTPS:x", "www.x", "x.org", "@me", "IG: me", "insta/me")], []),
        ([f"{A} @ x.community big: one"], [f"{A} @ x.community big: one"]),
        (["a coco  REFERENCE", "A test reference!", "a dev reference"], []),
        (["a training reference"], ["a training reference"]),
        ([f"@x {A}", f"x {A}", f"X, {A}."], [f"x {A}"]),
    ],
    ids=["spaces", "length", "address", "no-address", "held-out", "not-held-out", "repeat"],
)
def test_the_filter(data, texts, kept):
    assert recipes.filtered([("", text) for text in texts], data) == [("", text) for text in kept]


def test_an_image_with_two_held_out_rows_loses_all_of_them(data):
    held = "a test reference"
    rows = [("1", A), ("1", held), ("1", held), ("2", B), ("2", held)]
    assert recipes.filtered(rows, data) == [("2", B)]


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("redcaps", {"a": [[0, 1, "not this one", A]], "b": [[0, 1, 2, B], [0, 1, 2, C]]}),
        ("cc3m_train", {"a": A, "b": f"{B}\r\n{C}\n"}),
        ("charades", {"a": f"V 0 1##{A}\nW 2 3##{B}\nW 2 3##{C}\n"}),
        ("voc", {"a": {"1": {"captions": [f"- - {A}", B]}}, "b": {"2": {"captions": [C]}}}),
        ("nocaps", {"a": [{"baseline": C, "foil": "a false text", "references": [A, B]}]}),
        ("activitynet", {"a": {"v": {"sentences": [A, f" {B}"]}}, "b": {"w": {"sentences": [C]}}}),
    ],
)
def test_a_plain_list(data, name, files):
    assert made(name, files, data) == table(f"\t{A}", f"\t{B}", f"\t{C}")


def test_qvhighlights_is_thinned_after_it_is_filtered(data):
    texts = ["short", *(f"frame number {number}" for number in range(6))]
    lines = "\n".join(json.dumps({"description": text}) for text in texts)
    assert made("qvhighlights", {"a": lines}, data) == table("\tframe number 0", "\tframe number 4")


def test_cocos_four_layouts_are_merged_by_number_and_then_by_raw_text(data):
    files = {
        "a.json": [{"image": "COCO_val2014_000000000010.jpg", "caption": [A, f" {C}"]}],
        "b.json": [{"image": "000000000007.jpg", "caption": "of an evaluated image"}],
        "c.csv": f'prompt,coco_id\n"{B}, quoted",9\n{A.upper()},10\n',
        "d.pkl": pickle.dumps([{"image_id": 9, "caption": B}]),
    }
    expected = table(f"9\t{B}", f"9\t{B}, quoted", f"10\t{C}", f"10\t{A}")
    assert made("coco_train", files, data) == expected


def test_a_pickle_that_names_anything_is_refused_and_not_run(data):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(data / "made"),)

    with pytest.raises(ValueError, match="only plain data"):
        made("coco_train", {"a.pkl": pickle.dumps([MakesAFolder()])}, data)
    assert not (data / "made").exists()


def test_flickr30k_is_ordered_by_name_and_lacks_the_evaluated_images(data):
    evaluated = ["1", "2", "2947274789", first_id("flickr8k", "reserved")]
    parts = {"train": ["9", *evaluated], "val": ["10"], "test_2016": [first_id("esnlive", "test")]}
    files = {}
    for part, images in parts.items():
        files[f"x/{part}_images.txt"] = "".join(f"{image}.jpg\n" for image in images)
        for number in range(1, 6):
            texts = "".join(f"caption {number} of {image}\n" for image in images)
            files[f"y/{part}.{number}.en.gz"] = gzip.compress(texts.encode())
    rows = (f"{image}\tcaption {number} of {image}" for image in (10, 9) for number in range(1, 6))
    assert made("flickr30k", files, data) == table(*rows)


def test_vinvl_keeps_the_scored_images_texts_unchanged(data):
    ids = [first_id("coco", role) for role in ("memory", "validation")]
    lines = "".join(f'{image}\t[{{"caption": " café", "conf": 1}}]\n' for image in ids)
    expected = f'[{{"image_id": {ids[1]}, "caption": " caf\\u00e9"}}]'
    assert made("vinvl", {"a": lines}, data) == expected


def test_vl_checklist_keeps_each_real_choice_on_a_scored_image_once(data):
    scored, other = (int(first_id("coco", role)) for role in ("test", "memory"))
    genome = [{"image_id": n, "coco_id": id_} for n, id_ in enumerate([scored, other, None])]
    choice, none = {"POS": [A], "NEG": [B]}, {"POS": [A], "NEG": [A]}
    files = {
        "image_data.json": genome,
        "top/data/Relation/a.json": [[f"VG/{n}.jpg", choice] for n in range(3)],
        "top/data/Relation/b.json": [["VG/0.jpg", choice], ["VG/0.jpg", none]],
    }
    item = {"subset": "Relation/a", "vg_image": "VG/0.jpg", "coco_id": scored, **choice}
    assert made("vl_checklist", files, data) == json.dumps([item])


def test_every_recipe_is_used_and_every_list_of_the_sample_can_be_had(sample, tmp_path):
    found = pieces(sample.chosen(()), tmp_path)
    assert {piece.download.recipe for piece in found} == {None, *RECIPES}
    assert all(piece.download.checksum for piece in found if piece.download.recipe)
    assert all(sample.dataset(name).downloads for name in sample.streamed)


def test_each_recipes_checksum_is_that_of_the_file_behind_the_snapshot(sample, real_data):
    for piece in (p for p in pieces(sample.chosen(()), real_data) if p.download.recipe):
        content = piece.target.read_bytes()
        content = gzip.decompress(content) if piece.target.suffix == ".gz" else content
        assert f"sha256:{hashlib.sha256(content).hexdigest()}" == piece.download.checksum
