"""What an experiment works from: its settings, the profile and one encoder's features."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from mapapsp_core.devices import resolve_device, search_backend
from mapapsp_core.files import digest, shared_folder
from mapapsp_core.method.vectors import Vectors
from mapapsp_core.store.folder import Entry, NotComputedError, Store
from mapapsp_core.store.manifests import DatasetSpec, EncoderSpec, Purpose, load_profile
from mapapsp_core.store.tables import Table
from mapapsp_core.study.settings import Settings

T = TypeVar("T")


class Workspace:
    """Opens what `settings` names. Tables and searches are kept until the store changes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profile = load_profile(settings.profile)
        self.encoder = self.profile.encoder(settings.encoder)
        self.store = Store(settings.store or self.profile.store, self.encoder)
        if not self.store.root.is_dir():
            raise FileNotFoundError(f"the feature store {self.store.root} is not a folder")
        self.device, self.shared_folder = resolve_device(settings.device), shared_folder()
        files = (self.store.root.resolve() / self.encoder.name).glob("*/*.parquet")
        state = sorted((str(file), file.stat().st_mtime_ns) for file in files)
        self._kept = _kept_for(digest([state, self.encoder.identity, self.device]))
        self._change: Callable[[Vectors], Vectors] | None = None

    @property
    def evaluated(self) -> list[DatasetSpec]:
        """The data sets of the main tables."""
        return self.of_purpose("main")

    @property
    def is_partial(self) -> bool:
        """Whether the encoder runs on only a part of the profile's data."""
        return self.encoder.name in self.profile.partial_encoders

    @property
    def backend(self) -> str:
        """How memories are searched on the device."""
        return search_backend(self.device)

    def of_purpose(self, purpose: Purpose) -> list[DatasetSpec]:
        """The profile's data sets for one purpose, less those that are only memories."""
        specs = self.profile.datasets.values()
        return [spec for spec in specs if spec.purpose == purpose and spec.task != "memory"]

    def of_task(self, task: str) -> list[DatasetSpec]:
        """The main data sets for one task."""
        return [spec for spec in self.evaluated if spec.task == task]

    def stored_encoders(self, wanted: Callable[[EncoderSpec], bool]) -> list[str]:
        """The workspace's encoder, and the profile's `wanted` ones that the store has."""
        specs = filter(wanted, self.profile.encoders.values())
        stored = (spec.name for spec in specs if (self.store.root / spec.name).is_dir())
        return list(dict.fromkeys([self.settings.encoder or self.encoder.name, *stored]))

    def shared_images(self, spec: DatasetSpec, encoders: tuple[str, ...]) -> set[str]:
        """The ids of a data set's images that each of these encoders has embedded."""
        stores = (Store(self.store.root, self.profile.encoder(name)) for name in encoders)
        tables = (store.read(Entry(spec.name, "images"), with_vectors=False) for store in stores)
        return set.intersection(*(set(table.rows["image_id"]) for table in tables))

    def with_encoder(self, encoder: EncoderSpec) -> "Workspace":
        """The same workspace, on another encoder's tables."""
        if encoder == self.encoder:
            return self
        other = copy(self)
        other.encoder, other.store, other._kept = encoder, Store(self.store.root, encoder), {}
        return other

    def with_images(self, change: Callable[[Vectors], Vectors]) -> "Workspace":
        """The same workspace, with `change` applied to every image vector."""
        other = copy(self)
        other._change = change
        other._kept = {key: kept for key, kept in self._kept.items() if isinstance(kept, Table)}
        return other

    def table(self, entry: Entry) -> Table:
        """One verified table of the store."""
        if self._change and entry.kind == "neighbours":
            raise NotComputedError("the large memory was searched with other image vectors")
        table = self.kept((entry.name, digest(entry.settings)), lambda: self.store.read(entry))
        if self._change and entry.kind == "images":
            return replace(table, vectors={"vector": self._change(table.vectors["vector"])})
        return table

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns, which is made once for each `key`."""
        if key not in self._kept:
            self._kept[key] = make()
        found: T = self._kept[key]
        return found


@lru_cache(maxsize=1)
def _kept_for(store_state: str) -> dict[Hashable, Any]:
    return {}
