"""The gallery: photographs that ship inside Python packages, and model-written captions."""

from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import yaml

from mapapsp_core.data.records import Caption, Dataset, Picture
from mapapsp_core.files import bundled
from mapapsp_core.store.manifests import PredictorSpec


def gallery_captions(file: str = "gallery.yaml") -> pd.DataFrame:
    """A row for each caption, under its id. `fault` is empty for a right one."""
    rows = {}
    for name, photo in yaml.safe_load(_bytes(file))["photographs"].items():
        path = Path(str(distribution(photo["package"]).locate_file(photo["file"])))
        faults = dict.fromkeys(photo["right"], "") | photo["wrong"]
        for number, (text, fault) in enumerate(faults.items()):
            rows[f"gallery/{name}#{number}"] = name, path, photo["credit"], text, fault
    columns = pd.Index(["photograph", "path", "credit", "caption", "fault"])
    return pd.DataFrame(rows.values(), pd.Index(rows), columns)


def read_gallery(folder: Path, predictors: dict[str, PredictorSpec]) -> Dataset:
    """Each caption is an item of its own, grouped by photograph. A wrong one has the label 1."""
    ((name, predictor),) = predictors.items()
    rows = gallery_captions(str(predictor.file))
    pictures = [
        Picture(str(id_), row["path"], "test", row["photograph"], int(bool(row["fault"])))
        for id_, row in rows.iterrows()
    ]
    return Dataset(pictures, predictions={name: dict(rows["caption"])})


def read_gallery_memory(folder: Path, file: str) -> Dataset:
    """Captions that come without images."""
    texts = enumerate(yaml.safe_load(_bytes(file))["memory"])
    return Dataset(captions=[Caption(str(n), f"gallery/memory#{n}", text) for n, text in texts])


def _bytes(file: str) -> bytes:
    return (bundled("data_manifests") / file).read_bytes()
