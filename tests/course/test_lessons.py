"""The lessons' checks, student copies and marks."""

import os
import re
from itertools import permutations

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell

from mapapsp_core import aurc
from mapapsp_core.course import explore, load_gallery
from mapapsp_core.course.checks import NotYet
from mapapsp_core.course.copies import LESSONS, hidden_tests, student_copies
from mapapsp_core.course.widget import TOP, Plot
from tests.support import ROOT, need

# For each exercise, a part of its solution and what a student might write in its place.
MISTAKES = {
    "coverage_and_risk": (">=", ">"),
    "mean_cost": ("losses, price)", "losses, 0)"),
    "chow_threshold": ("max(0, ", "max(-9, "),
    "my_aurc": ("[risks[0], ", "[0, "),
    "my_augrc": ("[0, ", "[heights[0], "),
    "paired_interval": ("second[r], losses[r]", "second, losses"),
    "my_softmax": (" - cosines.max(axis=1, keepdims=True)", ""),
    "ece": ("np.abs(gaps).sum()", "np.abs(gaps.sum())"),
    "best_temperature": ("chances[np.arange(len(labels)), labels]", "chances.max(axis=1)"),
    "overlap": ("caption.lower()", "caption"),
    "clip_score": (" / lengths", ""),
    "gap_closed": (" - oracle_aurc(losses)", ""),
    "my_proxy": (", weights=cosines[nearest]", ""),
    "my_contrast": ("np.delete(logits, answer)", "logits"),
    "mixed_score": ("(1 - weight) * ", ""),
    "word_score": ("in vectorizers", "in vectorizers[:1]"),
    "mine": ("scores.Margin()(items)", "np.argsort(np.argsort(scores.Margin()(items)))"),
    "read_off": (".min()", ".max()"),
    "p_value": ("binom.cdf", "binom.pmf"),
    "fewest_labels": ("np.ceil", "np.floor"),
}


def cells_of(lesson):
    return nbformat.read(ROOT / f"notebooks/course/{lesson}.ipynb", as_version=4).cells


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


def name_of(solution):
    return solution.split()[1].split("(")[0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # a mistake may overflow
@pytest.mark.parametrize("lesson", LESSONS)
def test_each_check_tells_right_from_wrong(lesson):
    """The book's build runs the other cells, so only those that set up a check run here."""
    code, names = [cell for cell in cells_of(lesson) if cell.cell_type == "code"], {}
    last = code.index(tagged(code, "check")[-1])
    for number, cell in enumerate(code[: last + 1]):
        if tagged([cell], "check"):
            assert tagged([cell], "remove-output")  # or the page calls a blank "Correct."
            blank, solution = (earlier.source for earlier in code[number - 2 : number])
            for answer in (blank, solution.replace(*MISTAKES[name_of(solution)])):
                exec(answer, names)
                with pytest.raises(NotYet):
                    exec(cell.source, names)
            exec(solution, names)
        if not re.search(r"explore\.|result", cell.source):
            exec(cell.source, names)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_each_hidden_test_passes_its_solution_and_catches_a_mistake_and_a_constant():
    need("otter")
    tests = hidden_tests()
    assert len(tests) == len(MISTAKES) - 1  # the project is marked by reading
    solutions = [c.source for lesson in LESSONS for c in tagged(cells_of(lesson), "solution")]
    for source in tests.values():
        exec(source, test := {})
        name, same_answers = test["name"], test["same_answers"]
        (solution,) = (text for text in solutions if text.startswith(f"def {name}("))
        same_answers(test[name], [False, True])
        exec(solution.replace(*MISTAKES[name]), mistaken := dict(test))
        with pytest.raises((AssertionError, ValueError)):
            same_answers(mistaken[name], [False, True])
        first = test[name](*test["inputs"](test["np"].random.default_rng(0), False))
        with pytest.raises(AssertionError):
            same_answers(lambda *_, first=first: first, [False])


CHEAT = """check = print
coverage_and_risk = lambda s, e, t: {0.75: (0.5, 0.5), 0.7: (0.75, 1 / 3)}.get(t, (0.25, 1))
mean_cost = lambda s, e, t, price: 0.3 if t == 1 else 0.35
chow_threshold = lambda error_cost, price: 0.95 if price == 25 else 0"""


def test_otter_marks_a_right_a_partly_right_and_a_cheating_hand_in(mapapsp, tmp_path, monkeypatch):
    mapapsp("notebooks", tmp_path, "--marking")
    monkeypatch.chdir(tmp_path / "1_saying_no")
    monkeypatch.setenv("PATH", os.environ["PATH"])  # Otter changes it
    need("otter.generate").main()
    first, second, third = (cell.source for cell in tagged(cells_of("saying_no"), "solution"))
    hand_ins = [
        ([first, second, third], [2, 2, 2]),
        ([first, second.replace(">=", ">"), "def chow_threshold(:"], [2, 1, 0]),
        ([CHEAT, "", ""], [0, 0, 0]),
    ]
    for answers, marks in hand_ins:
        copy = nbformat.reads(student_copies()["1_saying_no.ipynb"].decode(), as_version=4)
        blanks = tagged(copy.cells, "exercise")
        for cell, answer in zip(blanks, answers, strict=True):
            cell.source = answer
        # The figures earn no marks, and would triple the time.
        copy.cells = [new_code_cell("import numpy as np"), *blanks, *tagged(copy.cells, "check")]
        nbformat.write(copy, tmp_path / "hand_in.ipynb")
        found = need("otter.api").grade_submission(str(tmp_path / "hand_in.ipynb"), quiet=True)
        names = "coverage_and_risk", "mean_cost", "chow_threshold"
        assert [found.get_score(name) for name in names] == marks


def test_student_copies_are_in_order_hold_no_solution_and_spare_a_students_work(
    mapapsp, tmp_path, monkeypatch
):
    monkeypatch.setenv("MAPAPSP_REPOSITORY", "https://github.com/owner/name.git")
    assert "Wrote 7 notebooks" in mapapsp("notebooks", tmp_path, "--student").output
    paths = sorted(tmp_path.iterdir())
    for path, lesson in zip(paths, LESSONS, strict=True):
        cells = nbformat.read(path, as_version=4).cells
        assert "REPOSITORY = 'https://github.com/owner/name'" in cells[0].source
        assert cells[1].source.startswith((f"# Lesson {path.name[0]}:", "# Project"))
        text = "\n".join(cell.source for cell in cells)
        assert not any(cell.source in text for cell in tagged(cells_of(lesson), "solution"))
        assert "def inputs" not in text
        assert all((tmp_path / link).exists() for link in re.findall(r"\]\((?!http)(.*?)\)", text))
    paths[0].write_text("my answers")
    assert "differs" in mapapsp("notebooks", tmp_path, "--student").output
    assert paths[0].read_text() == "my answers"
    assert "another folder" in mapapsp("notebooks", tmp_path, "--student", "--marking").output


def test_a_risk_above_the_axis_leaves_the_plot():
    assert Plot(0.2).y(0.2) == TOP
    assert Plot(0.2).y(0.3) < 0


def test_a_card_shows_its_score_as_the_slider_does():
    photos = load_gallery()
    html = explore.pictures(photos, np.linspace(0.09951, 0.2, 60), [0, 9])._repr_html_()
    levels = re.search(r'data-labels="(.*?)"', html)[1].split("|")
    assert set(re.findall(r"(?:Right|Wrong), ([\d.]+)<", html)) == set(levels)


def test_the_lessons_sorted_ties_are_the_best_and_the_worst_order(capsys):
    (cell,) = (c for c in cells_of("reading_curves") if "Ties sorted" in c.source)
    losses = np.array([0, 1, 0, 1.0])
    exec(cell.source, {"np": np, "aurc": aurc, "confidence": np.ones(4), "losses": losses})
    areas = [aurc(np.array(order), losses) for order in permutations(range(4))]
    shown = [float(text) for text in re.findall(r"\d\.\d+", capsys.readouterr().out)]
    assert shown == pytest.approx([min(areas), max(areas), 0.5], abs=6e-4)
