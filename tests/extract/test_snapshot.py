"""The committed snapshot, against the real data and the real SigLIP."""

import platform
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mapapsp_core.chapters.data import load_storage_shift
from mapapsp_core.data.images import open_image
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.extract.answers import plan_claims, plan_words
from mapapsp_core.extract.consensus import plan_consensus
from mapapsp_core.extract.partial import cut
from mapapsp_core.extract.plans import plan_tables
from mapapsp_core.extract.rivals import plan_rivals
from mapapsp_core.extract.runs import (
    plan_baselines,
    plan_predictors,
    plan_prototypes,
    plan_rewriting,
)
from mapapsp_core.extract.stream import query_images
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.store.folder import CONTENTS, Entry, large_entry
from mapapsp_core.store.snapshot import BITS, table_files
from tests.support import need, need_negatives

LEAST_COSINE = {16: 0.99999, 8: 0.9995, 4: 0.985, 2: 0.93}
OF_LARGE_MEMORIES = ("neighbours", "retrieved", "scores")


@pytest.fixture(scope="module")
def sources(real_data, sample, snapshot):
    need_negatives()
    survey = survey_data(sample, real_data)
    assert not survey.unreadable
    return [survey.source(name, snapshot.store) for name in survey.datasets]


@pytest.fixture(scope="module")
def plans(sources):
    each = (plan for s in sources for stage in (plan_tables, plan_words) for plan in stage(s))
    return list({plan.entry.name: plan for plan in each}.values())


def test_it_is_whole_and_within_its_budget(sample):
    listed = (sample.store / CONTENTS).read_text().split()
    assert listed == [name.as_posix() for name in table_files(sample.store)]
    sizes = [path.stat().st_size for path in sample.store.rglob("*.*")]
    assert max(sizes) < 10e6
    assert sum(sizes) < 125e6


def test_it_holds_exactly_the_rows_that_the_data_gives(sources, plans, snapshot):
    stages = plan_predictors, plan_rewriting, plan_consensus, plan_prototypes, plan_baselines
    stages += (plan_rivals, partial(plan_claims, like=None))
    plans = plans + [plan for source in sources for stage in stages for plan in stage(source)]
    files = [file for file in table_files(snapshot.store.root) if file.parts[0] == "siglip_b16"]
    assert len(plans) == sum(not file.name.startswith(OF_LARGE_MEMORIES) for file in files)
    for plan in plans:
        expected = plan.rows.drop(columns="digest", errors="ignore")  # depends on the JPEG decoder
        stored = snapshot.table(plan.entry).rows[expected.columns]
        assert stored.to_dict("list") == expected.to_dict("list"), plan.entry.name


def test_so400m_holds_its_part_and_ranks_likeness_much_as_b16_does(sources, sample, snapshot):
    large = snapshot.with_encoder(sample.encoder("siglip_so400m"))
    own = [replace(source, store=large.store) for source in sources]
    part = cut(own, sample.partial_encoders["siglip_so400m"])
    planned = (plan for source in part for plan in plan_tables(source))
    stored = [plan for plan in planned if large.store.path(plan.entry).exists()]
    assert Entry("coco", "images") in [plan.entry for plan in stored]
    for plan in stored:
        expected, table = plan.rows.drop(columns="digest", errors="ignore"), large.table(plan.entry)
        assert table.rows[expected.columns].to_dict("list") == expected.to_dict("list")
        small = snapshot.table(plan.entry)
        rows = np.flatnonzero(keys_of(small.rows).isin(keys_of(table.rows)))
        for column, vectors in table.vectors.items():
            both = (
                in_order(table.rows, vectors),
                in_order(small.rows.iloc[rows], small.vectors[column][rows]),
            )
            cosines = [(some @ some.T)[np.triu_indices(len(some), 1)] for some in both]
            assert np.corrcoef(cosines)[0, 1] > 0.5, plan.entry.name


def test_so400ms_stored_neighbours_are_near_in_its_coarse_captions(sample, snapshot):
    large = snapshot.with_encoder(sample.encoder("siglip_so400m"))
    searched = [*large.store.root.glob("siglip_so400m/*/neighbours.parquet")]
    assert searched
    for memory in (path.parent.name for path in searched):
        found = large.table(large_entry(sample, memory, "neighbours")).rows
        ids, images = query_images(sample, large.store, memory)
        assert found["image_id"].unique().tolist() == ids
        texts = large.table(Entry(memory, "captions")).vectors["vector"]
        every = images[::20] @ texts.T
        kept = found["position"].to_numpy().reshape(len(ids), -1)[::20]
        assert (kept == every.argmax(axis=1)[:, None]).any(axis=1).mean() > 0.95
        exact = found["similarity"].to_numpy().reshape(len(ids), -1)[::20]
        assert np.take_along_axis(every, kept, axis=1) == pytest.approx(exact, abs=0.04)


def keys_of(rows):
    return rows[next(name for name in ("id", "image_id", "name") if name in rows)]


def in_order(rows, vectors):
    return vectors[np.argsort(keys_of(rows).to_numpy(), kind="stable")][:200]


def test_fresh_embeddings_match_every_table(plans, snapshot, siglip):
    for plan in plans:
        rows = [len(plan.rows) // 3, len(plan.rows) - 1]
        for column, keys in plan.keys.items():
            inputs = [plan.inputs[keys[row]] for row in rows]
            if plan.entry.kind == "images":
                fresh = siglip.embed_images([open_image(path) for path in inputs])
            else:
                fresh = siglip.embed_texts(inputs)
            cosines = (fresh * snapshot.table(plan.entry).vectors[column][rows]).sum(axis=1)
            bits = snapshot.table(plan.entry).precision
            usual = BITS.get(plan.entry.kind, 16)  # int8 text may be stored more finely than it is
            assert cosines.min() > LEAST_COSINE[min(bits, usual)], plan.entry.name


@pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 text needs an x86 CPU")
def test_int8_text_is_close_to_float32_and_ignores_its_batch(real_data, sample, siglip):
    texts = [caption.text for caption in load_dataset(sample, "cc3m", real_data).captions[:24]]
    fast = need("mapapsp_core.extract.models.encoders").load_encoder(sample.encoder(), "cpu", True)
    vectors = fast.embed_texts(texts)
    assert (vectors * siglip.embed_texts(texts)).sum(axis=1).min() > 0.999
    assert vectors[3] @ fast.embed_texts(texts[3:4])[0] > 0.9995


def test_low_precision_moves_no_aurc_by_more_than_its_budget(snapshot):
    shift = load_storage_shift(snapshot.store.root)
    assert set(shift["dataset"]) == {spec.name for spec in snapshot.evaluated}
    assert 0 < np.abs(shift["value"]).max() < 0.005
