import re
from collections import Counter

import pytest

from mapapsp_core import compare, scores
from mapapsp_core.chapters.contents import contents_table, paper_contents, stand_ins
from mapapsp_core.study.paper import printed
from tests.support import ROOT

TABLES = [entry["name"] for entry in paper_contents() if re.match(r"Table (?!1$)", entry["name"])]


@pytest.fixture(scope="module")
def paper(real_data):
    if not (path := real_data.parent / "paper.md").exists():
        pytest.skip("needs the paper's text, as paper.md beside the data folder")
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", TABLES)
def test_a_copied_table_holds_the_numbers_that_the_paper_prints(paper, name):
    body = paper.split(f"\n\n{name}:")[0].split("\n\n")[-1]
    numbers = Counter(float(text) for text in re.findall(r"\d+\.\d{2,3}", body))
    assert (
        Counter(printed(name.lower().replace(" ", "_").replace(".", ""))["paper_value"]) == numbers
    )


def test_the_contents_list_every_table(paper):
    assert {*TABLES, "Table 1"} == set(re.findall(r"^(Table [A-C.\d]+):", paper, re.M))
    assert len(TABLES) == len(list((ROOT / "data_manifests/paper").glob("*.csv")))


def test_a_value_that_stands_beside_two_encoders_is_counted_once(tmp_path):
    encoders = ["siglip_b16", "siglip_so400m"]
    how = {"datasets": ["pets", "flickr8k"], "resamples": 100, "results": tmp_path}
    compare({"PAPSP": scores.Papsp()}, encoder=encoders, table="table_6", **how).save()
    (line,) = re.findall(r".*\[Table 6\].*", contents_table(tmp_path))
    # SO400M on Pets is the paper's own set-up, and Flickr8k stands in for Flickr30k.
    assert line.replace(" ", "").endswith("|40|1|1|38|")
    assert "Flickr8k replaces Flickr30k" in stand_ins(tmp_path)
