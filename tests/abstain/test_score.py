import csv
import json
import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mapapsp_core import Memory, Scorer, build_memory
from mapapsp_core.data.images import open_image
from mapapsp_core.method.consensus import Wording
from mapapsp_core.method.items import Items
from mapapsp_core.store.manifests import load_profile
from tests.method.test_scores import direct_scores, memory_scores
from tests.miniature import write, write_image
from tests.support import need, need_negatives

ROWS = [
    {"image": "photos/a.png", "prediction": "a dog, running"},
    {"image": "photos/Café.png", "prediction": "a café"},
]
PLAIN = pd.DataFrame(ROWS).to_csv(index=False)
SAME_TABLE = {
    "byte-order mark.csv": PLAIN.encode("utf-8-sig"),
    "Windows.csv": PLAIN.replace("/", "\\").replace("\n", "\r\n").encode(),
    "another drive.csv": PLAIN.replace("photos/", "D:\\Me\\Photos\\").encode("utf-16"),
    "decomposed accent.csv": PLAIN.replace("é", "e\u0301").encode(),
    "title and semicolons.csv": f"Mine\n\n{pd.DataFrame(ROWS).to_csv(sep=';').title()}".encode(),
    "other names.csv": PLAIN.replace("image,prediction", "File Name,Caption").encode(),
    "JSON Lines.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "Parquet.parquet": pd.DataFrame(ROWS).to_parquet(),
    "names to captions.json": json.dumps({r["image"]: [r["prediction"]] for r in ROWS}).encode(),
}


def scores(source, method="papsp", **options):
    return Scorer("memory", method=method, device="cpu").score(source, **options)["score"].tolist()


@pytest.fixture
def expected(photos, hashed):
    images = hashed.embed_images([open_image(photos / row["image"]) for row in ROWS])
    return np.vecdot(images, hashed.embed_texts([row["prediction"] for row in ROWS]))


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_gives_the_cosines(photos, expected, form):
    (photos / form).write_bytes(SAME_TABLE[form])
    assert scores(form) == pytest.approx(expected, abs=1e-6)


def test_frames_pillow_images_and_hub_data_sets(expected):
    datasets = need("datasets")
    opened = [row | {"image": Image.open(row["image"])} for row in ROWS]
    paths = datasets.Dataset.from_list(ROWS).cast_column("image", datasets.Image())
    for source in (pd.DataFrame(ROWS), opened, paths):
        assert scores(source) == pytest.approx(expected, abs=1e-6)


def test_coco_results_are_found_by_id(photos):
    write(photos / "results.json", [{"image_id": 42, "caption": "a bus"}])
    named = [{"image": "photos/COCO_val2014_000000000042.png", "prediction": "a bus"}]
    assert scores("results.json", images="photos") == scores(named)


@pytest.mark.parametrize("method", ["papsp", "contrastive", "proxy", "ma_papsp"])
def test_each_task_gives_the_librarys_score(photos, hashed, method):
    image, texts = (
        hashed.embed_images([open_image(photos / "photos/a.png")]),
        ["a cat", "a big dog"],
    )
    predictions = Items(image, hashed.embed_texts(texts), np.array([1]), "siglip_b16")
    known = direct_scores(predictions, 0.1) | memory_scores(
        predictions, Memory.open("memory"), 3, 0.1
    )
    settings = {"method": method, "k": 3, "temperature": 0.1, "device": "cpu"}
    classifier = Scorer("memory", classes=["cat", "big_dog"], prompt="a {name}", **settings)
    matcher = Scorer("memory", task="matching", **settings)
    row = {"image": "photos/a.png", "prediction": "a big dog", "alternative": "a cat"}
    for found in classifier.score([row | {"prediction": "Big Dog"}]), matcher.score([row]):
        assert found["score"][0] == pytest.approx(known[method][0], abs=1e-5)


def test_bad_rows_are_named_and_the_others_kept(photos, expected, mapapsp):
    (photos / "photos/broken.png").write_text("no image")
    lines = [
        "photos/gone.png,a cat",
        "photos/broken.png,a cat",
        "photos/a.png,",
        "photos/a.png,x,y",
    ]
    write(
        photos / "in.csv", PLAIN + "\n".join([*lines, f"photos/a.png,{'a text that is long ' * 3}"])
    )
    done = mapapsp("score", "in.csv", "--method", "papsp", "--out", "out.csv")
    assert done.exit_code == 0
    for text in (
        "line 4: no image",
        "line 5: unreadable",
        "line 6: the pred",
        "line 7: the row has 3",
    ):
        assert text in done.output
    assert "Scored 2 of 7 rows; 1 had a text too long" in done.output
    table = pd.read_csv("out.csv")
    assert table["score"][:2].tolist() == pytest.approx(expected, abs=1e-6)
    assert table["prediction"][5] == "x,y"


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_other_columns_pass_through_and_an_output_can_be_scored_again(photos, mapapsp, ending):
    row = {"image": "photos/a.png", "prediction": "=SUM(1)", "id": "007", "Score": "-0,5"}
    write(photos / "in.json", [row])
    assert (
        mapapsp("score", "in.json", "--memory", "memory", "--out", f"out.{ending}").exit_code == 0
    )
    again = Scorer("memory", device="cpu").score(f"out.{ending}").iloc[0]
    assert again[["prediction", "id", "input_Score"]].tolist() == ["=SUM(1)", "007", "-0,5"]
    assert float(again["input_score"]) == again["score"]
    if ending == "csv":
        assert list(csv.reader((photos / "out.csv").read_text().splitlines()))[1][1] == "'=SUM(1)"


def test_a_threshold_serves_only_its_own_scorer(photos, mapapsp):
    rows = [{"image": "photos/a.png", "prediction": f"thing {n}"} for n in range(200)]
    scored = Scorer("memory", method="fused").score(write(photos / "in.json", rows))
    scored.assign(loss=scored["score"] < 0, image_digest=range(200)).to_csv("scored.csv")
    found = json.loads(
        mapapsp("calibrate", "scored.csv", "--risk", 0.2, "--json", "--out", "t").output
    )
    apply = "score", "in.json", "--threshold", "t", "--out", "out.csv", "--memory", "memory"
    assert mapapsp(*apply).exit_code == 0
    assert 0.4 < pd.read_csv("out.csv")["accept"].mean() == found["coverage"] < 0.7
    assert "made for another scorer" in mapapsp(*apply, "--method", "proxy").output
    build_memory(["one more"], "memory", append=True, device="cpu")
    assert "made for another scorer" in mapapsp(*apply).output


def test_an_explanation_adds_up_to_the_score(photos, mapapsp):
    need_negatives()
    fused = Scorer("memory", method="fused", device="cpu").explain(ROWS, 2)
    assert fused["score"] == pytest.approx(scores(ROWS, "fused")[1], abs=1e-6)
    assert fused["score"] == pytest.approx(
        fused["prediction"]["cosine"] + fused["prediction"]["memory_term"]
    )
    paper = Scorer("memory", method="ma_papsp", device="cpu").explain(ROWS)
    assert sum(neighbour["weight"] for neighbour in paper["neighbours"]) == pytest.approx(1)
    assert len(paper["negatives"]) == 3
    write(photos / "in.csv", PLAIN)
    said = mapapsp("score", "in.csv", "--memory", "memory", "--method", "ma_papsp", "--explain", 1)
    assert all(one["text"] in said.output for one in paper["neighbours"] + paper["negatives"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "best"], "not a known method"),
        (["--task", "classification"], "needs its classes"),
        (["--task", "matching"], "no column is named 'alternative'"),
        (["--memory", "photos"], "is not a memory"),
        (["--memory", "memory", "--encoder", "openclip_b16"], "another encoder"),
        (["--method", "fused", "--encoder", "openclip_b16"], "mapapsp memory build"),
        (["--images", "memory"], "no row can be scored; line 2: no image"),
        (["--threshold", "in.csv"], "is not a threshold"),
        (["--explain", "3"], "there is no row 3"),
        (["--out", "in.csv"], "would overwrite"),
        (["--out", "memory/memory.json"], "which this command did not write"),
        (["--out", "in.csv/out.csv"], "cannot be written"),
        (["--memory", "memory", "--method", "proxy", "--k", "21"], "above the memory's size of 20"),
        (["--encoding", "klingon"], "unknown encoding"),
        (["--out", "out.xlsx"], "must end in one of"),
    ],
)
def test_bad_options_name_their_cause_before_any_work(photos, hashed, mapapsp, options, message):
    hashed.seen.clear()
    write(photos / "in.csv", PLAIN)
    out = [] if "--explain" in options else ["--out", "out.csv"]
    done = mapapsp("score", "in.csv", *out, *options)
    assert (done.exit_code, (photos / "out.csv").exists(), hashed.seen) == (1, False, [])
    assert message in done.output


def test_a_file_past_the_limit_is_refused_unread(photos):
    with (photos / "huge.csv").open("wb") as file:
        file.truncate(250_000_001)
    with pytest.raises(ValueError, match="limit of 250 MB"):
        scores("huge.csv")


def test_a_frame_keeps_its_index_and_its_lists(photos):
    row = {"image": "photos/a.png", "prediction": "a dog"}
    frame = pd.DataFrame([row | {"alternatives": np.array(["a cat", "a bus"])}], index=[7])
    matcher = Scorer("memory", task="matching", device="cpu")
    expected = matcher.score([row | {"alternative": "a cat", "alternative2": "a bus"}])["score"][0]
    assert matcher.score(frame)["score"][7] == expected
    assert matcher.score([row | {"alternatives": '["a cat", "a bus"]'}])["score"][0] == expected


def test_a_stray_quote_swallows_no_row(photos):
    lines = ["image\tprediction", 'photos/a.png\t"a dog', 'photos/a.png\ta "big" cat']
    found = Scorer("memory", device="cpu").score(write(photos / "in.tsv", "\n".join(lines)))
    assert found["prediction"].tolist() == ['"a dog', 'a "big" cat']
    with pytest.raises(ValueError, match="line 2 opens a quote"):
        scores(write(photos / "in.csv", "\n".join(lines).replace("\t", ",")))


def test_coco_annotations_name_their_files(photos, expected):
    images, said = [{"id": 42, "file_name": "photos/a.png"}], ROWS[0]["prediction"]
    write(
        photos / "in.json", {"images": images, "annotations": [{"image_id": 42, "caption": said}]}
    )
    assert scores("in.json") == pytest.approx(expected[:1], abs=1e-6)


def test_two_foreign_paths_are_not_taken_for_one_file(photos):
    rows = [{"image": f"/far/{folder}/a.png", "prediction": "a dog"} for folder in ("one", "two")]
    assert np.isnan(scores(rows, images="photos")).tolist() == [False, True]


def test_images_are_found_by_a_name_with_no_ending(photos, expected):
    write(photos / "in.json", {"a": ROWS[0]["prediction"], "café": ROWS[1]["prediction"]})
    assert scores("in.json", images="photos") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("numbered.json", {"1": "cat", "2": "cup", "3": "rocket"}),
        ("reversed.json", {"cat": 0, "cup": 1, "rocket": 2}),
        ("list.json", ["cat", "cup", "rocket"]),
        ("repeated.txt", "cat\nrocket\ncup\nrocket\n"),
        ("folders", None),
    ],
)
def test_every_form_of_the_classes_gives_the_same_scorer(photos, name, content):
    for folder in ("cat", "cup", "rocket", ".ipynb_checkpoints"):
        write_image(photos / "folders" / folder / "1.png")
    if content:
        write(photos / name, content)
    expected = Scorer("memory", classes=["cat", "cup", "rocket"]).signature
    assert Scorer("memory", classes=name).signature == expected


def test_a_killed_run_resumes(photos, hashed, mapapsp, monkeypatch):
    monkeypatch.setenv("MAPAPSP_CACHE", os.devnull)  # as for a run too large for the user's cache
    for n in range(40):
        write_image(photos / f"photos/{n}.png")
    rows = [{"image": f"photos/{n}.png", "prediction": f"thing {n}"} for n in range(40)]
    expected, embed = scores(write(photos / "in.json", rows)), hashed.embed_images
    hashed.seen.clear()
    command = "score", "in.json", "--method", "papsp", "--out", "out.csv"

    def failing(images):
        if len(hashed.seen) >= 72:
            raise KeyboardInterrupt
        return embed(images)

    with monkeypatch.context() as patch:
        patch.setattr(hashed, "embed_images", failing)
        assert mapapsp(*command).exit_code == 1
    assert mapapsp(*command).exit_code == 0
    assert len(hashed.seen) == 80  # each image and each text once
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected)
    assert not list(photos.glob(".out*"))


def test_a_row_says_if_its_image_is_in_the_memory(photos, mapapsp):
    build_memory([{"image": "photos/a.png", "caption": "a dog"}], "own")
    assert Scorer("own", method="fused").score(ROWS)["in_memory"].tolist() == [True, False]


def test_a_coco_image_whose_references_are_in_the_snapshot_says_so(photos, mapapsp, hashed):
    hashed._embed = lambda contents: np.full((len(contents), 768), 768**-0.5, "f4")
    write_image(photos / "photos/000000179765.jpg")
    write(photos / "in.json", [{"image_id": n, "caption": "a bike"} for n in (179765, 42)])
    how = "--images", "photos", "--memory", "coco", "--method", "fused"
    done = mapapsp("score", "in.json", *how, "--out", "out.csv")
    assert "1 have an image that is in the memory" in done.output
    assert pd.read_csv("out.csv")["in_memory"].tolist() == [True, False]


def test_a_damaged_shard_is_refused_by_name(photos, mapapsp):
    with (photos / "memory/00000.texts.f16").open("r+b") as file:
        file.write(b"\x7b" * 64)
    done = mapapsp("score", write(photos / "in.csv", PLAIN), "--memory", "memory", "--out", "o.csv")
    assert "00000.texts.f16 is damaged" in done.output


def test_another_encoder_classifies_with_no_memory(photos):
    row = [{"image": "photos/a.png", "prediction": "dog"}]
    found = Scorer(classes=["cat", "dog"], encoder="someone/their-clip").score(row)
    plain = Scorer(classes=["cat", "dog"], method="contrastive").score(row)
    assert found["score"][0] == plain["score"][0]


def test_a_hub_id_names_an_encoder():
    profile = load_profile("sample")
    assert profile.encoder("google/siglip-base-patch16-224") == profile.encoder()
    assert profile.encoder("someone/their-clip").identity == {
        "library": "transformers",
        "model": "someone/their-clip",
    }


def test_open_clips_prefix_names_an_encoder():
    identity = load_profile("sample").encoder("hf-hub:timm/ViT-B-16-SigLIP").identity
    assert identity == {"library": "open_clip", "model": "hf-hub:timm/ViT-B-16-SigLIP"}


def test_consensus_reads_the_words_of_a_memory_folder(photos, hashed):
    rows = [ROWS[0] | {"prediction": text} for text in ("Caption 3", "a dog")]
    memory = Memory.open("memory")
    image = hashed.embed_images([open_image(photos / ROWS[0]["image"])] * 2)
    words = Wording(memory, lambda entries: [f"caption {n}" for n in entries])
    terms = words.term(image, [row["prediction"] for row in rows])
    assert terms[0] > terms[1]
    added = np.subtract(scores(rows, "consensus"), scores(rows))
    assert added == pytest.approx(terms, abs=1e-6)
    explained = Scorer("memory", method="consensus", device="cpu").explain(rows, 2)
    assert explained["prediction"]["memory_term"] == pytest.approx(terms[1], abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "mapapsp memory build"),
        ({"memory": "coco"}, "mapapsp memory build"),
        ({"task": "matching"}, "only for captions"),
    ],
)
def test_consensus_without_words_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        Scorer(method="consensus", **options)
