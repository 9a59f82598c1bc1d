"""Input that would give a wrong score, and files that `score` must not lose."""

import base64
import errno
import io
import os

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from PIL import Image

from mapapsp_core import Guarantee, Scorer, aurc
from tests.miniature import write, write_image
from tests.support import need

ROW = {"image": "photos/a.png", "prediction": "a dog"}
COMMAND = "score", "in.json", "--memory", "memory", "--out"


def first(**cells):
    return Scorer("memory").score([ROW | cells]).iloc[0]


@pytest.mark.parametrize(
    "said",
    [
        "[{'generated_text': 'a dog'}]",
        "{'<CAPTION>': 'a dog'}",
        "USER: \nDescribe it. ASSISTANT: a dog",
        "user\nDescribe it.\nassistant\na dog",
        "<think>\nA dog?\n</think>\n\na dog",
    ],
)
def test_a_models_raw_output_is_no_caption(photos, said):
    assert "raw output" in first(prediction=said)["problem"]
    assert first(prediction="a shop assistant reads a sign: [open]")["problem"] == ""


def test_a_cut_text_is_never_accepted(photos):
    rows = [ROW | {"prediction": "a dog" + " runs and jumps" * 3 + " far away"}]
    row = Scorer("memory", method="fused").score(rows).iloc[0]
    assert (row["truncated"], Guarantee(-9, 0.1, 0.1, 1).accepts(row["score"])) == (True, False)


def test_an_image_may_be_an_array_a_stream_or_a_list_of_one(photos):
    path = photos / ROW["image"]
    forms = np.asarray(Image.open(path)), io.BytesIO(path.read_bytes()), [path], str([ROW["image"]])
    assert [first(image=form)["score"] for form in forms] == [first()["score"]] * 4
    assert "must hold uint8" in first(image=np.zeros((3, 8, 8)))["problem"]
    assert "base64" in first(image=base64.b64encode(path.read_bytes()).decode())["problem"]
    assert "convert it to JPEG" in first(image=write(photos / "a.avif", "no"))["problem"]


def test_what_datasets_saves_is_read_and_a_split_must_be_chosen(photos):
    datasets = need("datasets")
    rows = datasets.Dataset.from_list([ROW | {"image": str(photos / ROW["image"])}] * 2)
    both = datasets.DatasetDict(train=rows, test=rows)
    both.save_to_disk("both")
    for n in range(2):
        rows.select([n]).to_parquet(photos / f"shards/test-{n}.parquet")
    for source in ("both/test", "shards"):
        assert Scorer("memory").score(source)["score"].tolist() == [first()["score"]] * 2
    for source in (both, "both"):
        with pytest.raises(ValueError, match="has the splits train, test"):
            Scorer("memory").score(source)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("index.json", {"0": ["n02123045", "cat"]}, r"reads \['n02123045', 'cat'\].*each line"),
        ("data.yaml", "path: .\nnames:\n  0: cat", r"begins 'path: \. names.*each line"),
        ("codes.txt", "n02123045\nn04008634", "codes, such as n02123045"),
        ("letters.txt", "A\na", "differ only in case"),
    ],
)
def test_classes_that_are_no_names_are_refused(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        Scorer(classes=write(tmp_path / name, content))


def test_one_encoding_serves_every_file(photos, mapapsp):
    files = {"in.csv": "image,prediction\nphotos/Café.png,thé", "classes": "thé\ncafé"}
    for name, text in (files | {"truth.csv": "image,label\nCafé.png,café"}).items():
        (photos / name).write_bytes(text.encode("cp1252"))
    command = (
        "score",
        "in.csv",
        "--classes",
        "classes",
        "--references",
        "truth.csv",
        "--out",
        "o.csv",
    )
    assert "--encoding cp1252" in mapapsp(*command, "--memory", "memory").output
    mapapsp(*command, "--memory", "memory", "--encoding", "cp1252")
    assert pd.read_csv("o.csv").loc[0, ["label", "loss"]].tolist() == ["café", 1]


@pytest.mark.parametrize("is_there", [True, False])
def test_a_memory_without_images_knows_them(photos, mapapsp, is_there):
    write(photos / "own.json", [{"image": ROW["image"], "caption": "a dog"}])
    folder = "." if is_there else "memory"
    mapapsp("memory", "build", "own.json", "--no-images", "--images", folder, "--out", "own")
    found = Scorer("own", method="fused").score([ROW, ROW | {"image": "photos/Café.png"}])
    assert found["in_memory"].tolist() == [True, False]


def test_copies_of_an_image_share_their_digest(photos):
    Image.open(ROW["image"]).save("copy.bmp")
    digests = [
        first(image=n)["image_digest"] for n in (ROW["image"], "copy.bmp", "photos/Café.png")
    ]
    assert digests[0] == digests[1] != digests[2]


def test_with_losses_the_plain_scores_stand_beside_it(photos, mapapsp):
    for n in range(20):
        write_image(photos / f"{n}.png")
    labels = ["cat", "dog"] * 10
    rows = [{"image": f"{n}.png", "prediction": "cat", "label": labels[n]} for n in range(20)]
    write(photos / "in.json", rows)
    said = mapapsp(*COMMAND, "o.csv", "--classes", write(photos / "c.txt", "cat\ndog")).output
    for column, method in {"plain_cosine": "papsp", "plain_softmax": "contrastive"}.items():
        plain = Scorer(method=method, classes=["cat", "dog"]).score(rows)
        assert f"{column:<15}{aurc(plain['score'], plain['loss']):.4f}" in said


@pytest.mark.parametrize("ending", ["csv", "json", "parquet"])
def test_an_output_is_replaced_until_someone_adds_to_it(photos, mapapsp, ending):
    write(photos / "in.json", [ROW])
    out = photos / f"out.{ending}"
    assert [mapapsp(*COMMAND, out).exit_code for _ in range(2)] == [0, 0]
    getattr(getattr(pd, f"read_{ending}")(out).assign(note="mine"), f"to_{ending}")(out)
    edited = out.read_bytes()
    assert "has been edited" in mapapsp(*COMMAND, out).output
    assert out.read_bytes() == edited


def test_a_second_run_a_damaged_cache_and_a_full_disk(photos, mapapsp, monkeypatch):
    write(photos / "in.json", [ROW])
    with FileLock(photos / ".o.csv.mapapsp/lock"):
        assert "another run is writing o.csv" in mapapsp(*COMMAND, "o.csv").output
    Scorer("memory").score([ROW], resume=".o.csv.mapapsp")
    for file in photos.glob(".o.csv.mapapsp/*/*.parquet"):
        file.write_bytes(b"damaged")
    assert "Scored 1 of 1" in mapapsp(*COMMAND, "o.csv").output

    def sync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    assert "No space left" in mapapsp(*COMMAND, "other.csv").output
