import shutil
import subprocess
import sys

import pytest

from mapapsp_core.data.images import open_image
from mapapsp_core.data.overlap import OverlapError
from mapapsp_core.store.folder import Entry
from mapapsp_core.store.snapshot import table_files
from tests.miniature import HashEncoder, fill_store, make_project, write, write_image
from tests.support import ROOT, need, need_negatives, need_program

PETS = "data/oxford-iiit-pet/images"


def start_worker(profile, log, mode):
    command = [sys.executable, "-m", "tests.extract.worker", profile, log, mode]
    return subprocess.Popen(command, cwd=ROOT)


def contents(root):
    return {name: (root / name).read_bytes() for name in table_files(root)}


@pytest.fixture
def uninterrupted(tmp_path):
    encoder = HashEncoder()
    store = fill_store(make_project(tmp_path / "reference"), encoder)
    return sorted(encoder.seen), contents(store.root)


def test_a_killed_job_resumes_with_nothing_lost_or_repeated(mini, tmp_path, uninterrupted):
    assert start_worker(mini, tmp_path / "a.log", "die").wait(120) == -9
    before, encoder = (tmp_path / "a.log").read_text().split(), HashEncoder()
    store = fill_store(mini, encoder)
    assert len(before) == 16
    assert (sorted(before + encoder.seen), contents(store.root)) == uninterrupted


def test_two_processes_divide_the_work(mini, tmp_path, uninterrupted):
    logs = [tmp_path / "a.log", tmp_path / "b.log"]
    workers = [start_worker(mini, log, "meet") for log in logs]
    try:
        assert [worker.wait(120) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    first, second = (log.read_text().split() for log in logs)
    assert (sorted(first + second), contents(tmp_path / "store")) == uninterrupted


def test_only_a_changed_image_is_embedded_again(mini, mini_store, tmp_path):
    write_image(tmp_path / "new.jpg")
    shutil.copy(tmp_path / "new.jpg", tmp_path / PETS / "pug_1.jpg")
    fill_store(mini, encoder := HashEncoder())
    assert len(encoder.seen) == 1
    images = mini_store.read(Entry("pets", "images"))
    row = images.rows["image_id"].tolist().index("pets/pug_1")
    expected = encoder.embed_images([open_image(tmp_path / "new.jpg")])[0]
    assert images.vectors["vector"][row] == pytest.approx(expected, abs=1e-3)


def test_a_damaged_table_is_rebuilt_without_the_model(mini, mini_store):
    before = contents(mini_store.root)
    mini_store.path(Entry("cc3m", "captions")).write_bytes(b"damaged")
    fill_store(mini, encoder=None)
    assert contents(mini_store.root) == before


def test_cut_texts_are_counted(mini_store):
    assert mini_store.read(Entry("cc3m", "captions")).provenance["truncated_texts"] == 1


def test_a_test_image_in_the_memory_stops_the_job(mini, tmp_path):
    shutil.copy(tmp_path / "data/coco/val2017/000000000001.jpg", tmp_path / PETS / "pug_9.jpg")
    with pytest.raises(OverlapError, match=r"pets/pug_9 \(the same picture as coco/1\)"):
        fill_store(mini, HashEncoder())


def test_the_command_names_counts_and_leaves_out_unreadable_images(mini, mapapsp, hashed):
    root = mini.parent
    (root / PETS / "pug_1.jpg").write_text("not an image")
    (root / PETS / "pug_2.jpg").unlink()
    done = mapapsp(
        "features", "--profile", mini, "--data", root / "data", "--store", root / "store"
    )
    assert done.exit_code == 0
    assert all(text in done.output for text in ("pug_1.jpg", "pug_2.jpg", "2 unreadable", "left"))
    ids = set(fill_store(mini, None).read(Entry("pets", "images")).rows["image_id"])
    assert len(ids) == 46
    assert "pets/pug_1" not in ids


def test_captioning_tables_line_up(mini, sample, tmp_path):
    need_negatives(), need("pycocoevalcap"), need_program("java")
    texts = {n: f"the {noun} is here now" for n, noun in enumerate(["dog", "bus", "cat", "hat"])}
    images = [{"id": n, "file_name": f"{n:012d}.jpg"} for n in texts]
    captions = [{"id": n, "image_id": n, "caption": text} for n, text in texts.items()]
    coco = tmp_path / "data/coco"
    write(coco / "annotations/captions_val2017.json", {"images": images, "annotations": captions})
    predicted = [{"image_id": 1, "caption": texts[1]}, {"image_id": 0, "caption": "a zebra"}]
    write(coco / "predictions/show_and_tell.json", predicted)
    write(tmp_path / "splits/coco.json", {"test": ["coco/0", "coco/1", "coco/2"]})
    others = {"predictors": {"vinvl", "mat", "conditional_gan", "smolvlm", "blip_large"}}
    write(tmp_path / "coco.yaml", sample.dataset("coco").model_dump(exclude=others))
    profile = {"encoders": ["hash.yaml"], "datasets": ["coco.yaml"], "generic_memory": "coco"}
    store = fill_store(write(mini, profile | {"store": "store", "splits": "splits"}), HashEncoder())

    table = store.read(Entry("coco", "predictions", "show_and_tell"))
    assert table.rows["image_id"].tolist() == ["coco/0", "coco/1"]
    assert table.rows["cider"].tolist() == pytest.approx([0, 10])
    expected = HashEncoder().embed_texts(["a zebra", texts[1]])
    assert table.vectors["vector"] == pytest.approx(expected, abs=1e-3)
    assert store.read(Entry("coco", "captions")).rows["image_id"].tolist() == ["coco/3"]
