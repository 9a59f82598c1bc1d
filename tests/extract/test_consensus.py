import numpy as np
import pytest

from mapapsp_core import Memory, benchmark, scores
from mapapsp_core.data.images import pixel_digest
from mapapsp_core.data.records import Caption, Dataset, Picture
from mapapsp_core.extract.consensus import plan_consensus
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.plans import ReadDataset, plan_tables
from mapapsp_core.method.consensus import Wording
from mapapsp_core.store.folder import Entry, NotComputedError, Store, consensus_entry
from mapapsp_core.store.manifests import DatasetSpec, PartialSpec, load_profile
from tests import miniature


def test_each_caption_gets_its_own_images_term_and_no_words_are_kept(mini):
    paths = [mini.parent / f"{n}.png" for n in range(3)]
    for path in paths:
        miniature.write_image(path)
    pictures = [Picture(path.stem, path, "test", path.stem) for path in paths]
    texts, answers = [f"a dog {n}" for n in range(60)], {"2": "a dog 7", "0": "a cat"}
    data = Dataset(pictures, [Caption(t, t, t) for t in texts], predictions={"mine": answers})
    mine = {"title": "Mine", "file": "mine.json", "negatives": []}
    about = {"title": "", "task": "captioning", "reader": "", "folder": ""}
    spec, profile = DatasetSpec(name="own", predictors={"mine": mine}, **about), load_profile(mini)
    profile.datasets["own"], encoder = spec, miniature.HashEncoder()
    store = Store(profile.store, profile.encoder())
    source = ReadDataset(
        profile, spec, data, {p: pixel_digest(p) for p in paths}, store, {"own": data}
    )
    job = FeatureJob(store, lambda int8: encoder)
    job.run([plan for plan in plan_tables(source) if plan.entry.kind != "predictions"])
    job.run(list(plan_consensus(source)))

    rows = store.read(consensus_entry("own", "mine")).rows
    assert list(rows) == ["image_id", "own", "blind"]  # the generic memory is not in the store
    words = Wording(Memory(encoder.embed_texts(texts), encoder=""), np.array(texts).take)
    images = store.read(Entry("own", "images")).vectors["vector"][[0, 2]]
    assert [*rows["own"]] == pytest.approx(words.term(images, ["a cat", "a dog 7"]), abs=1e-3)

    # The same table of a partial encoder would hold other captions than these.
    profile.partial_encoders[store.encoder.name] = PartialSpec(images=3, shots=1)
    assert not list(plan_consensus(source))


def test_a_partial_encoder_says_that_it_has_no_consensus():
    with pytest.raises(NotComputedError, match="no consensus terms for a partial encoder"):
        scores.Consensus()(benchmark("coco", encoder="siglip_so400m").items)
