"""A memory on disk. `memory.json` is written last, so a crash leaves the memory as it was."""

import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.files import replacing, write_atomically
from mapapsp_core.method import compressed
from mapapsp_core.method.search import faiss_is_safe
from mapapsp_core.method.shards import ShardedVectors
from mapapsp_core.method.vectors import Vectors, unit

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2  # 2 adds `unfinished`, and each entry's `origin`
MANIFEST = "memory.json"
WORK = ".work"  # a build's batches of the shard in progress
BEGUN = f"{WORK}/.mapapsp"  # which says that the build is ours
COMPRESSED_FROM = 200_000  # entries

IndexKind = Literal["auto", "exact", "compressed"]


@dataclass(frozen=True)
class Shard:
    """Some consecutive entries."""

    key: str  # a digest of its captions and images
    rows: int
    images: int


@dataclass(frozen=True)
class MemoryFolder:
    """What `memory.json` says. Each change returns the new state, and needs the folder's lock."""

    path: Path
    encoder: dict[str, Any]  # its manifest
    dimension: int = 0
    shards: tuple[Shard, ...] = ()
    indexed: int = 0  # entries in the compressed index
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # the size and CRC-32 of each
    unfinished: str = ""  # while a source is being added, the key of its first shard

    @classmethod
    def open(cls, path: Path, *, to_build: bool = False) -> "MemoryFolder":
        """Read the manifest. A file whose content has changed is refused, as is half a memory."""
        unfinished = ValueError(f"{path} is unfinished: run the same `mapapsp memory build` again")
        if not (path / MANIFEST).is_file():
            if (path / BEGUN).exists():
                raise unfinished
            raise FileNotFoundError(f"{path} is not a memory: `mapapsp memory build` makes one")
        try:
            about = json.loads((path / MANIFEST).read_bytes())
            if (version := about.pop("format_version")) > FORMAT_VERSION:
                raise OSError(f"{path} has format version {version}: upgrade mapapsp")
            folder = cls(path, **about | {"shards": tuple(Shard(**s) for s in about["shards"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path / MANIFEST} is damaged: {error}") from error
        if folder.unfinished and not to_build:
            raise unfinished
        for name, (size, checksum) in folder.files.items():
            if not (path / name).is_file() or (path / name).stat().st_size != size:
                raise ValueError(f"{path / name} is missing or cut short: the memory is damaged")
            if _measured(path / name) != (size, checksum):
                raise ValueError(f"{path / name} is damaged: its checksum does not match")
        return folder

    @property
    def size(self) -> int:
        """The number of entries."""
        return sum(shard.rows for shard in self.shards)

    def vectors(self, side: Literal["texts", "images"]) -> ShardedVectors:
        """The captions' or the images' vectors, still on disk."""
        counts = (shard.rows if side == "texts" else shard.images for shard in self.shards)
        files = [(self._file(n, f"{side}.f16"), rows) for n, rows in enumerate(counts) if rows]
        return ShardedVectors(files, self.dimension)

    def image_rows(self) -> NDArray[np.intp]:
        """The entries that have an image."""
        starts = self._starts()
        with_images = (n for n, shard in enumerate(self.shards) if shard.images)
        rows = [starts[n] + np.flatnonzero(self.entries(n)["image"] != "") for n in with_images]
        return np.concatenate([np.zeros(0, np.intp), *rows])

    def entries(self, shard: int) -> "pd.DataFrame":
        """One shard's `caption`, `image` and `origin`. Version 1 knew no origins."""
        import pandas as pd

        entries = pd.read_parquet(self._file(shard, "parquet"))
        return entries.reindex(columns=["caption", "image", "origin"], fill_value="")

    def origins(self) -> set[str]:
        """The images that gave entries, by their pixels' digests or else their names."""
        return {one for n in range(len(self.shards)) for one in self.entries(n)["origin"]} - {""}

    def captions(self, rows: NDArray[np.intp]) -> list[str]:
        """The text of these entries."""
        starts = self._starts()
        shard_of, texts = np.searchsorted(starts, rows, "right") - 1, np.empty(len(rows), object)
        for shard in np.unique(shard_of):
            own = shard_of == shard
            texts[own] = self.entries(shard)["caption"].to_numpy()[rows[own] - starts[shard]]
        return list(texts)

    def index(self) -> Any:
        """The compressed index, which may lack the newest entries, or None."""
        if not self.indexed or not faiss_is_safe():
            return None
        import faiss

        with self._index_file(self.indexed).open("rb") as file:
            return faiss.read_index(faiss.PyCallbackIOReader(file.read))

    def appended(
        self, key: str, entries: "pd.DataFrame", texts: Vectors, images: Vectors | None = None
    ) -> "MemoryFolder":
        """Add a shard. `images` has a row for each entry whose `image` is not empty."""
        number, contents = len(self.shards), {"parquet": entries.to_parquet(index=False)}
        for side, vectors in {"texts": texts, "images": images}.items():
            if vectors is not None:
                contents[f"{side}.f16"] = unit(vectors, side).astype("<f2").tobytes()
        files = dict(self.files)
        for kind, content in contents.items():
            write_atomically(path := self._file(number, kind), content)
            files[path.name] = len(content), zlib.crc32(content)
        shards = (*self.shards, Shard(key, len(texts), 0 if images is None else len(images)))
        return replace(self, dimension=texts.shape[1], shards=shards, files=files)._saved()

    def with_index(self, kind: IndexKind) -> "MemoryFolder":
        """Bring the index up to date, or drop it. `auto` keeps one that exists."""
        if kind == "compressed" and not faiss_is_safe():
            raise ValueError("a compressed index needs faiss, which can crash with torch on macOS")
        large = self.size >= COMPRESSED_FROM or self.indexed
        wanted = kind == "compressed" or (kind == "auto" and large and faiss_is_safe())
        if (indexed := self.size if wanted else 0) == self.indexed:
            return self
        old = self._index_file(self.indexed)
        files = {name: about for name, about in self.files.items() if name != old.name}
        if indexed:
            import faiss

            index = compressed.build_index(self.vectors("texts"), self.index())
            with replacing(path := self._index_file(indexed)) as file:
                faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
            files[path.name] = _measured(path)
        changed = replace(self, indexed=indexed, files=files)._saved()
        old.unlink(missing_ok=True)
        return changed

    def finished(self) -> "MemoryFolder":
        """Mark it as whole."""
        return replace(self, unfinished="")._saved() if self.unfinished else self

    def _starts(self) -> NDArray[np.intp]:
        return np.cumsum([0, *(shard.rows for shard in self.shards)])

    def _saved(self) -> "MemoryFolder":
        about = {name: value for name, value in asdict(self).items() if name != "path"}
        text = json.dumps({"format_version": FORMAT_VERSION, **about}, indent=1)
        write_atomically(self.path / MANIFEST, f"{text}\n".encode())
        return self

    def _file(self, shard: int, kind: str) -> Path:
        return self.path / f"{shard:05d}.{kind}"

    def _index_file(self, entries: int) -> Path:
        return self.path / f"index-{entries}.faiss"


def _measured(path: Path) -> tuple[int, int]:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            checksum = zlib.crc32(piece, checksum)
        return file.tell(), checksum
