import nbformat
import pytest

from mapapsp_core.study.settings import Settings
from tests.support import ROOT


@pytest.mark.parametrize("text", ["a,b", "[a, b]", "['a', \"b\"]", ["a", "b"]])
def test_a_list_may_arrive_as_text(text):
    assert Settings.parse({"memory": text}).memory == ("a", "b")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"temprature": 1}, "unknown parameter 'temprature': did you mean temperature"),
        ({"k": 3}, "did you mean K"),
        ({"K": "many"}, "K = 'many'"),
        ({"K": 2.5}, "K = 2.5"),
        ({"K": True}, "K = True"),
        ({"K": 0}, "K = 0"),
        ({"temperature": "nan"}, "temperature = 'nan'"),
        ({"variant": "i2t"}, "i2tr"),
        ({"memory": ""}, "memory"),
    ],
)
def test_a_bad_parameter_is_named(values, message):
    with pytest.raises(ValueError, match=message):
        Settings.parse(values)


def test_a_notebook_refuses_a_misspelt_injected_parameter_but_not_its_own_variables():
    namespace = {"In": ["", "K = None", "# Parameters\nK = 3\n"], "K": 3, "table": 1, "betta": 1}
    assert Settings.from_notebook(namespace).K == 3
    with pytest.raises(ValueError, match="'betta'"):
        Settings.from_notebook(namespace | {"In": ["# Parameters\nbetta = 1\n"]})


OWN_DEFAULTS = {
    "open_settings": {"part"},
    "fused": {"retrieval_sets"},
    "medical": {"retrieval_sets"},
    "gallery": {"examples", "memory"},
    "negatives": {"examples"},
    "own_model": {"risk"},
    "claims": {"repeats"},
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_notebooks_have_the_default_settings_and_no_outputs(path):
    cells = nbformat.read(path, as_version=4).cells
    (source,) = (cell.source for cell in cells if "parameters" in cell.metadata.get("tags", []))
    exec(source, {}, values := {})
    own = OWN_DEFAULTS.get(path.stem, set())
    found, usual = (s.model_dump(exclude=own) for s in (Settings.parse(values), Settings()))
    assert found == usual
    assert not any(cell.get("outputs") for cell in cells)
