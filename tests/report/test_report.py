import re

import numpy as np
import pytest
from matplotlib.text import Text

from mapapsp_core import aurc
from mapapsp_core.chapters import index
from mapapsp_core.report import figures, findings, style, tables
from mapapsp_core.report.areas import results
from mapapsp_core.report.labels import minus
from mapapsp_core.study.compare import compare_columns
from mapapsp_core.study.results import to_frame
from mapapsp_core.study.views import Results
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


def test_a_mark_follows_the_interval_beside_it_and_a_task_ends_with_its_pooled_gain(frame):
    table = results(frame)
    clear, narrow, pool = (row[2] for row in table.sections["Classification"])
    assert (clear.text, clear.detail) == ("0.200 ▲", "+20% (+10 to +30)")
    assert (clear.aside, narrow.text) == ("paper 0.250", "0.300 ▲")
    assert [row[2].text for row in table.sections["Matching"]] == ["0.500 ▼"]
    assert (pool.text, pool.detail) == ("▲", str(Results(frame).gain(task="classification")))
    assert "&lt;Mine&gt;" in table._repr_html_()
    assert re.search(r"(?s)0\.200 better .*0\.500 worse", repr(Results(frame)))


def test_a_score_keeps_its_colour_in_a_figure_with_other_scores():
    def colours(*names):
        found = style.looks(to_frame(rows("a", name, 0.2, 1, 3)[0] for name in names))
        return {name: look.colour for name, look in found.items()}

    first, second = colours("One", "Two", "Three"), colours("Four", "Three")
    assert first["Three"] == second["Three"] != second["Four"]


def test_a_figure_fits_a_screen_and_its_text_a_column():
    many = (row for case in range(30) for name in "ABCD" for row in rows(str(case), name, 1, 1, 3))
    result = Results(to_frame(many))
    assert result.plot().get_figheight() <= 7.6
    figure = result.where(case=["1", "2"]).plot(column=True)
    figure.draw_without_rendering()
    sizes = [text.get_fontsize() for text in figure.findobj(Text) if text.get_text()]
    assert min(sizes) * 3.25 / figure.get_figwidth() >= 7
    assert figure.get_tightbbox().width <= figure.get_figwidth()


@pytest.mark.parametrize("cases", ["ab", "abcdef"])
def test_a_wide_table_loses_no_score(cases):
    names = [f"score {n}" for n in range(11)]
    wide = to_frame(
        row
        for case in cases
        for n, name in enumerate(names)
        for row in rows(case, name, n / 20, 1, 3)
    )
    html = results(wide)._repr_html_()
    assert all(html.count(f">{n / 20:.3f}") == len(cases) for n in range(1, 11))
    assert len(set(style.looks(wide).values())) == 11


def test_two_rows_with_one_name_are_refused(frame):
    with pytest.raises(ValueError, match="two rows are both a and Base"):
        results(to_frame([*frame.to_dict("records"), rows("a", "Base", 0.1, 0, 0)[0]]))


def test_a_gain_on_fewer_data_sets_than_its_neighbours_says_so(frame):
    said = tables.summary(to_frame([*frame.to_dict("records"), *rows("a", "Part", 0.2, 10, 30)]))
    whole, part = (" ".join(re.findall(f".*{name}.*", said)) for name in ("Mine", "Part"))
    assert "on 1 of 2 data sets" in part
    assert "data sets" not in whole


def test_each_stand_in_and_each_reason_for_a_gap_is_listed_once():
    found = [rows(case, "M", 0, 0, 0, status="not_run", note="why")[0] for case in "ab"]
    found += [rows(case, "M", 0.2, 1, 3, note=("x is y", case))[0] for case in "cd"]
    said = tables.deviations(to_frame(found))
    assert said.splitlines() == ["- X is y.", "- C.", "- D.", "- Not run: why."]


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


def test_a_heading_says_how_large_its_memory_is():
    frame = to_frame(row for n in (30, 1200) for row in rows(str(n), "M", 0.2, 1, 3, entries=n))
    assert results(frame).header[1].detail == "30 to 1,200 entries"


def test_a_gain_knows_its_side_and_one_that_was_not_run_has_none(frame):
    captioning, classification, matching = Results(frame).per_task(method="<Mine>")
    sides = [(one.better, one.unclear, one.worse) for one in (captioning, classification, matching)]
    assert sides == [(False, False, False), (True, False, False), (False, False, True)]
    assert classification.gain == pytest.approx(100 - 100 * np.sqrt(0.8 * 0.95))
    assert (matching.size, f"{matching}") == ("20%", minus("-20% (-30 to -10)"))
    assert [one.better for one in Results(frame).each(["case"])] == [True, True, False]
    assert [one.unclear for one in Results(frame).each(["no_such_setting"])] == [False]


def test_a_gain_never_pools_two_encoders():
    frame = to_frame(
        rows("a", "M", 0.2, 10, 30, sp_vlm="b") + rows("a", "M", 0.2, 1, 9, sp_vlm="c")
    )
    assert findings.gain(frame).gain == pytest.approx(20)
    assert findings.gain(frame, sp_vlm="c").gain == pytest.approx(5)


def test_a_false_finding_gives_way_to_its_table():
    assert findings.Finding("It wins.", [True])._repr_markdown_() == ("It wins.", {})
    shown, about = findings.Finding("It wins.", [True, False], "The table")._repr_markdown_()
    assert "It wins." not in shown
    assert shown.endswith("The table")
    assert "condition 2 of 2" in about[findings.FALSE_FINDING]


def test_the_readme_quotes_the_committed_results():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    found = index.summary(RESULTS, "notebooks/")
    assert found.holds
    assert " ".join(found.text.split()) in " ".join(readme.split()), f"It should say:\n{found}"


def test_a_score_that_beats_one_rival_and_loses_to_another_shows_both_gains():
    rng = np.random.default_rng(0)
    losses, noise = rng.random(600) < 0.3, rng.normal(size=600)
    columns = {"Weak": noise, "Mine": noise - losses, "Strong": noise - 3 * losses}
    result = compare_columns(columns, losses, resamples=100).against(["Weak", "Strong"])
    weak, mine, strong = (aurc(column, losses) for column in columns.values())
    won, lost = round(100 * (1 - mine / weak)), round(100 * (mine / strong - 1))
    html, text = result._repr_html_(), repr(result)
    assert re.search(rf"\+{won}% \([^)]*\) ▲ over Weak", html)
    assert re.search(rf"{minus(str(-lost))}% \([^)]*\) ▼ over Strong", html)
    assert re.search(rf"\+{won}% \S+ to \S+ better over Weak\s+-{lost}% .* worse over Strong", text)
    assert text.isascii()
    cell = result.to_latex().splitlines()[4].split(" & ")[3]
    assert re.search(rf"\+{won}\\% .*up\$ over Weak.*\$-\${lost}\\% .*down\$ over Strong", cell)


def test_a_gain_gives_the_error_rates_among_the_best_80_percent():
    losses = [0, 0, 0, 0, 0, 0, 0, 1, 1, 1]
    columns = {"Base": np.arange(10), "Mine": -np.arange(10)}
    assert compare_columns(columns, losses, resamples=100).gain().at_80 == "12.5% against 37.5%"


def test_a_pooled_gain_gives_its_spread_and_its_mean_error_rates():
    found = rows("a", "M", 0.2, 10, 30, p_vlm="x", risk_at_80=0.1, rival_risk_at_80=0.2)
    found += rows("a", "M", 0.2, 50, 70, p_vlm="y", risk_at_80=0.3, rival_risk_at_80=0.4)
    found += rows("b", "M", 0.2, -9, -1, risk_at_80=0.4, rival_risk_at_80=0.4)
    pooled = Results(to_frame(found)).gain()
    assert (pooled.spread, pooled.at_80) == (minus("-5% to +60%"), "30.0% against 35.0%")


def test_a_control_is_marked_in_every_table_and_figure(frame):
    result = Results(frame.assign(control=frame["method"].map({"<Mine>": True})))
    legend = [text.get_text() for text in result.plot().legends[0].texts]
    panels = (result.plot_summary(), result.plot_values())
    ticks = [[tick.get_text() for tick in one.axes[0].get_yticklabels()] for one in panels]
    tabled = repr(result), result._repr_html_(), result.to_latex(), result.summary()
    for shown in map(str, [*tabled, legend, *ticks]):
        assert "(control)" in shown
        assert "Base (control)" not in shown


def test_a_pivot_fills_its_templates_and_refuses_two_values_for_one_cell(frame):
    areas = Results(frame).where("metric == 'aurc'").where(case=["a", "c"])
    lines = areas.pivot("Area", "{case}", {"{method}": "{value:.0%}"}).replace(" ", "").splitlines()
    assert [lines[0], *lines[2:]] == [r"|Area|Base|\<Mine\>|", "|a|40%|20%|", "|c|40%|50%|"]
    with pytest.raises(ValueError, match="a has two values under Area"):
        areas.pivot("", "{case}", {"Area": "{value}"})


def test_answers_without_an_error_have_no_area_to_show_and_no_gain():
    result = compare_columns({"Base": [1, 2, 3], "Mine": [3, 2, 1]}, [0, 0, 0], resamples=100)
    assert set(result.frame["metric"]) == {"aurc"}
    for shown in (repr(result), result._repr_html_(), result.to_latex()):
        assert shown.count("no errors") == 2
