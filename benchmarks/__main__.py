"""Run benchmarks, keep their results, and rewrite the manual's table."""

import json
import os
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import click

from benchmarks.measure import Setup
from benchmarks.record import MANUAL, RESULTS, machine, save, table

__all__ = ["MANUAL", "RESULTS", "table"]

USUAL = {
    "scoring": "scoring.run",
    "long_captions": "long_captions.run",
    "score": "commands.score",
    "embedding": "embedding.run",
    "feature_job": "feeding.real",
    "feeding": "feeding.free",
    "start": "commands.start",
    "compare": "commands.compare",
    "interfaces": "interfaces.run",
}
BENCHMARKS = USUAL | {
    "book": "commands.book",
    "tests": "commands.tests",
    "million_rows": "tables.run",
    "areas": "areas.run",
    "search": "search.run",
    "quality": "search.quality",
    "largest": "search.largest",
    "one_item": "one_item.run",
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--processor", help="Its name, where the system hides the generation.")
@click.option("--tiny", is_flag=True, help="Run on next to no input, and record nothing.")
@click.option("--scratch", type=click.Path(path_type=Path), default="build/benchmarks")
def main(names: tuple[str, ...], processor: str | None, tiny: bool, scratch: Path) -> None:
    """Run the benchmarks in NAMES, or else the usual ones.

    Other rows are kept only if they come from the same machine.
    """
    if "OMP_NUM_THREADS" in os.environ and not tiny:
        raise click.UsageError("unset OMP_NUM_THREADS: the table names all of the cores")
    (scratch := scratch.resolve()).mkdir(parents=True, exist_ok=True)
    os.environ["MAPAPSP_CACHE"] = os.devnull  # or a second round would embed nothing
    setup = Setup(scratch, tiny)
    about = {"machine": machine(processor)}
    earlier = json.loads(RESULTS.read_bytes())
    rows = earlier["rows"] if names and earlier["machine"] == about["machine"] else {}
    for name in names or USUAL:
        module, function = BENCHMARKS[name].split(".")
        rows[name] = [*map(asdict, getattr(import_module(f"benchmarks.{module}"), function)(setup))]
        click.echo(f"{table(about | {'rows': {name: rows[name]}})}\n")
        if not tiny:
            save(about | {"rows": {n: rows[n] for n in BENCHMARKS if n in rows}}, RESULTS, MANUAL)


if __name__ == "__main__":
    main()
