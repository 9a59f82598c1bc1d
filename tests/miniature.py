"""Invented data in the publishers' layouts, and an encoder that needs no model."""

import hashlib
import json
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from mapapsp_core.extract.catalogue import open_catalogue
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.plans import plan_tables
from mapapsp_core.extract.stream import Stream
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.store.folder import Store
from mapapsp_core.store.manifests import load_profile
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.sizes import score_items
from mapapsp_core.study.workspace import Workspace

BREEDS = ("Maine_Coon", "pug", "shiba_inu")


def _rng(content):
    return np.random.default_rng(list(hashlib.sha256(content).digest()))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def write_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(_rng(path.name.encode()).integers(256, size=(8, 12, 3), dtype="u1")).save(path)


class HashEncoder:
    """Each input's vector is drawn from a generator seeded with its content."""

    loaders, device = 0, "cpu"

    def __init__(self):
        self.seen = []

    def prepare_images(self, images):
        return images

    def prepare_texts(self, texts):
        return texts, self.truncated(texts)

    def embed_pixels(self, rows, half):
        return self.embed_images(rows)

    def embed_tokens(self, rows, half):
        return self.embed_texts(rows)

    def embed_images(self, images):
        return self._embed([image.tobytes() for image in images])

    def embed_texts(self, texts):
        return self._embed([text.lower().encode() for text in texts])

    def truncated(self, texts):
        return [len(text.split()) > 12 for text in texts]

    def _embed(self, contents):
        self.seen += [hashlib.sha256(content).hexdigest() for content in contents]
        vectors = np.stack([_rng(content).normal(size=16) for content in contents])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


class HashChecker(HashEncoder):
    """An image has a vector for the whole, and one for each of 49 windows."""

    def embed_images(self, images):
        views = [bytes([n]) + image.tobytes() for image in images for n in range(50)]
        return self._embed(views).reshape(len(images), -1)


def make_project(root):
    """A classification set, a matching set and a generic memory. Returns the profile's path."""
    pets = root / "data/oxford-iiit-pet"
    for part, numbers in {"test": range(8), "trainval": range(8, 16)}.items():
        lines = [f"{b}_{n} {label} 1 1" for label, b in enumerate(BREEDS, 1) for n in numbers]
        write(pets / f"annotations/{part}.txt", "\n".join(lines))
        for line in lines:
            write_image(pets / f"images/{line.split()[0]}.jpg")
    items = {}
    for n in range(12):
        file = f"{n // 2:012d}.jpg"
        write_image(root / "data/coco/val2017" / file)
        items[n] = {"filename": file, "caption": f"true {n}", "negative_caption": f"false {n}"}
    items[0]["negative_caption"] = "TRUE 0"  # the encoder cannot tell it from the true one
    write(root / "data/crepe/swap.json", items)
    captions = [f"caption {n}" for n in range(40)] + ["word " * 13]
    tsv = "\n".join(f"{caption}\thttp://example.org" for caption in captions)
    write(root / "data/cc3m/Validation_GCC-1.1.0-Validation.tsv", tsv)
    crepe = {"title": "<b>Crepe</b> $x$", "task": "matching", "reader": "sugarcrepe"}
    options = {"subsets": ["swap"], "images": "../coco/val2017"}
    write(
        root / "crepe.yaml",
        crepe | {"folder": "crepe", "options": options, "in_domain_memory": "cc3m"},
    )
    write(
        root / "pets.yaml",
        load_profile("sample")
        .dataset("pets")
        .model_dump(exclude={"predictors", "validation_images"}),
    )
    write(root / "hash.yaml", {"title": "Hash", "library": "transformers", "model": "hash"})
    profile = {"encoders": ["hash.yaml"], "datasets": ["pets.yaml", "crepe.yaml", "cc3m"]}
    return write(root / "mini.yaml", profile | {"generic_memory": "cc3m", "store": "store"})


def fill_store(profile_path, encoder, only=None, spec=None):
    profile = load_profile(profile_path)
    survey = survey_data(profile, Path(profile_path).parent / "data")
    store = Store(profile.store, profile.encoder(spec))
    plans = [
        p for name in only or profile.datasets for p in plan_tables(survey.source(name, store))
    ]
    FeatureJob(store, lambda int8: encoder, half=True, batch_size=8).run(plans)
    return store


@patch("mapapsp_core.extract.stream._BATCHES_IN_A_SEGMENT", 8)
def stream(profile_path, encoder):
    """Search the large memory behind `cc3m`, in segments of 128 captions."""
    work, data = Workspace(Settings(profile=str(profile_path))), Path(profile_path).parent / "data"
    job = FeatureJob(work.store, lambda int8: encoder, half=True, batch_size=16)
    evaluated = survey_data(work.profile, data).fingerprints(("test",))
    with open_catalogue(work.profile, "cc3m", data, evaluated, work.store.root) as captions:
        Stream(work.profile, "cc3m", captions, job, partial(score_items, work, "cc3m")).run()
