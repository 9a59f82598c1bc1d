"""The course as one small download: the lessons, our package, and the features that they read."""

import re
from collections.abc import Iterator
from importlib.metadata import requires
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mapapsp_core.course.copies import student_copies
from mapapsp_core.files import bundled

_PACKAGE = Path(__file__).resolve().parents[1]
_TABLES = (  # of the snapshot. A lesson that reads another must add it here.
    "gallery*/*",
    "cc3m/captions",
    "flickr8k/images",
    "flickr8k/predictions-blip2",
    "flickr8k/negatives-blip2-all_nouns",
    "flickr8k/swappable",
    *(
        f"{name}/{kind}"
        for name in ("flowers", "pets", "ucf101")
        for kind in ("images", "classes-paper")
    ),
    "sugarcrepe/images",
    "sugarcrepe/pairs",
    "coco_truth/images",
    *(f"coco_truth/{k}-long" for k in ("predictions", "sentences", "words", "claims", "chair")),
)
_README = """A course on selective prediction. With Python 3.11 or later, in this folder:

    python3 -m venv .venv
    .venv/bin/python -m pip install -r requirements.txt jupyterlab
    .venv/bin/python -m jupyterlab 1_saying_no.ipynb

On Windows, take Python 3.14 or older. Write py for python3, and .venv\\Scripts\\python for
.venv/bin/python.
Keep the lessons in this folder: they import mapapsp_core from it.

The code and text are under the MIT licence. The features come from public benchmarks, some of
which are for research and teaching only. The book's page on the data credits each.
"""


def write_course(path: Path, repository: str = "") -> None:
    """Write a zip file that unpacks to the folder `course`. It holds no solution."""
    files = {"README.txt": _README.encode(), "requirements.txt": _requirements().encode()}
    files |= student_copies(repository) | {name: file.read_bytes() for name, file in _package()}
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(f"course/{name}")  # undated, so that each build gives the same bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED, compresslevel=1)


def _package() -> Iterator[tuple[str, Path]]:
    """Its files as a wheel lays them out, with only a part of the snapshot."""
    for path in sorted(_PACKAGE.rglob("*.py")):
        yield path.relative_to(_PACKAGE.parent).as_posix(), path
    manifests = bundled("data_manifests")
    tables = [f"snapshot/siglip_b16/{name}.parquet" for name in _TABLES]
    for pattern in ("**/*.yaml", "*.json", "splits/**/*.json", *tables):
        for path in sorted(manifests.glob(pattern)):
            yield f"mapapsp_core/_bundled/{path.relative_to(manifests.parent).as_posix()}", path


def _requirements() -> str:
    """Those of the package and of its `course` extra."""
    lines = (
        re.sub(r""" *; *extra == ['"]course['"]""", "", line) for line in requires("mapapsp") or []
    )
    return "".join(f"{line}\n" for line in lines if "extra ==" not in line)
