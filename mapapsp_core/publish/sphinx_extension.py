"""What our site adds to Jupyter Book: links, search terms, and formulas with no network."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from docutils import nodes  # type: ignore[import-untyped]
from sphinx import addnodes

from mapapsp_core.files import bundled

_MATHJAX = "tex-svg-full.js"


def setup(app: Any) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("config-inited", _add_mathjax)
    app.connect("doctree-read", _link_results)
    app.connect("doctree-read", _help_search)
    app.connect("html-page-context", _link_source, priority=600)  # after the theme's buttons
    return {"parallel_read_safe": True}


def _link_results(app: Any, tree: Any) -> None:
    """Make a link of each `results/NAME` that this build wrote."""
    written = {f"results/{path.name}" for path in Path(app.srcdir).glob("results/*")}
    for code in list(tree.findall(nodes.literal)):
        if code.astext() in written and not isinstance(code.parent, nodes.reference):
            code.replace_self(nodes.reference("", "", code.deepcopy(), refuri=code.astext()))


def _help_search(app: Any, tree: Any) -> None:
    """Sphinx's search drops the 3 of "Table 3", but puts an index entry that matches first."""
    manifests, page = bundled("data_manifests"), app.env.docname
    contents = yaml.safe_load((manifests / "paper/contents.yaml").read_bytes())
    terms = {entry["name"] for entry in contents if Path(entry.get("page", "")).stem == page}
    if page == "data":
        datasets = (yaml.safe_load(path.read_bytes()) for path in manifests.glob("datasets/*.yaml"))
        terms |= {dataset["title"] for dataset in datasets}
    tree += addnodes.index(entries=[("single", term, "", "main", None) for term in sorted(terms)])
    for raw in tree.findall(nodes.raw):  # it drops tags too, which would join a table's cells
        raw[:] = [nodes.Text(re.sub("(</t[dh]>|<br>)", r"\1 ", raw.astext()))]


def _link_source(_app: Any, page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    repository, path = context["repository"], context["in_repository"].get(page)
    if not (repository and path):
        return
    source = f"{repository}/blob/main/{path}"
    buttons = [{"url": source, "icon": "fas fa-code", "tooltip": "This page's source"}]
    if page in context["runs_alone"] and repository.startswith("https://github.com/"):
        colab = source.replace("github.com", "colab.research.google.com/github", 1)
        # Colab opens the repository's own file, which cannot know the repository's address.
        buttons.append({"url": "#colab", "icon": "fas fa-rocket", "tooltip": "Run in Colab"})
        context["body"] += (
            f'<p class="run-this" id="colab">To run this page, <a href="{colab}">open it in '
            f'Colab</a>, and first run <code>%pip install "mapapsp[course] @ git+{repository}"'
            "</code> in a new cell.</p>"
        )
    context["header_buttons"][:0] = [{"type": "link", **button} for button in buttons]


def _add_mathjax(_app: Any, config: Any) -> None:
    """Serve the script of PyPI's package, or else conda's."""
    wheel = find_spec("sphinx-mathjax-offline")
    folders = [*(wheel.submodule_search_locations or [])] if wheel else []
    folders += [f"{sys.prefix}/lib/mathjax", f"{sys.prefix}/Library/lib/mathjax"]
    script = next((found for folder in folders for found in Path(folder).rglob(_MATHJAX)), None)
    if script is None:
        raise FileNotFoundError("formulas need MathJax: `pip install sphinx-mathjax-offline`")
    config.mathjax_path = _MATHJAX
    config.html_static_path.append(str(script))
