"""The boundary at which arrays become unit vectors."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]


class _Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


def unit(vectors: ArrayLike, name: str, ndim: int = 2) -> Vectors:
    """Contiguous float32 vectors of length 1 along the last axis, or an error that names them."""
    array = np.ascontiguousarray(vectors, dtype=np.float32)
    if not array.size:
        raise ValueError(f"{name} are empty: at least one vector is needed")
    if array.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} axes, not the shape {array.shape}")
    lengths = np.sqrt(np.einsum("...d,...d->...", array, array))[..., None]
    if not np.isfinite(lengths).all():
        raise ValueError(f"{name} hold NaN or infinite values")
    if not lengths.all():
        raise ValueError(f"{name} hold a zero vector, which has no direction")
    return array if np.allclose(lengths, 1, rtol=0, atol=1e-6) else array / lengths


def check_dimensions(first: _Shaped, second: _Shaped, names: str) -> None:
    """Vectors of different sizes cannot have come from one encoder."""
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(
            f"{names} have {first.shape[-1]} and {second.shape[-1]} dimensions: "
            "one of them comes from another encoder"
        )


def distinct_rows(array: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each distinct row first occurs, and which of those each row equals."""
    first_of: dict[bytes, int] = {}
    firsts = [first_of.setdefault(row.tobytes(), number) for number, row in enumerate(array)]
    return np.unique(firsts, return_inverse=True)


def spans(count: int, size: int) -> list[slice]:
    """Consecutive slices of `count` rows, each of about `size` and at least one."""
    step = max(1, size)
    return [slice(first, first + step) for first in range(0, count, step)]
