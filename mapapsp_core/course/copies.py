"""What a lecturer hands out and marks with, made from the lessons that the book shows."""

import ast
import re
from collections.abc import Iterator
from typing import Any

import nbformat

from mapapsp_core.files import bundled

LESSONS = (
    "saying_no",
    "reading_curves",
    "calibration",
    "open_outputs",
    "memory_lesson",
    "promise",
    "chat_models",
    "project",
)
_NUMBERED = {name: f"{number}_{name}" for number, name in enumerate(LESSONS, 1)}
_NOT_FOR_STUDENTS = {"solution", "marking", "book-only"}
_LINK = re.compile(r"\[([^\]]+)\]\((?!http)([^)]+)\)")

# An Otter test file. `code` holds the lesson's imports and solutions, and one exercise's `inputs`.
_TEST = """from otter.test_files import test_case
from mapapsp_core.course import check
{code}

OK_FORMAT = False
name = "{name}"

def same_answers(answer, kinds):
    rng = np.random.default_rng(0)
    drawn = [inputs(rng, awkward) for awkward in kinds * 15]
    check(answer, *[(given, {name}(*given), "It differs from the solution.") for given in drawn])

@test_case(points=1, hidden=True)
def ordinary_inputs(env):
    same_answers(env[name], [False])

@test_case(points=1, hidden=True)
def awkward_inputs_too(env):
    same_answers(env[name], [False, True])
"""


def student_copies(repository: str = "") -> dict[str, bytes]:
    """Each lesson by its numbered file name, with no solution. Set-up installs `repository`."""

    def relinked(link: re.Match[str]) -> str:
        if (lesson := link[2].removesuffix(".ipynb")) in _NUMBERED:
            return f"[{link[1]}]({_NUMBERED[lesson]}.ipynb)"
        there = f"[{link[1]}]({repository}/blob/main/notebooks/course/{link[2]})"
        return there if repository else link[1]

    copies = {}
    for name, lesson in _lessons():
        lesson.cells = [cell for cell in lesson.cells if not _tags(cell) & _NOT_FOR_STUDENTS]
        for cell in lesson.cells:
            if cell.cell_type == "markdown":
                cell.source = _LINK.sub(relinked, cell.source)
            cell.source = cell.source.replace('REPOSITORY = ""', f"REPOSITORY = {repository!r}")
        copies[f"{name}.ipynb"] = f"{nbformat.writes(lesson)}\n".encode()
    return copies


def hidden_tests() -> dict[str, bytes]:
    """For each lesson, the folder `tests` that `otter generate` packs into an autograder."""
    files = {}
    for folder, lesson in _lessons():
        code = [cell for cell in lesson.cells if cell.cell_type == "code"]
        statements = ast.parse("\n".join(cell.source for cell in code)).body
        imports = [ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
        solutions = [cell.source for cell in code if "solution" in _tags(cell)]
        markings = [cell.source for cell in code if "marking" in _tags(cell)]
        for number, inputs in enumerate(markings):
            name = re.findall(r"def (\w+)", solutions[number])[0]
            test = _TEST.format(name=name, code="\n".join([*imports, *solutions, inputs]))
            files[f"{folder}/tests/{name}.py"] = test.encode()
    return files


def _lessons() -> Iterator[tuple[str, Any]]:
    for name, numbered in _NUMBERED.items():
        if (path := bundled("notebooks") / f"course/{name}.ipynb").exists():  # one may be left out
            yield numbered, nbformat.read(path, as_version=4)


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))
