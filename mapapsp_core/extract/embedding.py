"""The one route from a text or an image to its vector: through a cache, and else the encoder."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from hashlib import sha256
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from mapapsp_core.data.images import ImageSource, UnreadableImageError, digest_or_error
from mapapsp_core.devices import resolve_device, saved_at_a_time
from mapapsp_core.extract.cache import Advance, Keys, OutputCache, fill
from mapapsp_core.extract.cluster import Cluster
from mapapsp_core.extract.feeding import Feed
from mapapsp_core.extract.recent import keep, recall
from mapapsp_core.files import digest
from mapapsp_core.store.manifests import EncoderSpec
from mapapsp_core.store.tables import Table

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

# Raise this when a change to decoding, resizing or tokenizing changes the vectors.
PREPROCESSING = "v1: upright RGB, the checkpoint's transform; text padded to its context length"
_COMMIT = re.compile("[0-9a-f]{40}")


@dataclass
class Embedder:
    """Keeps its vectors in the folder `cache`, and loads the encoder only when one is missing.

    A mode is `image` or `text`, perhaps after `int8 `. A copy by `replace` shares the encoder.
    """

    spec: EncoderSpec
    cache: Path
    device: str = "auto"
    _: KW_ONLY
    half: bool = False  # compute in 16 bits, where the hardware is faster so
    bits: int = 16  # of a saved value
    recent: Path | None = None  # a second cache, of the user's latest runs
    batch_size: int | None = None  # inputs saved at a time, if not the device's usual number
    cluster: Cluster | None = None
    load: Callable[[bool], "Encoder"] | None = None  # given `int8`, in place of `spec`'s checkpoint
    weights: str | None = None  # a digest of a fine-tuned encoder's training
    loaded: dict[Any, "Encoder"] = field(default_factory=dict)
    computed: int = field(default=0, init=False)
    _outputs: dict[str, OutputCache] = field(default_factory=dict, init=False)

    def texts(self, texts: Sequence[str], mode: str = "text") -> Table:
        """A row for each text, which says if it was `truncated`."""
        keys = [*map(digest, texts)]
        with _bar(keys) as bar:
            self.fill(mode, dict(zip(keys, texts, strict=True)), bar.update)
        return self.outputs(mode).gather(keys)

    def images(self, images: Sequence[ImageSource]) -> tuple[Table | None, dict[int, str]]:
        """A row for each readable image, with its pixels' `digest`, and why the others are not."""
        keys = [*map(_key, images)]
        faults: dict[str, str] = {}
        with _bar(keys) as bar:
            self.fill("image", dict(zip(keys, images, strict=True)), bar.update, faults)
        readable = [key for key in keys if key not in faults]
        unreadable = {number: faults[key] for number, key in enumerate(keys) if key in faults}
        return self.outputs("image").gather(readable) if readable else None, unreadable

    def fill(
        self,
        mode: str,
        inputs: Mapping[str, Any],
        advance: Advance,
        faults: dict[str, str] | None = None,
    ) -> None:
        """Embed the `inputs` that the cache lacks. `faults` takes the errors of unreadable ones."""
        is_image, outputs = mode.endswith("image"), self.outputs(mode)
        maker, dtype = digest(outputs.made_by), f"<f{self.bits // 8}"
        # A checkpoint that is not pinned to a commit could change between runs.
        revision, is_local = self.spec.revision or "", Path(self.spec.model).exists()
        recent = self.recent if _COMMIT.fullmatch(revision) and not is_local else None

        def save(keys: Sequence[str], notes: Iterable[Any], vectors: Any) -> None:
            rows = pd.DataFrame({"digest" if is_image else "truncated": [*notes]})
            outputs.save(keys, Table(rows, {"vector": vectors}, {}))

        def work(batches: Iterable[Keys], count: int) -> Iterator[int]:
            encoder, (ahead, behind) = self._encoder(mode.startswith("int8")), tee(batches)
            feed = (Feed.of_images if is_image else Feed.of_texts)(encoder, self.half)
            found = feed.run(([inputs[key] for key in keys] for keys in ahead), count)
            for (vectors, notes), keys in zip(found, behind, strict=True):
                noted = dict(zip(keys, notes, strict=True))
                for key in (k for k in keys if isinstance(noted[k], UnreadableImageError)):
                    if faults is None or self.cluster:
                        raise noted[key]
                    faults[key] = str(noted.pop(key))
                if noted:
                    save([*noted], noted.values(), vectors)
                if recent:
                    each = map(json.dumps, noted.values()), map(bytes, vectors.astype(dtype))
                    keep(recent, maker, zip(noted, *each, strict=True))
                yield len(noted)

        if recent and (held := recall(recent, maker, outputs.missing([*inputs]))):
            keys, notes, vectors = zip(*held, strict=True)
            save(keys, map(json.loads, notes), np.stack([np.frombuffer(v, dtype) for v in vectors]))
        self.computed += fill([outputs], [*inputs], work, self.size, self.cluster, advance)

    @property
    def size(self) -> int:
        """The inputs in a batch."""
        return self.batch_size or saved_at_a_time(resolve_device(self.device))

    def made_by(self, mode: str) -> dict[str, Any]:
        """Everything but its input that a vector depends on."""
        made_by = {"encoder": self.spec.identity, "preprocessing": PREPROCESSING, "mode": mode}
        made_by |= {} if self.half else {"float32": "always"}
        return made_by | ({"weights": self.weights} if self.weights else {})

    def outputs(self, mode: str) -> OutputCache:
        """The cache's vectors of one mode."""
        if mode not in self._outputs:
            exact = {"bits": self.bits} if self.bits > 16 else {}  # never mixed with rounded ones
            self._outputs[mode] = OutputCache(self.cache, self.made_by(mode) | exact, self.bits)
        return self._outputs[mode]

    def _encoder(self, int8: bool) -> "Encoder":
        if (key := (self.spec.name, self.weights, int8)) not in self.loaded:
            self.loaded[key] = (self.load or self._checkpoint)(int8)
        return self.loaded[key]

    def _checkpoint(self, int8: bool) -> "Encoder":
        from mapapsp_core.extract.models.encoders import load_encoder

        return load_encoder(self.spec, self.device, int8)


def _bar(keys: Keys) -> "tqdm[Any]":
    return tqdm(total=len(set(keys)), disable=None, delay=2, leave=False)


def _key(image: ImageSource) -> str:
    """A file is known without opening it. A copy over it may keep its `mtime`, but not `ctime`."""
    if isinstance(image, Path):
        about = image.stat()
        return digest([str(image.resolve()), about.st_size, about.st_mtime_ns, about.st_ctime_ns])
    return sha256(image).hexdigest() if isinstance(image, bytes) else str(digest_or_error(image))
