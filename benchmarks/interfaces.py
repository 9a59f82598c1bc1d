"""Each feature through each of its interfaces, on a small and a large input, with no model."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.inputs import nouns
from benchmarks.measure import ROOT, Result, Setup
from benchmarks.processes import python

_HOLLOW = "import benchmarks.hollow\n"
_COMMAND = "from mapapsp_core.cli.main import main\nmain()"
_LIBRARY = "import pandas as pd\nfrom mapapsp_core import *\n"
_CLASSES, _CAPTIONS_AN_IMAGE, _SCORES_AN_IMAGE = 10, 25, 250


@dataclass(frozen=True)
class Feature:
    """How to ask for one thing, in each interface that has it. `OUT` is a new name."""

    work: str
    rows_an_image: int
    code: str
    command: str
    notebook: str = ""  # its name and papermill's options
    embeds: bool = True


FEATURES = (
    Feature(
        "A memory of captions",
        _CAPTIONS_AN_IMAGE,
        "build_memory('captions.txt', 'OUT')",
        "memory build captions.txt --out OUT",
    ),
    Feature(
        "A memory of labelled images",
        1,
        "build_memory('train', 'OUT')",
        "memory build train --out memory",
    ),
    Feature(
        "Score classes",
        1,
        "Scorer('memory', classes='train').score('labels.csv')",
        "score labels.csv --classes train --memory memory --out OUT.csv",
        "own_model -p predictions labels.csv -p classes train -p own_memory memory",
    ),
    Feature(
        "Score captions",
        1,
        "Scorer().score('short.csv')",
        "score short.csv --out OUT.csv",
        "own_model -p predictions short.csv",
    ),
    Feature(
        "Score captions of five sentences, one by one",
        1,
        "Scorer().score('long.csv', sentences=True)",
        "score long.csv --sentences --out OUT.csv",
    ),
    Feature("Add a data set", 1, "", "add dataset mine train --to OUT"),
    Feature(
        "Evaluate",
        _SCORES_AN_IMAGE,
        "t = pd.read_csv('scores.csv'); bootstrap({0: t.score}, t.loss, resamples=100)",
        "evaluate scores.csv --resamples 100",
        embeds=False,
    ),
    Feature(
        "Calibrate",
        _SCORES_AN_IMAGE,
        "t = pd.read_csv('scores.csv'); calibrate(t, risk=0.2)",
        "calibrate scores.csv --risk 0.2 --out OUT.json",
        embeds=False,
    ),
    Feature("A report", _SCORES_AN_IMAGE, "", "evaluate scores.csv --out OUT.html", embeds=False),
)


def run(setup: Setup) -> Iterator[Result]:
    """Each once, in a new process. The model costs nothing, so the time is our own."""
    sizes = (20,) if setup.tiny else (20, 2000)
    folders = [write_inputs(setup.scratch / f"interfaces/{size}", size) for size in sizes]
    for feature in FEATURES:
        counts = " and ".join(f"{size * feature.rows_an_image:,}" for size in sizes)
        found = (
            f"{name} {' and '.join(f'{_seconds(folder, words):.1f}' for folder in folders)} s"
            for name, words in interfaces(feature).items()
        )
        model = ", with a stand-in model" * feature.embeds
        yield Result(f"{feature.work}, {counts} rows{model}", "", "; ".join(found))


def interfaces(feature: Feature) -> dict[str, list[str]]:
    """Python's arguments for each."""
    before = _HOLLOW * feature.embeds
    each = {"Python": ["-c", before + _LIBRARY + feature.code]} if feature.code else {}
    each["command"] = ["-c", before + _COMMAND, *feature.command.split()]
    if feature.notebook:
        name, *options = feature.notebook.split()
        files = str(ROOT / f"notebooks/{name}.ipynb"), "OUT.ipynb"
        each["papermill"] = ["-m", "papermill", *files, *options, "-p", "results", "OUT"]
    return each


def write_inputs(folder: Path, count: int) -> Path:
    """Files about `count` images, all different."""
    shutil.rmtree(folder, ignore_errors=True)
    rng = np.random.default_rng(1)
    labels = [f"kind {chr(ord('a') + number % _CLASSES)}" for number in range(count)]
    for part in ("train", "test"):
        names = [f"{part}/{label}/{number}.jpg" for number, label in enumerate(labels)]
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            coarse = Image.fromarray(rng.integers(256, size=(9, 12, 3), dtype=np.uint8))
            coarse.resize((500, 375), Image.Resampling.BILINEAR).save(folder / name)

    def said(rows: int, sentences: int) -> list[str]:
        drawn = rng.choice(nouns(), size=(rows, sentences, 3)).tolist()
        return [" ".join("A {} with a {} by the {}.".format(*one) for one in own) for own in drawn]

    scores, losses = rng.uniform(0.5, 1, count * _SCORES_AN_IMAGE), rng.integers(2, size=count)
    tables = {
        "labels": {"image": names, "prediction": rng.permutation(labels), "label": labels},
        "short": {"image": names, "prediction": said(count, 1), "loss": losses},
        "long": {"image": names, "prediction": said(count, 5)},
        "scores": {"score": scores, "loss": (rng.random(len(scores)) > scores).astype(int)},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    (folder / "captions.txt").write_text("\n".join(said(count * _CAPTIONS_AN_IMAGE, 1)))
    (startup := folder / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "hollow.py").write_text(_HOLLOW)
    return folder


def _seconds(folder: Path, arguments: list[str]) -> float:
    for old in folder.glob("OUT*"):
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    # The hollow model's vectors must stay out of the user's cache, and out of the next run's.
    own = {"MAPAPSP_CACHE": str(folder / "OUT cache"), "IPYTHONDIR": str(folder / "ipython")}
    return python(folder, *arguments, check=True, **own).seconds
