import re

import numpy as np
import pytest

from mapapsp_core.chapters import encoders, index, memory_size
from mapapsp_core.report import figures, findings, style, tables
from mapapsp_core.report.pooling import gains, pooled_by
from mapapsp_core.study.results import load_results, to_frame
from tests.support import RESULTS, ROOT


def rows(case, name, area, low, high, task="classification", **more):
    """A score's area, and its gain with both intervals."""
    row = {"dataset": case, "case": case, "task": task, "method": name, "n": 9, "error_rate": 0.5}
    gain = row | more | {"against": "Base", "value": (low + high) / 2}
    return [
        row | more | {"metric": "aurc", "value": area, "ci_low": area - 0.1, "ci_high": area + 0.1},
        gain | {"metric": "gain", "ci_low": low, "ci_high": high},
        gain | {"metric": "gain_adjusted", "ci_low": low - 2, "ci_high": high + 2},
    ]


@pytest.fixture
def frame():
    base = [rows(case, "Base", 0.4, 0, 0)[0] for case in "abc"]
    ours = [*rows("a", "<Mine>", 0.2, 10, 30), *rows("b", "<Mine>", 0.3, 1, 9)]
    ours += rows("c", "<Mine>", 0.5, -30, -10, "matching")
    ours[0]["paper_value"] = 0.25
    return to_frame([*base[:2], base[2] | {"task": "matching"}, *ours])


def test_a_cell_is_marked_by_its_wider_interval_and_keeps_the_papers_value_apart(frame):
    (table,) = tables.results(frame).parts
    clear, unclear = (row[2] for row in table.sections["Classification"])
    assert (clear.text, clear.detail, clear.aside) == (
        "0.200 ▲",
        "+20% (+10 to +30)",
        "paper 0.250",
    )
    assert (unclear.text, table.sections["Matching"][0][2].text) == ("0.300", "0.500 ▼")
    assert "&lt;Mine&gt;" in table._repr_html_()


@pytest.mark.parametrize("cases", ["ab", "abcdef"])
def test_a_wide_table_loses_no_score(cases):
    names = [f"score {n}" for n in range(11)]
    wide = to_frame(
        row
        for case in cases
        for n, name in enumerate(names)
        for row in rows(case, name, n / 20, 1, 3)
    )
    html = tables.results(wide)._repr_html_()
    assert all(html.count(f">{n / 20:.3f}") == len(cases) for n in range(1, 11))
    assert len(set(style.looks(wide).values())) == 11


def test_two_rows_with_one_name_are_refused(frame):
    with pytest.raises(ValueError, match="two rows are both a and Base"):
        tables.results(to_frame([*frame.to_dict("records"), rows("a", "Base", 0.1, 0, 0)[0]]))


def test_the_finding_comes_in_words_first(frame):
    first = findings.by_task(frame).splitlines()[0]
    assert first == r"- **\<Mine\>** is better than Base in classification, and worse in matching."


def test_a_gain_on_fewer_data_sets_than_its_neighbours_says_so(frame):
    said = findings.by_task(to_frame([*frame.to_dict("records"), *rows("a", "Part", 0.2, 10, 30)]))
    whole, part = (" ".join(re.findall(f".*{name}.*", said)) for name in ("Mine", "Part"))
    assert "In classification, this rests on only some data sets." in part
    assert "on 1 of 2 data sets" in part
    assert "data sets" not in whole


def test_encoders_are_pooled_over_the_data_sets_that_both_have():
    cells = [("a", "small"), ("b", "small"), ("a", "large")]
    found = [row for case, own in cells for row in rows(case, "Mine", 0.2, 10, 30, sp_vlm=own)]
    found += rows("b", "Mine", 0.2, 10, 30, sp_vlm="large", status="not_run")
    found += rows("a", "Other", 0.2, 10, 30, sp_vlm="small")
    shared = encoders.shared_cells(to_frame(found))[["dataset", "method", "sp_vlm"]]
    assert set(shared.itertuples(index=False)) == {("a", "Mine", "small"), ("a", "Mine", "large")}
    assert encoders.shared_summary(to_frame(found)).startswith("The shared data sets are a.\n")


def test_it_is_said_where_the_encoder_changes_an_answer():
    def both(task, name, *intervals):
        return [
            r
            for e, i in zip("bc", intervals, strict=True)
            for r in rows(task, name, 0.2, *i, task, sp_vlm=e)
        ]

    same = both("matching", "M", (1, 9), (20, 30)) + both("captioning", "M", (-9, 9), (-1, 30))
    assert encoders.changed_answers(to_frame(same)).startswith("It changes no score's answer")
    other = both("captioning", "N", (-9, 9), (1, 9))
    said = encoders.changed_answers(to_frame(same + other))
    assert said.endswith("only in captioning (1 of 2 scores).")


def test_a_gap_is_listed_only_where_it_is():
    absent = [("a", "Base"), ("a", "Mine"), ("b", "Mine"), ("c", "Mine")]
    found = [rows(case, name, 0, 0, 0, status="not_run", note="why")[0] for case, name in absent]
    _, gaps = tables.deviations(to_frame(found)).parts
    assert gaps.sections[""] == [["Base and Mine", "a", "Why"], ["Mine", "b and c", "Why"]]


def test_only_tasks_with_a_clear_gain_are_named(frame):
    found = gains(frame)
    assert findings.where_better(found) == "only in classification"
    assert findings.where_better(found[found["task"] != "matching"]) == "in classification"
    assert findings.where_better(found[found["task"] == "matching"]) == "in no task"
    said = findings.standing(pooled_by(found, ["task"]))
    assert said == "better in classification, and worse in matching"


@pytest.mark.parametrize("label", ["Mine, large, {:,} entries", "Mine, large, size = {}"])
def test_a_sweep_joins_one_scores_settings_into_one_line(label):
    areas = {256: 0.4, 1024: 0.3, 2_000_000: 0.2}
    about = {"kind": "ma_papsp", "memory": "in_domain"}
    swept = [rows("a", label.format(n), areas[n], 1, 3, entries=n, **about)[0] for n in areas]
    figure = figures.sweep_figure(to_frame(swept), "entries", "Entries")
    assert [text.get_text() for text in figure.legends[0].texts] == ["MA-PAPSP, in-domain memory"]
    assert dict(figure.axes[0].lines[0].get_xydata()) == pytest.approx(areas)


def test_a_sweep_has_no_panel_for_a_data_set_on_which_it_was_not_run():
    swept = [rows("a", f"Mine, K = {k}", 0.1 * k, 1, 3, K=k, kind="ma_papsp")[0] for k in (1, 2)]
    level = [rows(case, "Base", 0.4, 0, 0, kind="papsp")[0] for case in "ab"]
    figure = figures.sweep_figure(to_frame([*swept, *level]), "K", "K")
    assert [axes.get_title() for axes in figure.axes] == ["a"]


def test_a_figure_draws_the_rows_own_intervals(frame):
    lines = figures.gains_figure(frame).axes[0].lines
    drawn = [np.round(line.get_xdata(), 6).tolist() for line in lines]
    assert [0.8, 0.95, 1.2] in drawn
    assert [0.7, 0.9] in drawn


def test_each_memory_s_size_is_listed_once_for_a_data_set():
    sizes = [("a", 1200), ("a", 1200), ("b", 30)]
    about = {"method": "M", "memory": "in_domain", "value": 0.1}
    frame = to_frame(about | {"case": case, "entries": size} for case, size in sizes)
    lines = [line.replace(" ", "") for line in tables.memory_sizes(frame).splitlines()]
    assert lines[2:] == ["|a|1,200|", "|b|30|"]


def test_a_heading_says_how_large_its_memory_is():
    frame = to_frame(row for n in (30, 1200) for row in rows(str(n), "M", 0.2, 1, 3, entries=n))
    assert tables.results(frame).parts[0].header[1].detail == "30 to 1,200 entries"


def test_the_front_page_answers_for_each_encoder_alone():
    def generic(name, task, low, high, n):
        about = {"sp_vlm": name, "kind": "ma_papsp", "memory": "out_of_domain", "n": n}
        return rows(f"{task}, {name}", "M", 0.2, low, high, task, detail=name, **about)

    first = [*generic("b", "captioning", 10, 30, n=9), *generic("b", "matching", 10, 30, n=9)]
    assert index.by_encoder(to_frame(first)) == "Our main encoder, which the figure shows, is b."
    assert index.exceptions(to_frame(first)) == ""

    second = [*generic("c", "captioning", -30, -10, n=4), *generic("c", "matching", 1, 9, n=4)]
    table = to_frame(first + second)
    assert set(index.first_encoder(table)["sp_vlm"] + index.first_encoder(table)["detail"]) == {"b"}
    assert index.exceptions(table) == " With a second encoder, c, it becomes worse in captioning."
    assert index.by_encoder(table).endswith(
        "on fewer items. With a generic memory, the method is then better in matching, and worse "
        "in captioning. With the task's own data, it is not run in this build."
    )


def test_the_readme_quotes_the_committed_results():
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    sizes = load_results(RESULTS, "table_c2")[0]
    for text in (
        index.findings(RESULTS, "notebooks/"),
        memory_size.reach(sizes),
    ):
        assert re.sub(r"\s+", " ", text) in readme, f"README.md should say:\n{text}"
