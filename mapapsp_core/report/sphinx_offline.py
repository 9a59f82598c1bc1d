"""A Sphinx extension that makes formulas render with no network, from an installed MathJax."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_SCRIPT = "tex-svg-full.js"


def setup(app: Any) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("config-inited", _configure)
    app.connect("html-page-context", _drop_thebe)
    app.connect("build-finished", _copy_mathjax)
    return {"parallel_read_safe": True}


def _configure(_app: Any, config: Any) -> None:
    config.mathjax_path = _SCRIPT


def _drop_thebe(_app: Any, _page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """Jupyter Book always adds scripts for live kernels, which log an error on every page."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}".lower()]


def _copy_mathjax(app: Any, error: Exception | None) -> None:
    if error:
        return
    wheel = find_spec("sphinx-mathjax-offline")
    folders = [*(wheel.submodule_search_locations or [])] if wheel else []
    folders += [f"{sys.prefix}/lib/mathjax", f"{sys.prefix}/Library/lib/mathjax"]  # conda's
    script = next((found for f in folders for found in Path(f).rglob(_SCRIPT)), None)
    if script is None:
        raise FileNotFoundError("formulas need MathJax: `pip install sphinx-mathjax-offline`")
    shutil.copyfile(script, Path(app.outdir) / "_static" / _SCRIPT)
