"""Open images as an encoder should see them, and recognise identical ones."""

import hashlib
import io
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from mapapsp_core.devices import on_every_core

ImageSource = Path | bytes | Image.Image

MAX_PIXELS = 2048 * 2048  # kept of a larger image: no encoder sees as many
_NEED_PLUGINS = (".heic", ".heif", ".avif")  # which some builds of Pillow lack
_ORIENTATION = 0x0112
# Pillow's `exif_transpose` also rewrites the other tags, and fails on odd ones.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
PngImagePlugin.MAX_TEXT_CHUNK = 32 << 20  # a printer's colour profile passes Pillow's 1 MB


class UnreadableImageError(ValueError):
    """An image file that is missing, cut short or not an image."""


def image_files(folder: Path, pattern: str) -> list[Path]:
    """The files that match, and are named as images are."""
    return sorted(path for path in folder.glob(pattern) if path.suffix.lower() in image_endings())


@cache
def image_endings() -> set[str]:
    """Such as `.jpg`."""
    return {*Image.registered_extensions(), *_NEED_PLUGINS, ".dcm"}


def open_image(source: ImageSource) -> Image.Image:
    """Decode to upright 8-bit RGB of at most `MAX_PIXELS`, with any transparency over white."""
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    try:
        if isinstance(source, Image.Image):
            return _plain(source).copy()  # the caller's own must not change
        if isinstance(source, Path) and suffix == ".dcm":
            return _plain(_open_dicom(source))
        with (
            _quiet_about_size(),
            Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as file,
        ):
            file.draft(None, (1024, 1024))  # a JPEG of twice that or more is decoded smaller
            return _plain(file)
    except ImportError:
        raise
    except Exception as error:  # decoders raise every kind, and no one image may end a run
        name = source if isinstance(source, Path) else "the embedded image"
        convert = f"{suffix[1:].upper()} cannot be read: convert it to JPEG"
        reason = convert if suffix in _NEED_PLUGINS else error
        reason = "there is not enough memory" if isinstance(error, MemoryError) else reason
        raise UnreadableImageError(f"{name}: {reason}") from error


def _quiet_about_size() -> "warnings.catch_warnings[None]":
    return warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)


def _plain(image: Image.Image) -> Image.Image:
    image.load()
    turn = _UPRIGHT.get(image.getexif().get(_ORIENTATION, 1))
    if image.mode[0] in "IF":
        image = _eight_bit(np.asarray(image))
    if image.mode != (mode := "RGBA" if image.has_transparency_data else "RGB"):
        image = image.convert(mode)
    if (scale := (MAX_PIXELS / (image.width * image.height)) ** 0.5) < 1:
        image = image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image if turn is None else image.transpose(turn)


def _eight_bit(values: np.ndarray) -> Image.Image:
    """Cameras and scanners store 10 or 12 bits in 16: white is the least depth that fits."""
    whites = [1] if values.dtype.kind == "f" else []
    whites += [2**bits - 1 for bits in (8, 10, 12, 14)]
    white = next((white for white in whites if values.max() <= white), 2**16 - 1)
    greys = values.clip(0, white).astype(np.float32)
    greys /= white / 255
    return Image.fromarray(greys.astype(np.uint8))


def _open_dicom(path: Path) -> Image.Image:
    """Stretched to the full range of greys, with bone white."""
    import pydicom

    file = pydicom.dcmread(path)
    pixels = file.pixel_array.astype(np.float64)
    pixels = -pixels if file.PhotometricInterpretation == "MONOCHROME1" else pixels
    greys = 255 * (pixels - pixels.min()) / max(np.ptp(pixels), 1)
    return Image.fromarray(greys.round().astype(np.uint8))


def pixel_digest(source: ImageSource) -> str:
    """A fingerprint of the decoded picture, which ignores the file's name, format and metadata."""
    return digest_of(open_image(source))


def digest_or_error(source: ImageSource) -> str | UnreadableImageError:
    """`pixel_digest`, or why there is none."""
    try:
        return pixel_digest(source)
    except UnreadableImageError as error:
        return UnreadableImageError(str(error))  # the first one's traceback holds the pixels


def pixel_digests(files: Sequence[Path | bytes]) -> Iterator[str | UnreadableImageError]:
    """`digest_or_error` of each."""
    with _quiet_about_size():  # threads share the filters, and may restore each other's
        yield from on_every_core(digest_or_error, files)


def digest_of(image: Image.Image) -> str:
    """`pixel_digest` for what `open_image` gave."""
    fingerprint = hashlib.sha256(str(image.size).encode())
    fingerprint.update(image.tobytes())
    return fingerprint.hexdigest()[:24]
