"""Shrink a store's tables until they are small enough to commit."""

from pathlib import Path

from mapapsp_core.files import write_atomically
from mapapsp_core.store.folder import BULK_KINDS, CONTENTS
from mapapsp_core.store.manifests import Profile
from mapapsp_core.store.tables import Precision, Principal, StoreError, read_table, write_table

# Any other kind of table keeps 16.
BITS = dict.fromkeys(("images", "pairs", "predictions", "rated", "swappable"), 8) | dict.fromkeys(
    BULK_KINDS, 4
)
BITS |= {"sentences": 4}
BITS["references"] = 2  # they are only ever averaged
# A large memory's entries are averaged too, and the search for them is stored exactly.
RETRIEVED = Principal(1.0)


def write_snapshot(store: Path, snapshot: Path, profile: Profile) -> list[Path]:
    """Copy each table at its kind's precision. Returns those written: unchanged ones are left."""
    if store.resolve() == snapshot.resolve():
        raise ValueError("a snapshot needs its own folder: it would overwrite the store")
    if not (tables := table_files(store)):
        raise StoreError(f"{store} holds no feature tables")
    written = []
    for name in tables:
        table, target = read_table(store / name), snapshot / name
        precision = _precision(name, profile)
        old = read_table(target, with_vectors=False) if target.exists() else None
        if not old or old.provenance != table.provenance or old.precision not in (precision, None):
            write_table(target, table, precision)
            written.append(target)
    for timings in store.glob("*/timings.json"):
        write_atomically(snapshot / timings.relative_to(store), timings.read_bytes())
    listing = "".join(f"{name.as_posix()}\n" for name in table_files(snapshot))
    write_atomically(snapshot / CONTENTS, listing.encode())
    return written


def _precision(name: Path, profile: Profile) -> Precision:
    """At which a snapshot keeps the table `<encoder>/<data set>/<table>.parquet`."""
    (encoder, dataset, _), kind = name.parts, name.stem.split("-")[0]
    if kind == "retrieved" or (kind == "captions" and encoder in profile.partial_encoders):
        return RETRIEVED
    spec = profile.datasets.get(dataset)
    bits = BITS | (spec.snapshot_bits if spec else {})
    return bits.get(name.stem, bits.get(kind, 16))


def table_files(root: Path) -> list[Path]:
    """The first file of each table under `root`, relative to it."""
    files = root.glob("*/*/*.parquet")
    found = (path.relative_to(root) for path in files if ".part" not in path.name)
    return sorted(name for name in found if name.parts[0] != "cache")
