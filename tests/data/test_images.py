import warnings

import numpy as np
import pytest
from PIL import Image, ImageOps

from mapapsp_core.data.images import (
    MAX_PIXELS,
    UnreadableImageError,
    open_image,
    pixel_digest,
    pixel_digests,
)
from mapapsp_core.data.overlap import OverlapError, check_no_overlap
from tests.miniature import write_image


@pytest.mark.parametrize(
    ("image", "name", "pixel"),
    [
        (Image.new("L", (2, 2), 100), "grey.png", (100, 100, 100)),
        (Image.fromarray(np.full((2, 2), 100 * 257, "u2")), "deep.png", (100, 100, 100)),
        (Image.new("RGBA", (2, 2), (0, 0, 0, 0)), "clear.png", (255, 255, 255)),
        (Image.new("CMYK", (2, 2), (0, 255, 255, 0)), "print.tif", (255, 0, 0)),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, image, name, pixel):
    image.save(tmp_path / name)
    assert open_image(tmp_path / name).getpixel((0, 0)) == pixel


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_picture_is_the_same_at_any_depth(tmp_path, bits):
    greys = np.arange(4, 196).reshape(12, 16)
    Image.fromarray((greys << bits - 8).astype("u2")).save(tmp_path / "deep.png")
    assert np.asarray(open_image(tmp_path / "deep.png"))[..., 0] == pytest.approx(greys, abs=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_as_pillow_applies_it(tmp_path, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(np.arange(8, dtype="u1").reshape(2, 4)).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as file:
        expected = ImageOps.exif_transpose(file).convert("RGB")
    assert np.array_equal(open_image(tmp_path / "a.png"), expected)


def test_an_odd_exif_tag_does_no_harm(tmp_path):
    turned = b"\x12\x01\x03\0\1\0\0\0\6\0\0\0"
    resolution_as_text = b"\x1a\x01\x02\0\3\0\0\x0072\0\0"
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + turned + resolution_as_text + bytes(4)
    Image.new("RGB", (4, 2)).save(tmp_path / "phone.jpg", exif=exif)
    assert open_image(tmp_path / "phone.jpg").size == (2, 4)


def test_a_large_image_is_reduced(tmp_path):
    Image.new("L", (4000, 2000), 100).save(tmp_path / "large.jpg")
    width, height = open_image(tmp_path / "large.jpg").size
    assert (width // height, width * height) == (2, pytest.approx(MAX_PIXELS, rel=0.01))


def test_a_large_colour_profile_is_read_and_heic_has_a_remedy(tmp_path):
    Image.new("RGB", (2, 2), "red").save(tmp_path / "print.png", icc_profile=bytes(1_200_000))
    assert open_image(tmp_path / "print.png").getpixel((0, 0)) == (255, 0, 0)
    (tmp_path / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(UnreadableImageError, match="convert it to JPEG"):
        open_image(tmp_path / "phone.HEIC")


def test_a_file_cut_short_is_unreadable(tmp_path):
    write_image(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UnreadableImageError, match=r"cut\.jpg"):
        open_image(path)


def test_a_copy_in_another_format_has_the_same_digest(tmp_path):
    write_image(tmp_path / "a.jpg")
    write_image(tmp_path / "other.jpg")
    open_image(tmp_path / "a.jpg").save(tmp_path / "b.png")
    a, b, other = (pixel_digest(tmp_path / name) for name in ("a.jpg", "b.png", "other.jpg"))
    assert a == b != other


def test_overlap_by_id_or_by_pixels():
    check_no_overlap({"a": None, "b": "1"}, {"c": None, "d": "2"})
    with pytest.raises(OverlapError, match=r"2 image.*: a, b \(the same picture as d\)"):
        check_no_overlap({"a": None, "b": "1"}, {"a": "3", "d": "1"})


def test_changing_an_opened_image_leaves_the_callers_own():
    own = Image.new("RGB", (8, 8))
    open_image(own).thumbnail((2, 2))
    assert own.size == (8, 8)


def test_many_digests_keep_their_order_and_the_warning_filters(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(200)]
    for path in paths[1:]:
        write_image(path)
    filters = list(warnings.filters)
    missing, *found = pixel_digests(paths)
    assert warnings.filters == filters
    assert isinstance(missing, UnreadableImageError)
    assert found == [*map(pixel_digest, paths[1:])]
