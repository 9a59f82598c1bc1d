import numpy as np
import pytest
from PIL import Image

from mapapsp_core.data.images import UnreadableImageError, open_image, pixel_digest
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


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (4, 2)).save(tmp_path / "turned.jpg", exif=exif)
    assert open_image(tmp_path / "turned.jpg").size == (2, 4)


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
