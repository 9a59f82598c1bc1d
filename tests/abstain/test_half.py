import pytest

from mapapsp_core import build_memory
from tests.miniature import write_image


@pytest.mark.parametrize("has_image", [False, True])
def test_only_a_memory_without_images_is_embedded_in_16_bits(hashed, tmp_path, has_image):
    asked = []
    hashed.embed_tokens = lambda rows, half: asked.append(half) or hashed.embed_texts(rows)
    write_image(image := tmp_path / "a.png")
    build_memory([{"caption": "a cat"} | ({"image": image} if has_image else {})], tmp_path / "out")
    assert asked == [not has_image]
