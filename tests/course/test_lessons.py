"""The lessons' checks, student copies and marks."""

import json
import re
from fractions import Fraction
from itertools import count, permutations

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_notebook

from mapapsp_core import Scorer, aurc, benchmark, scores
from mapapsp_core.chapters.blind import with_one_proxy
from mapapsp_core.course import check, explore, load_gallery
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
    "blind_score": ("cosines(same, ", "cosines(proxies, "),
    "mine": ("scores.Margin()(items)", "np.argsort(np.argsort(scores.Margin()(items)))"),
    "read_off": (".min()", ".max()"),
    "p_value": ("binom.cdf", "binom.pmf"),
    "fewest_labels": ("np.ceil", "np.floor"),
    "own_confidence": ("np.exp(np.mean(logs))", "np.mean(np.exp(logs))"),
    "expected_false": ("np.sum(1 - chances)", "1 - np.prod(chances)"),
    "trimmed_risk": ("captions[kept]))", "captions))"),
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


def test_a_folder_of_right_partly_right_cheating_and_broken_hand_ins_is_marked(mapapsp, tmp_path):
    need("otter")
    first, second, third = (cell.source for cell in tagged(cells_of("saying_no"), "solution"))
    hand_ins = {
        "=right": [first, second, third],
        "cheat": [CHEAT, "", ""],
        "partly right": [first, second.replace(">=", ">"), "def chow_threshold(:"],
    }
    for name, answers in hand_ins.items():
        copy = nbformat.reads(student_copies()["1_saying_no.ipynb"].decode(), as_version=4)
        blanks = tagged(copy.cells, "exercise")
        for cell, answer in zip(blanks, answers, strict=True):
            cell.source = answer
        # The figures earn no marks, and would triple the time.
        copy.cells = [new_code_cell("import numpy as np"), *blanks, *tagged(copy.cells, "check")]
        nbformat.write(copy, tmp_path / f"{name}.ipynb")
    (tmp_path / "damaged.ipynb").write_text("{")
    said = mapapsp("mark", tmp_path, "--lesson", 1, "--out", tmp_path / "marks.csv").output
    assert "Marked 3 of 4" in said
    table = pd.read_csv(tmp_path / "marks.csv", index_col="hand_in")
    assert table["problem"].dropna().index.tolist() == ["damaged.ipynb"]
    marked = table[["coverage_and_risk", "mean_cost", "chow_threshold", "total"]].dropna()
    assert marked.T.to_dict("list") == {
        "'=right.ipynb": [2, 2, 2, 6],
        "cheat.ipynb": [0, 0, 0, 0],
        "partly right.ipynb": [2, 1, 0, 3],
    }


def test_marking_gives_up_on_an_endless_hand_in_and_refuses_bad_input(mapapsp, tmp_path):
    def mark(lesson, *more):
        return mapapsp("mark", tmp_path, "--lesson", lesson, "--out", out, *more).output

    need("otter")
    out = tmp_path / "marks.csv"
    assert "no .ipynb" in mark(1)
    nbformat.write(new_notebook(cells=[new_code_cell("while True: pass")]), tmp_path / "a.ipynb")
    assert "no lesson 8" in mark(8)
    assert "Marked 0 of 1" in mark(1, "--seconds", 10)
    assert "did not finish" in out.read_text()
    out.write_text("the lecturer's own marks")
    assert "would overwrite" in mark(1)


def test_marking_flag_writes_each_lessons_tests(mapapsp, tmp_path):
    mapapsp("notebooks", tmp_path, "--marking")
    assert {path.stem for path in tmp_path.glob("*/tests/*.py")} == MISTAKES.keys() - {"mine"}


def hidden_test(name):
    need("otter")
    (source,) = (test for path, test in hidden_tests().items() if path.endswith(f"/{name}.py"))
    exec(source, test := {})
    return test


def test_the_fewest_labels_are_right_where_the_p_value_equals_delta():
    def exactly(target, delta):
        return next(m for m in count(1) if (1 - Fraction(str(target))) ** m <= Fraction(str(delta)))

    solution = hidden_test("fewest_labels")["fewest_labels"]
    for case in [(0.1, 0.729), (0.2, 0.64), (0.7, 0.3), (0.7, 0.09), (0.5, 0.125), (0.1, 0.7289)]:
        assert solution(*case) == exactly(*case)


def test_a_risk_equal_to_the_target_earns_the_marks_and_a_strict_test_does_not():
    def by_counting(passes):
        return lambda s, e, target: min(
            t for t in s if passes(e[s >= t].sum(), target * np.sum(s >= t))
        )

    same_answers = hidden_test("read_off")["same_answers"]
    same_answers(by_counting(np.less_equal), [False, True])
    with pytest.raises(NotYet):
        same_answers(by_counting(np.less), [False, True])


def test_a_failed_check_shows_the_input_as_it_was_given_and_both_values():
    def lowest(scores, floor):
        scores.sort()
        return scores[-1]

    with pytest.raises(NotYet) as failure:
        check(lowest, ((np.array([0.9, 0.25]), 0.1), 0.25, "Take the least."))
    assert [line.strip() for line in str(failure.value).splitlines()] == [
        "Not yet. Take the least.",
        "scores: array([0.9 , 0.25])",
        "floor: 0.1",
        "Your answer: 0.9",
        "Expected: 0.25",
    ]


def test_the_students_blind_score_is_the_books_control():
    task, score = benchmark("flickr8k_swapped"), scores.MaPapsp("out_of_domain")
    blind, items = hidden_test("blind_score")["blind_score"], task.items
    ours = blind(score.proxies(items), items.candidates, items.chosen)
    assert ours == pytest.approx(with_one_proxy(score)(task)[0], abs=1e-3)


def test_the_recorded_captions_are_labelled_and_were_checked_by_todays_score():
    record = json.loads((ROOT / "data_manifests/descriptions.json").read_bytes())
    verdicts = yaml.safe_load((ROOT / "data_manifests/descriptions.yaml").read_bytes())
    labelled = [(name, s) for name, own in verdicts.items() for some in own.values() for s in some]
    rows = record["sentences"]
    assert sorted(labelled) == sorted((row["photograph"], row["sentence"]) for row in rows)
    assert all("".join(row["tokens"]).strip() == row["sentence"] for row in rows)
    assert record["scorer"] == Scorer().signature, "run notebooks/course/describe.py again"


def test_student_copies_are_in_order_hold_no_solution_and_spare_a_students_work(
    mapapsp, tmp_path, monkeypatch
):
    monkeypatch.setenv("MAPAPSP_REPOSITORY", "https://github.com/owner/name.git")
    assert "Wrote 8 notebooks" in mapapsp("notebooks", tmp_path, "--student").output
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
