"""What a notebook works from: its settings, the profile and one encoder's features."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

from mapapsp_core.data.manifests import DatasetSpec, EncoderSpec, Purpose, Task, load_profile
from mapapsp_core.devices import resolve_device, search_backend
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.features.store import Entry, Store
from mapapsp_core.features.tables import Table
from mapapsp_core.method.vectors import Vectors


class Workspace:
    """Opens what `settings` names, and reads each table once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profile = load_profile(settings.profile)
        self.encoder = self.profile.encoder(settings.encoder)
        self.store = Store(settings.store or self.profile.store, self.encoder)
        if not self.store.root.is_dir():
            raise FileNotFoundError(f"the feature store {self.store.root} is not a folder")
        self.device = resolve_device(settings.device)
        self.heads: dict[str, Vectors] = {}  # fitted for Table B.4, by the name of a memory
        self._tables: dict[str, Table] = {}
        self._change: Callable[[Vectors], Vectors] | None = None

    @property
    def evaluated(self) -> list[DatasetSpec]:
        """The data sets of the main tables."""
        return self.of_purpose("main")

    @property
    def backend(self) -> str:
        """How memories are searched on the device."""
        return search_backend(self.device)

    def of_purpose(self, purpose: Purpose) -> list[DatasetSpec]:
        """The profile's data sets for one purpose, less those that are only memories."""
        specs = self.profile.datasets.values()
        return [spec for spec in specs if spec.purpose == purpose and spec.task != "memory"]

    def of_task(self, task: Task) -> list[DatasetSpec]:
        """The main data sets for one task."""
        return [spec for spec in self.evaluated if spec.task == task]

    def with_encoder(self, encoder: EncoderSpec) -> "Workspace":
        """The same workspace, on another encoder's tables."""
        other = copy(self)
        other.encoder, other.store, other._tables = encoder, Store(self.store.root, encoder), {}
        return other

    def with_images(self, change: Callable[[Vectors], Vectors]) -> "Workspace":
        """The same workspace, with `change` applied to every image vector."""
        other = copy(self)
        other._change = change
        return other

    def table(self, entry: Entry) -> Table:
        """One verified table of the store."""
        if entry.name not in self._tables:
            self._tables[entry.name] = self.store.read(entry)
        table = self._tables[entry.name]
        if self._change and entry.kind == "images":
            return replace(table, vectors={"vector": self._change(table.vectors["vector"])})
        return table
