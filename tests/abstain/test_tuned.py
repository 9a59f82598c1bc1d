import json

import pytest

from mapapsp_core import Scorer
from tests.miniature import write
from tests.support import ROOT

ROWS = [{"image": "photos/a.png", "prediction": "a dog"}]
MODULE = """from mapapsp_core import scores
same = scores.{0}(constants={{"image_neighbours": 15}})
other = scores.{0}(constants={{"image_neighbours": 4}})
"""


@pytest.mark.parametrize("kind", ["fused", "consensus"])
def test_a_threshold_is_refused_exactly_when_a_constant_differs(photos, kind):
    (photos / f"my_{kind}.py").write_text(MODULE.format(kind.title()))
    signature = Scorer("memory", method=kind).score(ROWS)["scorer"][0]
    fields = json.loads((ROOT / "tests/formats/threshold_v2.json").read_bytes())
    threshold = write(photos / "t.json", fields | {"scorer": signature})
    assert "accept" in Scorer("memory", method=f"my_{kind}:same").score(ROWS, threshold=threshold)
    with pytest.raises(ValueError, match="another"):
        Scorer("memory", method=f"my_{kind}:other").score(ROWS, threshold=threshold)
