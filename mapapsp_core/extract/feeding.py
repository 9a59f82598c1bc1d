"""Feed an encoder: other processes decode and tokenize the next batches while it runs."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import current_process
from typing import TYPE_CHECKING, Any

import numpy as np

from mapapsp_core.data.images import ImageSource, UnreadableImageError, digest_of, open_image
from mapapsp_core.devices import MOST_LOADERS
from mapapsp_core.method.vectors import Vectors, spans

if TYPE_CHECKING:
    from mapapsp_core.extract.models.encoders import Encoder

# From some inputs: what the model reads of those that it can, and a note on each input.
Prepare = Callable[[Sequence[Any]], tuple[Iterable[Any], list[Any]]]
Piece = tuple[Any, bool]  # a part of a batch, and whether it is the last

_IMAGES_IN_A_PIECE, _TEXTS_IN_A_PIECE = 32, 1024
_PIECES_AHEAD = 4


@dataclass(frozen=True)
class Feed:
    """One kind of input on its way to an encoder."""

    prepare: Prepare
    embed: Callable[[list[Any]], Vectors]
    piece: int  # the inputs that a loader takes at once
    loaders: int

    @classmethod
    def of_texts(cls, encoder: "Encoder", half: bool = False) -> "Feed":
        """Each note says whether the text was cut."""
        embed = partial(encoder.embed_tokens, half=half)
        return cls(encoder.prepare_texts, embed, _TEXTS_IN_A_PIECE, encoder.loaders)

    @classmethod
    def of_images(cls, encoder: "Encoder", half: bool = False) -> "Feed":
        """Each note is the digest of the image's pixels, or the error of opening it."""
        embed = partial(encoder.embed_pixels, half=half)
        return cls(partial(_opened, encoder), embed, _IMAGES_IN_A_PIECE, encoder.loaders)

    def run(
        self, batches: Iterable[Sequence[Any]], count: int
    ) -> Iterator[tuple[Vectors, list[Any]]]:
        """Each batch's vectors and notes, in order. `count` inputs are expected in all."""
        rows: list[Any] = []
        notes: list[Any] = []
        for prepared, is_last in self._prepared(self._pieces(batches), count):
            rows.extend(prepared[0])
            notes.extend(prepared[1])
            if is_last:
                yield self.embed(rows) if rows else np.empty((0, 0), np.float32), notes
                rows, notes = [], []

    def __getitem__(self, piece: Piece) -> Piece:
        """As a `Dataset`."""
        return self.prepare(piece[0]), piece[1]

    def _pieces(self, batches: Iterable[Sequence[Any]]) -> Iterator[Piece]:
        for batch in batches:
            for span in spans(len(batch), self.piece):
                yield batch[span], span.stop >= len(batch)

    def _prepared(self, pieces: Iterator[Piece], count: int) -> Iterable[Piece]:
        # Without fork, each loader would import torch again, and run a user's script again.
        can_fork = sys.platform == "linux" and not current_process().daemon
        loaders = min(self.loaders, MOST_LOADERS, count // (_PIECES_AHEAD * self.piece))
        if not (loaders and can_fork):
            return map(self.__getitem__, pieces)
        from torch.utils.data import DataLoader

        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or it warns in each loader
        # Arrays come back through pipes. Tensors need shared memory, which containers lack.
        return DataLoader(
            self,  # type: ignore[arg-type]
            batch_size=None,
            sampler=pieces,
            num_workers=loaders,
            collate_fn=lambda piece: piece,
            multiprocessing_context="fork",
            prefetch_factor=_PIECES_AHEAD,
        )


def _opened(encoder: "Encoder", sources: Sequence[ImageSource]) -> tuple[list[Any], list[Any]]:
    """One at a time, so that a large image is small before the next is decoded."""
    rows, notes = [], list[str | UnreadableImageError]()
    for source in sources:
        try:
            image = open_image(source)
        except UnreadableImageError as error:
            notes.append(UnreadableImageError(str(error)))  # whose traceback holds no pixels
        else:
            rows.append(encoder.prepare_images([image])[0])
            notes.append(digest_of(image))
    return rows, notes
