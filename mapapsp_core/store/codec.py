"""Store unit vectors at 32, 16, 8, 4 or 2 bits a value.

At 32 and 16 bits a row is plain floats. Below that, each dimension is standardised over the
table, and a row is one float32 step followed by a code per value:

    value = mean + spread * step * (code - middle).
"""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.method.vectors import Vectors

# By bits, the step of the uniform quantizer with least error on a unit Gaussian (Max, 1960).
_GAUSSIAN_STEPS = {4: 0.3352, 2: 0.9957}
_ROWS_IN_CACHE = 128


def encode(vectors: Vectors, bits: int) -> tuple[list[bytes], dict[str, Any]]:
    """Return one byte string a row, and the JSON header that `decode` needs."""
    header: dict[str, Any] = {"bits": bits, "dimension": vectors.shape[1]}
    if bits in (16, 32):
        return [row.tobytes() for row in vectors.astype(f"<f{bits // 8}")], header
    if bits not in (2, 4, 8):
        raise ValueError(f"vectors are stored at 2, 4, 8, 16 or 32 bits, not {bits}")
    mean, spread = vectors.mean(axis=0), np.maximum(vectors.std(axis=0), 1e-6)
    standard, middle = (vectors - mean) / spread, (2**bits - 1) / 2
    step = np.abs(standard).max(axis=1, keepdims=True) / middle
    if bits in _GAUSSIAN_STEPS:
        size = np.sqrt((standard**2).mean(axis=1, keepdims=True))
        step = np.minimum(step, _GAUSSIAN_STEPS[bits] * size)
    step = np.maximum(step, 1e-12).astype("<f4")
    codes = np.rint(standard / step + middle).clip(0, 2 * middle).astype(np.uint8)
    shifts = _shifts(bits)
    codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % len(shifts))))
    codes = np.bitwise_or.reduce(codes.reshape(len(codes), -1, len(shifts)) << shifts, axis=2)
    header |= {"mean": _to_text(mean), "spread": _to_text(spread)}
    return [row.tobytes() for row in np.hstack([step.view(np.uint8), codes])], header


def decode(rows: list[bytes], header: dict[str, Any]) -> Vectors:
    """Rebuild float32 unit vectors of shape (n, dimension)."""
    vectors, bits = np.empty((len(rows), header["dimension"]), np.float32), header["bits"]
    scale = [_from_text(header[name]) for name in ("spread", "mean") if name in header]
    for start in range(0, len(rows), _ROWS_IN_CACHE):
        some = rows[start : start + _ROWS_IN_CACHE]
        raw = np.frombuffer(b"".join(some), np.uint8).reshape(len(some), -1)
        block = (
            _dequantized(raw, bits, *scale)
            if scale
            else raw.view(f"<f{bits // 8}").astype(np.float32, copy=False)
        )
        lengths = np.linalg.norm(block, axis=1, keepdims=True)
        np.divide(block, lengths, out=vectors[start : start + len(some)])
    return vectors


def _dequantized(raw: NDArray[np.uint8], bits: int, spread: Vectors, mean: Vectors) -> Vectors:
    step, codes = raw[:, :4].copy().view("<f4"), raw[:, 4:]
    top = 2**bits - 1
    of_byte = (np.arange(256)[:, None] >> _shifts(bits) & top).astype(np.float32) - top / 2
    values: Vectors = of_byte.take(codes, axis=0).reshape(len(raw), -1)[:, : len(mean)]
    values *= step
    values *= spread
    values += mean
    return values


def _shifts(bits: int) -> NDArray[np.uint8]:
    """Where each of a byte's codes lies. The first is in its high bits."""
    return np.arange(8 - bits, -1, -bits).astype(np.uint8)


def _to_text(values: Vectors) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()


def _from_text(text: str) -> Vectors:
    return np.frombuffer(base64.b64decode(text), "<f4")
