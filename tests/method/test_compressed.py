import faiss
import numpy as np
import pytest

from mapapsp_core.method.compressed import build_index, search_index
from mapapsp_core.method.search import nearest
from mapapsp_core.method.vectors import unit
from mapapsp_core.store.folder import Entry


def share_in_the_first_lists(centroids, captions, images, scanned=0.05):
    """Of the true neighbours, the share that lies in the lists that fit a budget of entries."""
    list_of, order = (captions @ centroids.T).argmax(1), np.argsort(-images @ centroids.T)
    fits = np.bincount(list_of, minlength=len(centroids))[order].cumsum(1) < scanned * len(captions)
    probed = np.take_along_axis(fits, order.argsort(), 1)
    return np.take_along_axis(probed, list_of[nearest(images, captions, 15).rows], 1).mean()


def test_its_lists_suit_real_images_better_than_plain_k_means(snapshot):
    captions = unit(snapshot.table(Entry("cc3m", "captions")).vectors["vector"], "")
    table = snapshot.table(Entry("coco", "images"))
    images = table.vectors["vector"][table.rows["role"] == "memory"]
    index = build_index(captions)
    plain = faiss.Kmeans(captions.shape[1], index.nlist, niter=10, spherical=True)
    plain.train(captions)
    ours, theirs = (
        share_in_the_first_lists(centroids, captions, images)
        for centroids in (index.quantizer.reconstruct_n(), plain.centroids)
    )
    assert ours > theirs + 0.03


@pytest.mark.parametrize("distinct", [1, 3, 20])
def test_a_few_captions_repeated_many_times_are_still_found(distinct):
    rng = np.random.default_rng(0)
    captions, queries = (unit(rng.normal(size=(n, 16)), "") for n in (distinct, 30))
    keys = captions[np.arange(4000) % distinct]
    found = search_index(build_index(keys), queries, keys, 5)
    assert found.similarities[:, 0] == pytest.approx((queries @ captions.T).max(1), abs=1e-5)
