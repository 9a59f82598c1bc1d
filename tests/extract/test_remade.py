"""Today's feature job against the committed vectors that another program made. `-s` prints all."""

import os

import numpy as np
import pytest

from mapapsp_core.extract.catalogue import open_catalogue
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.partial import cut
from mapapsp_core.extract.plans import Plan, plan_tables, plan_texts
from mapapsp_core.extract.stream import query_images
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.store.folder import Entry, Store, large_entry
from tests.support import need_negatives

MEMORIES = ["coco", "flickr8k", "cc3m"]
LEAST_COSINE = {16: 0.995, 8: 0.995, 4: 0.98}  # by the stored bits
LEAST_COSINE_OF_A_LARGE_MEMORY = 0.97  # its entries are stored in about two bits a value
MOST_SHIFT_OF_A_SIMILARITY = 0.005

so400m = pytest.mark.skipif(
    not os.environ.get("MAPAPSP_TESTS_SO400M"), reason="needs 3.5 GB: set MAPAPSP_TESTS_SO400M"
)


def embedded(job, plan):
    job.run([plan])
    return job.store.read(plan.entry).vectors


def some(rows, count):
    return np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))


def check_memory(job, sample, memory, data, count):
    """Random neighbours of the stored search: their vectors, and their likeness to the image."""
    stored = Store(sample.store, job.store.encoder)
    found = stored.read(large_entry(sample, memory, "neighbours")).rows
    found = found.iloc[some(found, count)]
    if job.store.encoder.name in sample.partial_encoders:
        kept, rows = stored.read(Entry(memory, "captions")), found["position"].to_numpy()
        positions = kept.rows["id"].astype(int).iloc[rows]
    else:
        kept, positions = stored.read(large_entry(sample, memory, "retrieved")), found["position"]
        rows = np.searchsorted(kept.rows["position"], positions)
    with open_catalogue(sample, memory, data, (), job.store.root) as captions:
        texts = captions.at(positions)
    plan = plan_texts(Entry(memory, "captions"), texts[["position"]], texts["text"].tolist())
    fresh = embedded(job, plan)["vector"]
    ids, images = query_images(sample, stored, memory)
    similarities = np.vecdot(fresh, images[np.searchsorted(ids, found["image_id"])])
    shift = np.abs(similarities - found["similarity"]).max()
    cosine = np.vecdot(fresh, kept.vectors["vector"][rows]).min()
    print(f"{stored.encoder.name}, large {memory}: cosine {cosine:.4f}, shift {shift:.4f}")
    assert shift < MOST_SHIFT_OF_A_SIMILARITY
    assert cosine > LEAST_COSINE_OF_A_LARGE_MEMORY


@pytest.mark.parametrize("memory", MEMORIES)
def test_b16s_large_memories(real_data, sample, siglip, tmp_path, memory):
    job = FeatureJob(Store(tmp_path, sample.encoder()), lambda _: siglip, device="cpu")
    check_memory(job, sample, memory, real_data, 32)


@pytest.fixture(scope="module")
def large_job(sample, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("so400m"), sample.encoder("siglip_so400m"))
    return FeatureJob(store, device="cpu")


@so400m
@pytest.mark.parametrize("memory", MEMORIES)
def test_so400ms_memories(real_data, sample, large_job, memory):
    check_memory(large_job, sample, memory, real_data, 6)


@so400m
def test_one_row_of_each_of_so400ms_other_tables(real_data, sample, large_job):
    need_negatives()
    stored, survey = Store(sample.store, large_job.store.encoder), survey_data(sample, real_data)
    sources = [survey.source(name, stored) for name in survey.datasets]
    part = cut(sources, sample.partial_encoders[stored.encoder.name])
    plans = [p for s in part for p in plan_tables(s) if stored.path(p.entry).exists()]
    assert Entry("coco", "images") in [plan.entry for plan in plans]
    for plan in plans:
        (row,), table = some(plan.rows, 1), stored.read(plan.entry)
        keys = {column: [own[row]] for column, own in plan.keys.items()}
        inputs = {key: plan.inputs[key] for (key,) in keys.values()}
        one = Plan(plan.entry, plan.rows.iloc[[row]].reset_index(drop=True), keys, inputs)
        for column, (fresh,) in embedded(large_job, one).items():
            cosine = fresh @ table.vectors[column][row]
            print(f"{plan.entry.name} {column}, {table.precision} bits: cosine {cosine:.4f}")
            assert cosine > LEAST_COSINE[table.precision], plan.entry.name
