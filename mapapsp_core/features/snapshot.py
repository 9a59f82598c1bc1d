"""Shrink a store's tables until they are small enough to commit."""

from pathlib import Path

from mapapsp_core.features.plans import BULK_KINDS
from mapapsp_core.features.store import CONTENTS
from mapapsp_core.features.tables import StoreError, read_table, write_table
from mapapsp_core.files import write_atomically

BITS = {"classes": 16, "images": 8, "pairs": 8, "predictions": 8} | dict.fromkeys(BULK_KINDS, 4)
# VALSE relations is small and full of near ties. At the usual precision, these tables move its
# AURC by more than the budget of 0.005.
_BITS_BY_TABLE = {"coco/captions": 8, "valse_relations/images": 16, "valse_relations/pairs": 16}


def write_snapshot(store: Path, snapshot: Path) -> list[Path]:
    """Copy each table at its kind's precision. Returns those written: unchanged ones are left."""
    if store.resolve() == snapshot.resolve():
        raise ValueError("a snapshot needs its own folder: it would overwrite the store")
    if not (tables := table_files(store)):
        raise StoreError(f"{store} holds no feature tables")
    written = []
    for name in tables:
        table, target = read_table(store / name), snapshot / name
        if not target.exists() or read_table(target).provenance != table.provenance:
            usual = BITS[name.stem.split("-")[0]]
            write_table(target, table, _BITS_BY_TABLE.get(table.provenance["name"], usual))
            written.append(target)
    listing = "".join(f"{name.as_posix()}\n" for name in table_files(snapshot))
    write_atomically(snapshot / CONTENTS, listing.encode())
    return written


def table_files(root: Path) -> list[Path]:
    """The first file of each table under `root`, relative to it."""
    files = root.glob("*/*/*.parquet")
    found = (path.relative_to(root) for path in files if ".part" not in path.name)
    return sorted(name for name in found if name.parts[0] != "cache")
