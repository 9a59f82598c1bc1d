import json
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mapapsp_core import Memory, Scorer, build_memory
from mapapsp_core.abstain import building
from mapapsp_core.data import images
from tests.miniature import write, write_image
from tests.support import need

CAPTIONS = ["a dog, running", "a café"]
FILES = {
    "lines.txt": "a dog, running\r\n\r\na café".encode(),
    "wide.txt": "\n".join(CAPTIONS).encode("utf-16"),
    "table.txt": pd.DataFrame({"id": [1, 2], "Caption": CAPTIONS}).to_csv().encode("utf-8-sig"),
    "one_column.csv": "caption\na dog, running\na café".encode(),
    "table.parquet": pd.DataFrame({"text": CAPTIONS}).to_parquet(),
    "list_in_a_cell.csv": pd.DataFrame({"captions": [CAPTIONS]}).to_csv().encode(),
    "list.json": json.dumps(CAPTIONS).encode(),
    "id_to_captions.json": json.dumps({"a": CAPTIONS}).encode(),
    "karpathy.json": json.dumps(
        {"images": [{"filename": "a.png", "sentences": [{"raw": c} for c in CAPTIONS]}]}
    ).encode(),
}


def captions(path):
    memory = Memory.open(path)
    return memory.folder.captions(np.arange(len(memory)))


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_memory(photos, hashed, mapapsp, name):
    (photos / name).write_bytes(FILES[name])
    done = mapapsp("memory", "build", name, "--images", "photos", "--out", "new")
    assert "Added 2 entries" in done.output
    assert captions("new") == CAPTIONS
    stored = Memory.open("new").texts_at(np.arange(2))
    assert stored == pytest.approx(hashed.embed_texts(CAPTIONS), abs=1e-3)


def test_bad_rows_and_cut_captions_are_counted(photos, mapapsp, caplog):
    rows = ["photos/a.png,a dog", "gone.png,a cat", "photos/a.png,", f",{'long ' * 13}"]
    write(photos / "in.csv", "\n".join(["image,caption", *rows]))
    said = mapapsp("memory", "build", "in.csv", "--out", "new").output
    assert "2 rows left out; 1 captions truncated" in said
    assert "2 captions and 1 images" in mapapsp("memory", "check", "new").output
    assert all(text in caplog.text for text in ("line 3: no image", "line 4: the caption"))


def test_labelled_images_sway_the_class_score(photos):
    datasets = need("datasets")
    rows = datasets.Dataset.from_dict(
        {"image": ["photos/a.png", "photos/Café.png"], "label": [0, 1]}
    )
    memory = build_memory(
        rows.cast_column("label", datasets.ClassLabel(names=["Cat", "Dog"])), "new"
    )
    assert captions("new") == ["a photo of a cat.", "a photo of a dog."]
    found = Scorer(memory, classes=["cat", "dog"]).explain(
        [{"image": "photos/a.png", "prediction": "dog"}]
    )
    assert found["prediction"]["memory_term"] < 0 == found["negatives"][0]["memory_term"]
    with pytest.raises(ValueError, match="none under a sentence such as 'cat'"):
        Scorer(memory, classes=["cat", "dog"], prompt="{}").score(
            [{"image": "photos/a.png", "prediction": "dog"}]
        )


def test_an_interrupted_stream_resumes_with_nothing_repeated(photos, hashed, monkeypatch):
    monkeypatch.setattr(building, "SHARD_ROWS", 100)
    texts, embed = [f"text {n}" for n in range(250)], hashed.embed_texts
    hashed.seen.clear()

    def failing(batch):
        if len(hashed.seen) > 150:
            raise KeyboardInterrupt
        return embed(batch)

    monkeypatch.setattr(hashed, "embed_texts", failing)
    with pytest.raises(KeyboardInterrupt):
        build_memory(iter(texts), "new", device="cpu")
    for use in (partial(Memory.open, "new"), partial(build_memory, ["b"], "new", append=True)):
        with pytest.raises(ValueError, match="new is unfinished"):
            use()
    monkeypatch.setattr(hashed, "embed_texts", embed)
    build_memory(iter(texts), "new", device="cpu")
    assert (captions("new"), len(hashed.seen)) == (texts, 250)


def test_nothing_is_overwritten(photos):
    before = captions("memory")
    with pytest.raises(ValueError, match="holds another memory"):
        build_memory(CAPTIONS, "memory")
    with pytest.raises(ValueError, match="not a memory"):
        build_memory(CAPTIONS, "photos")
    with pytest.raises(ValueError, match="another encoder"):
        build_memory(CAPTIONS, "memory", append=True, encoder="openclip_b16")
    for _ in range(2):
        build_memory(CAPTIONS, "memory", append=True)
    assert captions("memory") == before + CAPTIONS


@pytest.fixture
def build(photos, mapapsp):
    def run(name, content, *options):
        (photos / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = mapapsp("memory", "build", name, "--out", "new", *options)
        return done.output if done.exit_code else captions("new")

    return run


def test_a_caption_is_never_taken_for_the_header(build):
    lines = ["a dog runs", "a label with text on a bottle", "a man; a bike", "one, two,three"]
    assert build("in.csv", "\n".join(["caption", *lines])) == lines


def test_a_file_with_no_header_takes_the_option_that_its_refusal_names(build):
    lines = ["a tabby cat", "blue banner with text for a sale"]
    table = "".join(f"{line}\thttps://example.org/1.jpg\n" for line in lines)
    assert "--columns caption,other" in build("in.tsv", table)
    assert build("in.tsv", table, "--columns", "caption,other") == lines


def test_flickr8ks_token_file(build):
    tokens = "photos/a.png#0\ta cat\nphotos/a.png#1\ta cup\n"
    assert "every line has a tab: name its columns" in build("in.txt", tokens)
    assert build("in.txt", tokens, "--columns", "image,caption") == ["a cat", "a cup"]


def test_two_stray_quotes_merge_no_rows_unsaid(build):
    lines = ['"the best cat', "a cup", 'a rocket, height 12"', "a saucer"]
    table = "\n".join(["id\tcaption", *(f"{n}\t{line}" for n, line in enumerate(lines))])
    assert build("in.tsv", table) == lines
    assert "lines 2 to 4 look like rows" in build("in.csv", table.replace("\t", ","), "--append")
    prose = 'id,caption\n1,"A cat.\nHowever, it sleeps."'
    assert build("in.csv", prose, "--append")[-1] == "A cat. However, it sleeps."


def test_an_encoding_that_is_not_unicode_must_be_given(build):
    content = ("caption\n" + "a dog\n" * 5000 + "собака").encode("cp1251")
    assert all(part in build("in.csv", content) for part in ("line 5002 is not", "--encoding"))
    assert build("in.csv", content, "--encoding", "cp1251")[-1] == "собака"


def test_a_file_that_grew_adds_only_its_new_rows(build):
    build("in.txt", "a\nb\nb")
    assert build("in.txt", "c\na\nb\nb\nb", "--append") == ["a", "b", "b", "c", "b"]


def test_a_new_image_under_an_old_name_is_a_new_row(photos, build):
    for source in ("photos/a.png", "photos/Café.png"):
        (photos / "1.png").write_bytes((photos / source).read_bytes())
        found = build("in.csv", "image,label\n1.png,cat", "--append")
    assert found == ["a photo of a cat."] * 2


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/cat/1.png", "val/cat/2.png"], "splits, and not classes"),
        (["train/1.png", "bus/2.png"], "Found 2 classes: bus, train"),
        (["things/1.png", "things/1.txt"], "1.txt lies beside 1.png"),
        (["n02123045/1.png", "n04008634/2.png"], "codes, such as n02123045"),
    ],
)
def test_folders_that_are_no_classes_are_refused(photos, mapapsp, names, message):
    for path in (photos / "set" / name for name in names):
        write_image(path) if path.suffix == ".png" else write(path, "a caption")
    assert message in mapapsp("memory", "build", "set", "--out", "new").output


def test_class_numbers_get_their_names_or_are_refused(build):
    about = {"info": {"features": {"label": {"names": ["cat", "cup"], "_type": "ClassLabel"}}}}
    for metadata in ({}, {"huggingface": json.dumps(about)}):
        pq.write_table(
            pa.table({"label": [1, 0]}, metadata=metadata), sink := pa.BufferOutputStream()
        )
        found = build("in.parquet", sink.getvalue().to_pybytes())
        assert found == ["a photo of a cup.", "a photo of a cat."] if metadata else "bare" in found


def test_a_folder_of_class_folders(photos, mapapsp):
    for name in ("big_dog/1.png", "cat/more/2.PNG", "cat/._2.png", ".cache/3.png"):
        write_image(photos / "train" / name)
    for name in ("__MACOSX/cat/4.png", "cat/.ipynb_checkpoints/2-checkpoint.png"):
        write_image(photos / "train" / name)
    write(photos / "train/cat/notes.txt", "mine")
    said = mapapsp("memory", "build", "train", "--out", "new").output
    assert all(part in said for part in ("2 classes: big_dog, cat", "2 captions and 2 images"))
    assert captions("new") == ["a photo of a big dog.", "a photo of a cat."]


@pytest.mark.parametrize(
    "names",
    [[".work/notes"], [".lock"], [".lock", "00000.parquet"], ["memory.json"]],
)
def test_a_folder_that_is_not_ours_is_left_as_it_is(photos, names):
    mine = {write(photos / "mine" / name, "mine") for name in names}
    with pytest.raises(ValueError, match=r"not a memory|memory\.json is damaged"):
        build_memory(CAPTIONS, "mine")
    assert {path for path in (photos / "mine").rglob("*") if path.is_file()} == mine
    assert {path.read_text() for path in mine} == {"mine"}


def test_shards_that_lost_their_manifest_are_not_overwritten(photos):
    (photos / "memory/memory.json").unlink()
    with pytest.raises(ValueError, match="not a memory"):
        build_memory(CAPTIONS, "memory")


def test_an_image_with_many_captions_is_fingerprinted_once(photos, monkeypatch):
    opened, digest = [], images.pixel_digest
    monkeypatch.setattr(images, "pixel_digest", lambda path: opened.append(path) or digest(path))
    rows = [{"image": "photos/a.png", "caption": f"caption {number}"} for number in range(5)]
    assert (build_memory(rows, "new").image_count, len(opened)) == (5, 1)


def test_a_first_build_that_is_stopped_before_any_shard_is_unfinished(photos, hashed):
    hashed.embed_texts = lambda _: 1 / 0
    with pytest.raises(ZeroDivisionError):
        build_memory(CAPTIONS, "new")
    del hashed.embed_texts
    with pytest.raises(ValueError, match="new is unfinished: run the same"):
        Scorer("new")
    assert len(build_memory(CAPTIONS, "new")) == 2
