"""Checking long captions claim by claim: against a plain loop, and again after an edit."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measure import Result, Setup, speedup, timed
from benchmarks.plain import TYPES, PlainLoop, check_claims, named
from benchmarks.processes import Finished, python
from mapapsp_core.store.manifests import load_profile


def run(setup: Setup) -> Iterator[Result]:
    """The command starts cold. The loop is loaded, and takes as long for each further caption."""
    count, looped = (2, 2) if setup.tiny else (200, 40)
    shutil.rmtree(folder := setup.scratch / "long_captions", ignore_errors=True)
    files, captions = inputs.jpeg_files(folder, count), inputs.long_captions(count)
    first, scores = _command(folder, files, captions)
    edited, _ = _command(folder, files, [f"{captions[0]} A heron stands there.", *captions[1:]])

    profile = load_profile("sample")
    specs = profile.encoder(), profile.encoder(profile.checker)
    encoder, checker = (PlainLoop(spec, "cpu", TYPES[-1], 8) for spec in specs)
    check_claims(encoder, checker, files[0], captions[0])  # which loads spaCy
    pairs = zip(files[:looped], captions, strict=False)
    seconds, plain = timed(lambda: [check_claims(encoder, checker, *pair) for pair in pairs])

    gap = np.abs(scores[:looped] - plain).max()
    yield Result(
        f"`mapapsp score`, {count} captions of five sentences, claim by claim",
        f"{named(TYPES[-1])} with the same checks, timed on the first {looped} and scaled",
        f"{speedup(first.seconds, seconds * count / looped)}; at peak {first.peak:.2f} GB; "
        f"scores within {gap:.2f}",
    )
    found = speedup(edited.seconds, first.seconds)
    yield Result("The same, after one caption is edited", "the first run", found)


def _command(folder: Path, files: list[Path], captions: list[str]) -> tuple[Finished, np.ndarray]:
    pd.DataFrame({"image": files, "prediction": captions}).to_csv(folder / "in.csv", index=False)
    words = "score", "in.csv", "--out", "scored.csv", "--device", "cpu"
    done = python(folder, "-m", "mapapsp_core", *words, MAPAPSP_CACHE=str(folder / "cache"))
    scored = pd.read_csv(folder / "scored.csv")
    if len(problems := scored["problem"].dropna()):
        raise RuntimeError(f"a caption was not scored: {problems.iloc[0]}")
    return done, scored["score"].to_numpy()
