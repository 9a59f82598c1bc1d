"""`mapapsp notebooks`: copies of the notebooks to edit, to hand to students, or to mark with."""

import os
from pathlib import Path

import click

from mapapsp_core.cli import options
from mapapsp_core.files import bundled, notebook_files, write_atomically


@click.command()
@click.argument("out", type=options.NEW_FOLDER)
@click.option("--student", is_flag=True, help="Only the lessons, without their solutions.")
@click.option("--marking", is_flag=True, help="Only the lessons' hidden tests, for Otter-Grader.")
def notebooks(out: Path, student: bool, marking: bool) -> None:
    """Copy the notebooks into OUT. No file that is already there is changed."""
    if student and marking:
        raise click.UsageError("the hidden tests hold the solutions: give them another folder")
    source = bundled("notebooks")
    files = {str(path.relative_to(source)): path.read_bytes() for path in notebook_files(source)}
    if student or marking:
        from mapapsp_core.course.copies import hidden_tests, student_copies

        repository = os.environ.get("MAPAPSP_REPOSITORY", "").rstrip("/").removesuffix(".git")
        files = hidden_tests() if marking else student_copies(repository)
    copies = {out / name: content for name, content in files.items()}
    if changed := [p for p, content in copies.items() if p.exists() and p.read_bytes() != content]:
        raise FileExistsError(f"{changed[0]} is there, and differs: choose another folder")
    for path, content in copies.items():
        write_atomically(path, content)
    click.echo(f"Wrote {len(copies)} {'tests' if marking else 'notebooks'} to {out}")


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--lesson", type=int, required=True, help="Its number.")
@click.option("--out", type=options.NEW_FILE, required=True, help="The table, such as marks.csv.")
@click.option("--seconds", type=click.IntRange(1), default=300, help="For each.  [default: 300]")
def mark(folder: Path, lesson: int, out: Path, seconds: int) -> None:
    """Mark each notebook in FOLDER. This runs the students' code with your rights."""
    from mapapsp_core.abstain.files.writing import WRITERS, write_user_table
    from mapapsp_core.course.marks import marks

    options.check_output(out, endings=WRITERS)
    write_user_table(table := marks(folder, lesson, seconds), out)
    click.echo(f"Marked {table['total'].count()} of {len(table)} hand-ins, and wrote {out}")
