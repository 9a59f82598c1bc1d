"""What a store holds, and what the snapshot's low precision costs."""

from pathlib import Path

import numpy as np
import pandas as pd

from mapapsp_core import scores
from mapapsp_core.report.labels import column_label, escape_markdown
from mapapsp_core.store.folder import large_entry
from mapapsp_core.store.manifests import DatasetSpec
from mapapsp_core.store.snapshot import table_files
from mapapsp_core.store.tables import read_table
from mapapsp_core.study.compare import compare
from mapapsp_core.study.paper import papers_encoders
from mapapsp_core.study.results import load_results, save_results, select, to_frame
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_SHIFT = "storage_shift"


def inventory(work: Workspace) -> pd.DataFrame:
    """For each data set, the items in each role and the texts that the encoder had to cut."""
    specs = [spec for spec in work.profile.datasets.values() if spec.purpose != "gallery"]
    specs = [spec for spec in specs if spec.name not in work.profile.streamed]
    return pd.DataFrame([_counts(work, spec) for spec in specs], [spec.name for spec in specs])


def _counts(work: Workspace, spec: DatasetSpec) -> dict[str, object]:
    root = work.store.root
    names = [
        name for name in table_files(root) if name.parent == Path(work.encoder.name, spec.name)
    ]
    tables = {name.stem: read_table(root / name, with_vectors=False) for name in names}
    roles = tables["images"].rows["role"].value_counts() if "images" in tables else pd.Series()
    return {
        "Data set": spec.title,
        "Test images": roles.get("test", 0),
        "Validation images": roles.get("validation", 0),
        "Memory images": roles.get("memory", 0),
        "Memory captions": len(tables["captions"].rows) if "captions" in tables else 0,
        "Truncated texts": sum(t.provenance.get("truncated_texts", 0) for t in tables.values()),
    }


def large_memories(work: Workspace) -> pd.DataFrame:
    """For each large memory: its lists, how many captions were searched, and if that is all."""
    rows = []
    for name, lists in work.profile.large_memories.items():
        searched, kept = (_entries(work, name, kind) for kind in ("neighbours", "retrieved"))
        state = "In use" if kept == searched or work.is_partial else "Unfinished, so not used"
        titles = "; ".join(work.profile.dataset(part).title for part in lists)
        rows.append(
            [work.profile.dataset(name).title, titles, searched, state if searched else "Not run"]
        )
    return pd.DataFrame(rows, columns=["In place of", "Captions from", "Searched", "In this build"])


def _entries(work: Workspace, memory: str, kind: str) -> int:
    path = work.store.path(large_entry(work.profile, memory, kind))
    return int(read_table(path, with_vectors=False).provenance["entries"]) if path.exists() else 0


def save_storage_shift(profile: str, store: Path, snapshot: Path) -> float:
    """Save each AURC of Table 2 from `snapshot` less that from `store`. Returns the largest.

    An earlier, larger shift is kept: a store that began as the snapshot cannot measure it again.
    """
    settings = Settings(profile=profile, resamples=100, results=snapshot)
    exact, small = (_aurcs(settings.changed(store=folder)) for folder in (store, snapshot))
    shift = small.assign(value=small["value"] - exact["value"]).reset_index().dropna(subset="value")
    shift = shift.assign(metric="aurc_shift", ci_low=np.nan, ci_high=np.nan)
    if (earlier := load_storage_shift(snapshot)) is not None:
        shift = pd.concat([shift, earlier], ignore_index=True)
    cells = [shift[name] for name in ("dataset", "loss", "sp_vlm", "kind", "memory")]
    shift = shift.loc[shift["value"].abs().groupby(cells, sort=False).idxmax()]
    save_results(to_frame(shift.to_dict("records")), _SHIFT, settings)
    return float(shift["value"].abs().max())


def _aurcs(settings: Settings) -> pd.DataFrame:
    with_memory = [s(name) for name in settings.memory for s in (scores.Proxy, scores.MaPapsp)]
    compared = scores.labelled([scores.Papsp(), scores.Contrastive(), *with_memory])
    result = compare(compared, encoder=papers_encoders(settings), table=_SHIFT, settings=settings)
    return select(result.frame, metric="aurc").set_index(["case", "p_vlm", "method"])


def load_storage_shift(snapshot: Path) -> pd.DataFrame | None:
    """The shift measured when a snapshot was made, or None for a store at full precision."""
    return load_results(snapshot, _SHIFT)[0] if (snapshot / f"{_SHIFT}.csv").exists() else None


def shift_in_words(work: Workspace) -> str:
    """How far the snapshot's precision moves Table 2."""
    if (shift := load_storage_shift(work.store.root)) is None:
        return "This build reads a store that was not shrunk, so there is no change to report."
    size = shift["value"].abs()
    worst = shift.iloc[size.argmax()]
    where = f"{worst['method']}, on {column_label(work.profile, worst['dataset'], worst['loss'])}"
    return (
        f"Over the {len(shift)} AURC values of Table 2 at the default settings, the snapshot "
        f"differs from the 16-bit store by {size.median():.4f} at the median and by "
        f"**{size.max():.4f}** at most ({escape_markdown(where)})."
    )
