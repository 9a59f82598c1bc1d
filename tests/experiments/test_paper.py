import re
from collections import Counter

import pytest

from mapapsp_core.experiments.audit import audit
from mapapsp_core.experiments.paper import printed
from mapapsp_core.report.contents import paper_contents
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


# Worked out from the printed page.
@pytest.mark.parametrize(
    ("words", "cells", "mismatches"),
    [
        ("gains for the small", 12, {("flickr30k", 3.25, 0.32), ("winoground", 3.00, 11.63)}),
        ("gains for the large", 12, set()),
        ("Table 6's last row", 10, {("pets", 0.088, 0.114), ("ucf101", 0.114, 0.088)}),
        ("Pets and UCF-101 exchanged", 10, set()),
        ("under Table A.1's headings", 48, set()),
        ("BLIP-2 row", 4, set()),
        ("Phi-3.5 row", 4, set()),
        ("K = 15 row", 12, {("flowers", 0.063, 0.065), ("ucf101", 0.088, 0.089)}),
        ("The proxy alone", 10, {("ucf101", 0.147, 0.143), ("whatsup", 0.231, 0.231)}),
    ],
)
def test_the_audit_finds_what_a_reader_can(words, cells, mismatches):
    (check,) = (check for check in audit() if words in check.statement)
    assert check.cells == cells
    assert {(m.dataset, m.found, m.expected) for m in check.mismatches} == mismatches


def test_table_6s_baseline_is_higher_in_every_column_as_the_chapter_says():
    (check,) = (check for check in audit() if "Table 6's first row" in check.statement)
    assert sum(m.found > m.expected for m in check.mismatches) == check.cells
