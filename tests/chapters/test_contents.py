import re
from collections import Counter

import pytest

from mapapsp_core.chapters.contents import as_printed, contents_table, paper_contents
from mapapsp_core.study.paper import printed
from tests.support import RESULTS, ROOT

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


def test_a_value_that_stands_beside_two_encoders_is_counted_once():
    counts = re.findall(r"\[(Table \S+)\].* beside (\d+) of its (\d+)", contents_table(RESULTS))
    found = {name: (int(ours), int(all_)) for name, ours, all_ in counts}
    # We lack only Winoground's column.
    assert [found[f"Table {n}"] for n in ("3", "6", "C.1")] == [(44, 48), (36, 40), (44, 48)]


@pytest.mark.parametrize("name", ["table_4", "table_5"])
def test_a_table_as_printed_has_every_value(name):
    shown = re.findall(r">(0\.\d{3})<", as_printed(name)._repr_html_())
    assert Counter(map(float, shown)) == Counter(printed(name)["paper_value"])
