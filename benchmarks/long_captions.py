"""The grounded score, against only embedding the images and the sentences that it reads."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import jpeg_files, nouns
from benchmarks.measure import Result, Setup, race
from mapapsp_core import Scorer
from mapapsp_core.data.images import open_image
from mapapsp_core.extract.models.encoders import load_encoder
from mapapsp_core.method.words import split_sentences
from mapapsp_core.store.manifests import load_profile


def run(setup: Setup) -> Iterator[Result]:
    """Six photographs, each with a caption of five sentences. The models are loaded already."""
    with TemporaryDirectory() as folder:
        paths, names = jpeg_files(Path(folder, "images"), 1 if setup.tiny else 6), iter(nouns())
        captions = [
            " ".join(f"A {next(names)} lies beside a {next(names)}." for _ in range(5))
            for _ in paths
        ]
        rows = [{"image": p, "prediction": c} for p, c in zip(paths, captions, strict=True)]
        scorer, encoder = (
            Scorer(device="cpu"),
            load_encoder(load_profile("sample").encoder(), "cpu"),
        )

        def embed() -> None:
            encoder.embed_images([*map(open_image, paths)])
            encoder.embed_texts([one for text in captions for one in split_sentences(text)])

        scorer.score(rows[:1])
        ours, least = race(lambda: scorer.score(rows), embed, rounds=setup.rounds)
    found = f"{ours / least:.2f} times as long ({ours:.3g} s, {least:.3g} s)"
    yield Result("`Scorer`, six captions of five sentences", "only embedding them", found)
