"""Large memories: the stream, its neighbourhoods, and how the book uses them."""

import gzip
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import yaml

from mapapsp_core import benchmark, compare, scores
from mapapsp_core.chapters.data import large_memories
from mapapsp_core.chapters.encoders import on_shared_images
from mapapsp_core.data.overlap import OverlapError
from mapapsp_core.method.memory import Memory
from mapapsp_core.store.snapshot import table_files, write_snapshot
from mapapsp_core.store.tables import read_table
from mapapsp_core.study.results import select
from mapapsp_core.study.sizes import at_size, stored_sizes
from tests import miniature
from tests.support import ROOT

TEXTS = [f"large caption {n}" for n in range(700)]
KILLED = """
import os, signal, sys
from tests import miniature

class Dying(miniature.HashEncoder):
    def embed_texts(self, texts):
        if len(self.seen) >= 400:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().embed_texts(texts)

miniature.stream(sys.argv[1], Dying())
"""


def list_captions(mini, rows):
    content = "image_id\tcaption\n" + "".join(f"{id_}\t{text}\n" for id_, text in rows)
    (mini.parent / "data/cc3m/large.tsv.gz").write_bytes(gzip.compress(content.encode()))


@pytest.fixture
def large(mini, mini_store):
    """The miniature profile, with a large generic memory that is not yet streamed."""
    list_captions(mini, [("", text) for text in [*TEXTS, TEXTS[0]]])
    options = {"file": "large.tsv.gz", "images_of": "coco"}
    about = {"title": "Large", "task": "memory", "reader": "caption_table", "folder": "cc3m"}
    miniature.write(mini.parent / "large.yaml", about | {"options": options})
    fields = yaml.safe_load(mini.read_text())
    fields["datasets"].append("large.yaml")
    return str(miniature.write(mini, fields | {"large_memories": {"cc3m": ["large"]}}))


def whole_memory():
    return Memory(miniature.HashEncoder().embed_texts(TEXTS), encoder="hash")


def assert_equals_brute_force(profile):
    items = (pets := benchmark("pets", profile=profile)).items
    memory = items.memory("large_out_of_domain")
    found = memory.neighbours(items.images, 20, encoder="hash")
    vectors = miniature.HashEncoder().embed_texts(TEXTS)
    products = items.images @ vectors.T
    nearest = np.argsort(-products, axis=1)[:, :20]
    assert found.similarities == pytest.approx(np.sort(products)[:, :-21:-1], abs=1e-3)
    assert memory.texts_at(found.rows[:, 0]) == pytest.approx(vectors[nearest[:, 0]], abs=1e-3)
    assert set(pets.memory("large_out_of_domain").entries["source"].iloc[found.rows.ravel()]) == {
        "large"
    }


def test_a_neighbourhood_is_what_a_brute_force_search_finds(large):
    miniature.stream(large, miniature.HashEncoder())
    assert_equals_brute_force(large)
    items = benchmark("crepe", profile=large).items
    ours, exact = scores.MaPapsp()(items), scores.MaPapsp(whole_memory())(items)
    assert ours == pytest.approx(exact, abs=0.2)  # logits of a hundred times a float16 cosine


def test_k_dtype_and_rounding_never_change_which_memory_answers(large):
    def asking(name, k, change):
        return lambda items: (
            items.memory(name).neighbours(change(items.images), k, encoder="hash").rows[:, 0]
        )

    changes = [np.float32, np.float64, np.float16, lambda images: images.round(3)]
    ways = {
        (name, k, n): asking(name, k, change)
        for name in ("out_of_domain", "large_out_of_domain", "large_mixed")
        for k in (1, 20, 21)
        for n, change in enumerate(changes)
    }

    def run():
        result = compare(
            {str(key): way for key, way in ways.items()},
            datasets="pets",
            profile=large,
            resamples=100,
        )
        areas = result.frame.query("metric == 'aurc'")
        return result, dict(zip(ways, areas["entries"].fillna(0), strict=True))

    assert set(run()[1].values()) == {41, 0}  # until it is searched, the large one answers nothing
    miniature.stream(large, miniature.HashEncoder())
    result, entries = run()
    sizes = {"out_of_domain": 41, "large_out_of_domain": 700, "large_mixed": 700 + 24}
    for name, k, n in ways:
        assert entries[name, k, n] == (0 if k == 21 and name != "out_of_domain" else sizes[name])
    assert result.items.filter(like="large_out").nunique(axis=1).max() == 1
    assert "take the complete memory: the same name without large_" in repr(result)


def test_a_large_memory_refuses_a_query_that_is_none_of_its_images(large):
    miniature.stream(large, miniature.HashEncoder())
    with pytest.raises(ValueError, match="take the complete memory"):
        scores.MaPapsp(variant="t2tr")(benchmark("pets", profile=large).items)


def test_the_last_recorded_size_is_the_whole_memory(large):
    miniature.stream(large, miniature.HashEncoder())
    pets = benchmark("pets", profile=large)
    assert stored_sizes(pets.work, "pets", "out_of_domain")[1] == [256, 512, 700]
    first, last = (at_size("out_of_domain", size, pets)[0] for size in (256, 700))
    assert last == pytest.approx(scores.MaPapsp()(pets.items), abs=0.05)
    assert np.abs(first - last).max() > 1


def test_a_limit_keeps_the_start_of_the_same_order(large, mini):
    miniature.stream(large, miniature.HashEncoder())
    at_512 = at_size("out_of_domain", 512, benchmark("pets", profile=large))[0]
    miniature.write(mini, yaml.safe_load(mini.read_text()) | {"largest_memory": 512})
    miniature.stream(large, encoder := miniature.HashEncoder())
    assert len(encoder.seen) == 512
    pets = benchmark("pets", profile=large)
    assert stored_sizes(pets.work, "pets", "out_of_domain")[1] == [256, 512]
    assert scores.MaPapsp()(pets.items) == pytest.approx(at_512, abs=0.05)


def test_a_killed_stream_goes_on_and_embeds_nothing_twice(large):
    killed = subprocess.run([sys.executable, "-c", KILLED, large], cwd=ROOT, capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    miniature.stream(large, encoder := miniature.HashEncoder())
    assert len(encoder.seen) == 300
    assert_equals_brute_force(large)


def test_an_unfinished_memory_is_listed_and_not_used(large):
    def listed():
        work = benchmark("pets", profile=large).work
        return *large_memories(work).iloc[0, 2:], stored_sizes(work, "pets", "out_of_domain")[1]

    assert listed() == (0, "Not run", [])
    subprocess.run([sys.executable, "-c", KILLED, large], cwd=ROOT, capture_output=True)
    assert listed() == (384, "Unfinished, so not used", [])
    miniature.stream(large, miniature.HashEncoder())
    assert listed() == (700, "In use", [256, 512, 700])


def test_the_saved_neighbours_are_enough_to_go_on_from(large, mini_store, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, large], cwd=ROOT, capture_output=True)
    saved = read_table(mini_store.root / "hash/cc3m/neighbours.parquet")
    assert saved.provenance["entries"] == 384
    shutil.rmtree(mini_store.root / "cache")
    miniature.stream(large, encoder := miniature.HashEncoder())
    assert len(encoder.seen) == len(set(encoder.seen)) < 700
    assert_equals_brute_force(large)


def test_a_snapshot_keeps_the_similarities_and_codes_the_vectors_coarsely(large, mini_store):
    miniature.stream(large, miniature.HashEncoder())
    out, profile = (
        mini_store.root.parent / "snapshot",
        benchmark("pets", profile=large).work.profile,
    )
    write_snapshot(mini_store.root, out, profile)
    exact, small = (
        {
            name: read_table(root / f"hash/cc3m/{name}.parquet")
            for name in ("neighbours", "retrieved")
        }
        for root in (mini_store.root, out)
    )
    assert small["neighbours"].rows.equals(exact["neighbours"].rows)
    cosines = (small["retrieved"].vectors["vector"] * exact["retrieved"].vectors["vector"]).sum(1)
    # Rounding to one standard deviation adds a twelfth to the variance.
    assert cosines.mean() == pytest.approx((1 + 1 / 12) ** -0.5, abs=0.01)


def test_a_caption_of_an_evaluated_image_is_refused(large, mini):
    list_captions(mini, [("77", "another image"), ("3", "a test image")])
    with pytest.raises(OverlapError, match="coco/3"):
        miniature.stream(large, miniature.HashEncoder())


@pytest.fixture
def two_encoders(large, mini, hashed, mapapsp):
    """The same profile and a partial encoder, with all of their features."""
    big = {"title": "Big", "library": "transformers", "model": "b", "paper_name": "siglip_so400m"}
    miniature.write(mini.parent / "big.yaml", big)
    fields = yaml.safe_load(mini.read_text())
    fields |= {
        "encoders": ["hash.yaml", "big.yaml"],
        "partial_encoders": {"big": {"images": 5, "shots": 2}},
    }
    miniature.write(mini, fields)
    places = "--data", mini.parent / "data", "--store", mini.parent / "store"
    done = mapapsp("features", "--profile", mini, *places)
    assert done.exit_code == 0, done.output
    return large


def with_both(compared, profile):
    both = {"encoder": ["hash", "big"], "change": on_shared_images(["hash", "big"])}
    result = compare(compared, datasets="pets", profile=profile, resamples=100, **both)
    return select(result.frame, metric="aurc")


def test_two_encoders_are_compared_on_the_images_that_they_share(two_encoders):
    areas = with_both({"PAPSP": scores.Papsp()}, two_encoders)
    assert areas[["sp_vlm", "n"]].to_numpy().tolist() == [["hash", 5], ["big", 5]]
    assert len(benchmark("pets", profile=two_encoders).rows) > 5


def test_compared_encoders_get_the_same_labelled_images(two_encoders):
    compared = {"PAPSP": scores.Papsp(), "Proxy": scores.Proxy("in_domain", k=3)}
    areas = select(with_both(compared, two_encoders), kind="proxy")
    assert areas["entries"].tolist() == [6, 6]
    assert "only 2 labelled images of each class" in areas["note"].iloc[1]
    # The two miniature encoders give the same vectors.
    few, whole = (benchmark("pets", profile=two_encoders, encoder=name) for name in ("big", "hash"))
    cut = on_shared_images(["hash", "big"])(whole)
    assert whole.memory("in_domain").size == 24
    assert cut.run(compared["Proxy"])[0] == pytest.approx(few.run(compared["Proxy"])[0])


def test_a_partial_encoder_gets_a_few_images_and_the_captions_retrieved_for_them(two_encoders):
    few, whole = (benchmark("pets", profile=two_encoders, encoder=name) for name in ("big", "hash"))
    assert (len(few.rows), few.memory("in_domain").size) == (5, 6)
    assert few.memory("out_of_domain").size <= 5 * 20
    # The two miniature encoders give the same vectors, so they must find the same neighbours.
    whole = whole.subset(whole.rows["image_id"].isin(few.rows["image_id"]))
    (ours, about), (theirs, _) = (one.run(scores.Proxy(k=20)) for one in (few, whole))
    assert ours == pytest.approx(theirs, abs=1e-3)
    assert about["note"] == ("the memory holds only the captions that Hash retrieved",)


def test_a_partial_encoder_finds_the_same_neighbours_in_a_snapshot(two_encoders, mini, tmp_path):
    exact = benchmark("pets", profile=two_encoders, encoder="big")
    write_snapshot(mini.parent / "store", tmp_path / "small", exact.work.profile)
    small = benchmark("pets", profile=two_encoders, encoder="big", store=tmp_path / "small")

    def nearest_five(one):
        memory = one.memory("large_out_of_domain")
        found = memory.memory.neighbours(one.items.images, 5, encoder="big")
        return memory.entries["image_id"].to_numpy()[found.rows], found.similarities

    captions = exact.memory("out_of_domain")
    every = exact.items.images @ captions.memory.texts_at(np.arange(captions.size)).T
    ids, similarities = nearest_five(small)
    assert (ids == captions.entries["image_id"].to_numpy()[np.argsort(-every)[:, :5]]).all()
    assert similarities == pytest.approx(-np.sort(-every)[:, :5], abs=1e-5)


def test_a_partial_encoder_fills_the_same_tables_one_data_set_at_a_time(
    two_encoders, mini, mapapsp
):
    store = mini.parent / "store"
    whole = {
        name: read_table(store / name).rows for name in table_files(store) if "big" in name.parts
    }
    shutil.rmtree(store / "big")
    places = "--data", mini.parent / "data", "--store", store, "--encoder", "big"
    for name in sorted({name.parts[1] for name in whole}, key=lambda name: name == "cc3m"):
        done = mapapsp("features", "--profile", mini, *places, "--only", name)
        assert done.exit_code == 0, done.output
    assert {"cc3m/neighbours.parquet", "pets/images.parquet"} <= {
        "/".join(n.parts[1:]) for n in whole
    }
    assert all(read_table(store / name).rows.equals(rows) for name, rows in whole.items())


@pytest.mark.parametrize(("only", "status"), [((), 0), (("--only", "large"), 1)])
def test_an_absent_list_is_an_error_if_it_was_asked_for(large, mini, mapapsp, hashed, only, status):
    (mini.parent / "data/cc3m/large.tsv.gz").unlink()
    places = "--data", mini.parent / "data", "--store", mini.parent / "store"
    done = mapapsp("features", "--profile", large, *places, *only)
    assert (done.exit_code, "large.tsv.gz" in done.output) == (status, True)


@pytest.mark.parametrize("earlier", [(), ("--int8-text", "--float32")])
def test_float32_reuses_no_coarser_vector_and_the_default_reuses_any(
    large, mini, mapapsp, hashed, earlier
):
    root = mini.parent

    def embedded(*flags):
        hashed.seen.clear()
        given = "--profile", large, "--data", root / "data", "--store", root / "new"
        assert mapapsp("features", *given, *flags).exit_code == 0
        return set(hashed.seen)

    texts = miniature.HashEncoder()
    texts.embed_texts(TEXTS)
    first, again = embedded(*earlier), embedded("--float32")
    assert first >= again > set(texts.seen)
    assert (again == first) == (not earlier)  # int8 leaves the images in float32
    assert embedded("--float32") == embedded() == set()
