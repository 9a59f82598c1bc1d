"""Store a long list of unit vectors in about two bits a value, by its principal components.

Embeddings vary far more in some directions than in others. So each vector's coordinates on the
list's principal axes are rounded to whole steps, and a Huffman code spends few bits on the many
that are small. For the same error, that takes a little over half the room of `codec`.
"""

import hashlib
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from mapapsp_core.files import digest, replacing, shared_folder
from mapapsp_core.method.vectors import Vectors

# The axes are stored as whole numbers too, so that decoding is exact on every machine.
_AXIS_LENGTH, _LARGEST_CODE = 100, 127


def encode(vectors: Vectors, step: float) -> tuple[bytes, dict[str, Any]]:
    """One byte string, and the JSON header that `decode` needs.

    `step` is in units of a value's standard deviation, averaged over the dimensions.
    """
    mean = vectors.mean(axis=0, dtype=np.float64)
    centred = vectors - mean
    axes = np.rint(np.linalg.eigh(centred.T @ centred).eigenvectors.T * _AXIS_LENGTH)
    unit = max(step * float(centred.std()), 1e-9) / _AXIS_LENGTH
    coordinates = np.linalg.solve(unit * axes.T, centred.T)
    strides = np.ceil(np.abs(coordinates).max(axis=1) / _LARGEST_CODE).clip(1)
    codes = np.rint(coordinates / strides[:, None])
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    packed = packer.compress(axes.astype("i1").tobytes() + codes.astype("i1").tobytes())
    header = {"step": step, "unit": unit, "mean": mean.tolist(), "strides": strides.tolist()}
    return packed + packer.flush(), header


def decode(packed: bytes, header: dict[str, Any]) -> Vectors:
    """Rebuild float32 unit vectors of shape (n, dimension). A build's notebooks do so only once."""
    if not (folder := shared_folder()):
        return _rebuilt(packed, header)
    path = Path(folder, f"{digest([hashlib.sha256(packed).hexdigest(), header])}.npy")
    with FileLock(path.with_suffix(".lock")):  # Windows cannot replace a file that another maps
        if not path.exists():
            with replacing(path) as file:
                np.save(file, _rebuilt(packed, header))
    return np.asarray(np.load(path, mmap_mode="c"))


def _rebuilt(packed: bytes, header: dict[str, Any]) -> Vectors:
    mean, strides = (np.array(header[name], np.float32) for name in ("mean", "strides"))
    values, dimension = np.frombuffer(zlib.decompress(packed), np.int8), len(mean)
    axes, codes = (part.reshape(dimension, -1) for part in np.split(values, [dimension**2]))
    vectors: Vectors = codes.T.astype(np.float32) @ (axes * strides[:, None])
    vectors *= header["unit"]
    vectors += mean
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return vectors


def most_bits(step: float) -> float:
    """About the bits that a value takes if no direction varies more than another."""
    return max(math.log2(math.sqrt(2 * math.pi * math.e) / step), 2)
