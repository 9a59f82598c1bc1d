"""What a store holds, and what the snapshot's low precision costs."""

from pathlib import Path

import pandas as pd

from mapapsp_core.data.manifests import DatasetSpec
from mapapsp_core.experiments.main_results import score_all, table_2
from mapapsp_core.experiments.results import load_results, save_results
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.snapshot import table_files
from mapapsp_core.features.tables import read_table

SHIFT = "storage_shift"


def save_storage_shift(profile: str, store: Path, snapshot: Path) -> float:
    """Save each AURC of Table 2 from `snapshot` less that from `store`. Returns the largest."""
    settings = Settings(profile=profile, resamples=100, results=snapshot)
    exact, small = (_aurcs(settings.model_copy(update={"store": s})) for s in (store, snapshot))
    shift = small.assign(table=SHIFT, metric="aurc_shift", value=small["value"] - exact["value"])
    shift[["ci_low", "ci_high", "paper_value"]] = float("nan")
    save_results(shift.dropna(subset="value"), SHIFT, settings)
    return float(shift["value"].abs().max())


def load_storage_shift(work: Workspace) -> pd.DataFrame | None:
    """The shift measured when the snapshot was made, or None for a store at full precision."""
    measured = (work.store.root / f"{SHIFT}.csv").exists()
    return load_results(work.store.root, SHIFT)[0] if measured else None


def inventory(work: Workspace) -> pd.DataFrame:
    """For each data set, the items in each role and the texts that the encoder had to cut."""
    specs = work.profile.datasets.values()
    return pd.DataFrame([_counts(work, spec) for spec in specs if spec.purpose != "gallery"])


def _counts(work: Workspace, spec: DatasetSpec) -> dict[str, object]:
    names = (
        n for n in table_files(work.store.root) if n.parts[:2] == (work.encoder.name, spec.name)
    )
    tables = {name.stem: read_table(work.store.root / name, with_vectors=False) for name in names}
    roles = tables["images"].rows["role"].value_counts() if "images" in tables else pd.Series()
    return {
        "dataset": spec.name,
        "test_images": roles.get("test", 0),
        "validation_images": roles.get("validation", 0),
        "memory_images": roles.get("memory", 0),
        "memory_captions": len(tables["captions"].rows) if "captions" in tables else 0,
        "truncated_texts": sum(t.provenance.get("truncated_texts", 0) for t in tables.values()),
    }


def _aurcs(settings: Settings) -> pd.DataFrame:
    work = Workspace(settings)
    return table_2(work, score_all(work)).query("metric == 'aurc' and status != 'not_run'")
