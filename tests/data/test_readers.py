from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from mapapsp_core.data.loading import apply_split, load_dataset
from mapapsp_core.data.readers import READERS, captioning, classification, matching
from mapapsp_core.data.records import Caption, Dataset, Picture
from mapapsp_core.store.manifests import load_profile
from tests.miniature import write


def first_predictor(profile, name):
    return dict(list(profile.dataset(name).predictors.items())[:1])


def test_coco(tmp_path, sample):
    images = [{"id": 7, "file_name": "000000000007.jpg"}]
    captions = [{"id": 1, "image_id": 7, "caption": "A  dog.\n"}]
    write(
        tmp_path / "annotations/captions_val2017.json", {"images": images, "annotations": captions}
    )
    write(tmp_path / "predictions/vinvl.json", [{"image_id": 7, "caption": "a cat . "}])
    data = captioning.read_coco(tmp_path, "val2017", "test", first_predictor(sample, "coco"))
    assert data.pictures == [
        Picture("coco/7", tmp_path / "val2017/000000000007.jpg", "test", "coco/7")
    ]
    assert data.captions == [Caption("1", "coco/7", "A dog.")]
    assert data.predictions == {"vinvl": {"coco/7": "a cat ."}}


def test_flickr8k_skips_a_caption_with_no_image_and_reads_a_byte_order_mark(tmp_path, sample):
    for part, name in {"test": "1_a.jpg", "dev": "2_b.jpg", "train": "3_c.jpg"}.items():
        write(tmp_path / f"Flickr8k_text/Flickr_8k.{part}Images.txt", f"{name}\r\n\r\n")
    tokens = "1_a.jpg#0\tA dog .\n3_c.jpg#0\tA cat .\n9_z.jpg.1#0\tLost .\n"
    write(tmp_path / "Flickr8k_text/Flickr8k.token.txt", tokens)
    write(tmp_path / "predictions/blip2.csv", "\ufeffimage,base_caption\n1_a.jpg,a dog\n")
    marks = "1_a.jpg\t3_c.jpg#0\t1\t2\t2\n1_a.jpg\t1_a.jpg#0\t4\t4\t4\n"
    write(tmp_path / "Flickr8k_text/ExpertAnnotations.txt", marks)
    data = captioning.read_flickr8k(tmp_path, first_predictor(sample, "flickr8k"))
    assert [p.role for p in data.pictures] == ["test", "validation", "memory"]
    assert [c.text for c in data.memory_captions()] == ["A cat ."]
    assert data.predictions["blip2"] == {"flickr/1": "a dog"}
    assert [(r.image_id, r.text, r.marks) for r in data.rated] == [
        ("flickr/1", "A cat .", (1, 2, 2))
    ]


def test_conceptual_captions_keeps_quotes_and_drops_repeats(tmp_path):
    write(tmp_path / "cc.tsv", '" a quote\tu\nsky\tv\nsky\tw\n')
    data = READERS["conceptual_captions"](tmp_path, file="cc.tsv")
    assert [c.text for c in data.memory_captions()] == ['" a quote', "sky"]


def test_pets(mini):
    data = load_dataset(load_profile(mini), "pets", mini.parent / "data")
    assert data.class_names == ["Maine Coon", "pug", "shiba inu"]
    assert {p.label for p in data.pictures if "pug" in p.id} == {1}


def test_flowers_count_from_one_in_the_files_and_zero_here(tmp_path):
    savemat(tmp_path / "imagelabels.mat", {"labels": np.array([[2, 1, 2]], "u1")})
    savemat(tmp_path / "setid.mat", {"tstid": [[2]], "valid": [[3]], "trnid": [[1]]})
    write(tmp_path / "cat_to_name.json", {"2": "rose", "1": "iris"})
    data = classification.read_flowers(tmp_path)
    test = data.pictures[0]
    assert (test.role, test.path.name, data.class_names[test.label]) == (
        "test",
        "image_00002.jpg",
        "iris",
    )


def test_clips_of_one_video_share_a_group(tmp_path):
    clips = [[f"Yo_Yo/v_YoYo_{clip}.jpg", 0, "Yo_Yo"] for clip in ("g01_c01", "g01_c02", "g02_c01")]
    write(tmp_path / "split_zhou_UCF101.json", {"test": clips, "val": [], "train": []})
    data = classification.read_ucf101(tmp_path)
    assert [p.group[-3:] for p in data.pictures] == ["g01", "g01", "g02"]
    assert data.class_names == ["Yo Yo"]


def test_sugarcrepe_keys_may_have_gaps(tmp_path):
    item = {"filename": "000000000007.jpg", "caption": "yes", "negative_caption": "no"}
    write(tmp_path / "swap_obj.json", {"107": item, "109": item})
    data = matching.read_sugarcrepe(tmp_path, ["swap_obj"], "images")
    assert [pair.id for pair in data.pairs] == ["swap_obj/107", "swap_obj/109"]
    assert [picture.id for picture in data.pictures] == ["coco/7"]


def test_valse_keeps_validated_items(tmp_path):
    item = {"image_file": "COCO_val2014_000000000007.jpg", "caption": "yes", "foil": "no"}
    write(tmp_path / "v.json", {n: item | {"mturk": {"caption": n}} for n in (1, 2)})
    (pair,) = matching.read_valse(tmp_path, "v.json", "images").pairs
    assert (pair.id, pair.image_id, pair.true, pair.false) == ("2", "coco/7", "yes", "no")


def test_esnlive_pairs_entailment_with_contradiction_on_flickr8k_files(tmp_path):
    header = "pairID,Flickr30kID,hypothesis,gold_label\n"
    rows = "c,5.jpg,no,contradiction\nn,5.jpg,maybe,neutral\ne,5.jpg,yes,entailment\n"
    write(tmp_path / "esnlive_test.csv", header + rows)
    write(tmp_path / "esnlive_dev.csv", header)
    write(tmp_path / "images/5_secret.jpg", "")
    data = matching.read_esnlive(tmp_path, "images", pairs_per_image=2)
    assert [(pair.true, pair.false) for pair in data.pairs] == [("yes", "no")]
    assert data.pictures[0].path.name == "5_secret.jpg"


def test_a_split_keeps_evaluated_and_reserved_captions_out_of_the_memory(tmp_path):
    data = Dataset(
        [Picture(id_, tmp_path, "memory", id_) for id_ in "abcd"],
        [Caption(id_, id_, id_) for id_ in "abcd"],
    )
    cut = apply_split(data, {"test": ["a"], "reserved": ["b"], "memory": ["c"]})
    assert [caption.text for caption in cut.memory_captions()] == ["c", "d"]
    with pytest.raises(ValueError, match="lists a as both test and memory"):
        apply_split(data, {"test": ["a"], "memory": ["a"]})
    with pytest.raises(ValueError, match="not in the data: z"):
        apply_split(data, {"test": ["z"]})


def test_bad_manifests_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match=r"'papr' is not a known profile; choose from: .*sample"):
        load_profile("papr")
    with pytest.raises(ValueError, match=r"p\.yaml is not a valid manifest.*encodrs"):
        load_profile(write(tmp_path / "p.yaml", {"encodrs": []}))


def test_real_data_has_its_published_size(real_data, sample):
    whole = sample.model_copy(update={"splits": None})
    crepe = load_dataset(whole, "sugarcrepe", real_data)
    assert (len(crepe.pairs), len(crepe.pictures)) == (7511, 1560)
    sizes = {
        "pets": (3669, 37),
        "flowers": (6149, 102),
        "ucf101": (3783, 101),
        "flickr8k": (1000, 0),
    }
    for name, expected in sizes.items():
        data = load_dataset(whole, name, real_data)
        assert (Counter(p.role for p in data.pictures)["test"], len(data.class_names)) == expected
