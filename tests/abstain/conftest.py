import re

import pytest

from mapapsp_core import build_memory
from tests.miniature import write_image
from tests.support import ROOT


def block(page, language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    return next(code for code in blocks if containing in code)


@pytest.fixture
def photos(tmp_path, hashed, monkeypatch):
    """The working folder, with three photographs and a memory."""
    monkeypatch.chdir(tmp_path)
    for name in ("photos/a.png", "photos/Café.png", "photos/COCO_val2014_000000000042.png"):
        write_image(tmp_path / name)
    build_memory([f"caption {n}" for n in range(20)], "memory", device="cpu")
    return tmp_path
