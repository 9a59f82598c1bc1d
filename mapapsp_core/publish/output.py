"""Move a finished build into place. Only what a marker shows to be ours is replaced."""

import json
from pathlib import Path

from mapapsp_core.files import write_atomically
from mapapsp_core.publish.notebooks import BuildError
from mapapsp_core.publish.reuse import content
from mapapsp_core.study.results import is_result

_LIST = ".mapapsp-files"  # in html/: the files that a build wrote there
_LEDGER = ".mapapsp-results"  # the checksum of each result file that a build wrote


def our_files(html: Path) -> set[Path]:
    """The files that the last build wrote. A folder that holds someone else's site is refused."""
    if (html / _LIST).is_file():
        names = (html / _LIST).read_text("utf-8").splitlines()
        return _files(html) & {html / name for name in names}
    if _files(html):
        raise BuildError(f"{html} holds files that are not a built book: choose another --out")
    return set()


def publish(site: Path, results: list[Path], out: Path) -> None:
    """Put `site` in `out/html`, and the result files in `out/results`."""
    html, names = out / "html", sorted(path.relative_to(site).as_posix() for path in _files(site))
    ours, ledger = our_files(html), out / _LEDGER
    written = json.loads(ledger.read_bytes()) if ledger.exists() else {}
    foreign = _files(html).intersection(html / name for name in names) - ours
    for path in (out / "results" / result.name for result in results):
        if path.exists() and content(path) != written.get(path.name) and not is_result(path):
            foreign.add(path)
    if foreign:
        raise BuildError(
            f"{min(foreign)} was not written by mapapsp, or has been edited: "
            "move it, or choose another --out"
        )
    for result in results:
        write_atomically(out / "results" / result.name, result.read_bytes())
        written[result.name] = content(result)
        write_atomically(ledger, json.dumps(written).encode())
    write_atomically(html / _LIST, "\n".join(names).encode())  # first, in case we are killed
    for path in ours - {html / name for name in names}:
        path.unlink()
    for name in names:
        (html / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).replace(html / name)


def _files(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if path.is_file()}
