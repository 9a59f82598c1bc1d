"""What a notebook works from: its settings, the profile and one encoder's features."""

from mapapsp_core.data.manifests import DatasetSpec, Task, load_profile
from mapapsp_core.devices import resolve_device
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.features.store import Entry, Store
from mapapsp_core.features.tables import Table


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
        self._tables: dict[str, Table] = {}

    @property
    def evaluated(self) -> list[DatasetSpec]:
        """The profile's data sets, less those that are only memories."""
        return [spec for spec in self.profile.datasets.values() if spec.task != "memory"]

    def of_task(self, task: Task) -> list[DatasetSpec]:
        """The profile's data sets for one task."""
        return [spec for spec in self.evaluated if spec.task == task]

    def table(self, entry: Entry) -> Table:
        """One verified table of the store."""
        if entry.name not in self._tables:
            self._tables[entry.name] = self.store.read(entry)
        return self._tables[entry.name]
