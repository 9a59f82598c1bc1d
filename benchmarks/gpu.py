"""What `make gpu` runs: check every path on the device, time it, and record what was found."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

from benchmarks import embedding, inputs
from benchmarks.measure import ROOT, Result, race, speedup
from benchmarks.plain import PlainLoop
from benchmarks.processes import python
from benchmarks.record import GPU_RESULTS, MANUAL, machine, save, table
from mapapsp_core import Memory
from mapapsp_core.data.images import open_image
from mapapsp_core.devices import resolve_device, saved_at_a_time
from mapapsp_core.extract.feeding import Feed
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.models.encoders import Encoder, load_encoder
from mapapsp_core.extract.plans import Plan, plan_tables, plan_texts
from mapapsp_core.extract.survey import survey_data
from mapapsp_core.extract.timing import hardware
from mapapsp_core.method.vectors import Vectors, spans, unit
from mapapsp_core.publish.notebooks import find_notebooks, with_needs
from mapapsp_core.publish.runs import Run, renew_all
from mapapsp_core.store.folder import Store, classes_entry
from mapapsp_core.store.manifests import load_profile
from mapapsp_core.study.results import load_results

FAILED = "**failed**"
_LEAST_COSINE, _LARGEST_SHIFT, _K = 0.998, 0.005, 15  # the snapshot's own rounding is in the cosine


@dataclass(frozen=True)
class Trial:
    """The steps, on one device. The defaults are the repository's own."""

    device: str
    scratch: Path
    profile: str = "sample"
    data: Path | None = None  # without it, only the images that ship in packages are found
    committed: Path = ROOT / "data_manifests/results"
    notebooks: tuple[str, ...] = ()  # or else all
    tests: str = "tests/test_gpu.py"
    images: int = 4096  # to time, with 4 times as many texts and 128 times as many entries

    def run(self, file: Path = GPU_RESULTS, manual: Path = MANUAL) -> bool:
        """Whether every check passed. A step that fails is recorded, and the others still run."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        rows = {}
        for step in (self.test, self.fill, self.execute, self.embed, self.search):
            click.echo(step.__doc__)
            try:
                rows[step.__name__] = [*map(asdict, step())]
            except Exception as error:
                click.echo(f"{type(error).__name__}: {error}", err=True)
                failure = Result(str(step.__doc__), "", f"{FAILED}: {type(error).__name__}")
                rows[step.__name__] = [asdict(failure)]
        about = f"{hardware(self.device)} under torch {torch.__version__}, and {machine()}"
        save(results := {"machine": about, "rows": rows}, file, manual)
        click.echo(table(results))
        return FAILED not in table(results)

    def test(self) -> Iterator[Result]:
        """Run the device's tests"""
        strict = {"MAPAPSP_TESTS_DEVICE": self.device, "MAPAPSP_TESTS_STRICT": "1"}
        said = python(ROOT, "-m", "pytest", "-q", self.tests, check=True, **strict).said
        yield Result("The device's tests", "the CPU", re.findall(r"\d+ passed", said)[-1])

    def fill(self) -> Iterator[Result]:
        """Fill a small store"""
        profile = load_profile(self.profile)
        ours, theirs = (Store(root, self._encoder.spec) for root in (self.scratch, profile.store))
        plans, size = [*self._plans(theirs)], saved_at_a_time(self.device)
        FeatureJob(ours, lambda int8: self._encoder, half=True, batch_size=size).run(plans)
        fresh, stored = (
            np.concatenate([store.read(plan.entry).vectors["vector"] for plan in plans])
            for store in (ours, theirs)
        )
        least = np.vecdot(fresh, stored).min()
        found = _judged(f"cosine {least:.4f} at the least", least > _LEAST_COSINE)
        yield Result(f"A store of {len(fresh):,} images and class sentences", "the snapshot", found)

    def execute(self) -> Iterator[Result]:
        """Execute the notebooks"""
        chosen = with_needs(find_notebooks(ROOT / "notebooks"), self.notebooks)
        runs = {name: Run(notebook, self.scratch / name) for name, notebook in chosen.items()}
        ran = list(renew_all(runs, {"profile": self.profile, "device": self.device}, self.scratch))
        tables = [path for run in ran for path in run.results if path.suffix == ".csv"]
        moved = [path.stem for path in tables if not self._agrees(path)]
        found = f"{len(tables) - len(moved)} of {len(tables)} tables agree within {_LARGEST_SHIFT}"
        found = _judged("; not ".join([found, *moved]), bool(tables) and not moved)
        yield Result(f"{len(ran)} notebooks, through papermill", "the committed values", found)

    def embed(self) -> Iterator[Result]:
        """Time embedding"""
        files = inputs.jpeg_files(self.scratch / "images", self.images)
        loop = PlainLoop(self._encoder.spec, self.device, torch.float32, 256)
        peer = "a transformers loop in mixed precision"

        def from_files(paths: Sequence[Path]) -> Vectors:
            return np.vstack([loop([*map(open_image, paths[s])]) for s in spans(len(paths), 256)])

        see, read = (partial(self._fed, kind) for kind in (Feed.of_images, Feed.of_texts))
        yield from embedding.against({peer: from_files}, files, {"JPEG files": see}, 3)
        texts = inputs.captions(4 * self.images)
        yield from embedding.against({peer: loop}, texts, {"texts": read}, 3)

    def search(self) -> Iterator[Result]:
        """Time search"""
        rng, counts = np.random.default_rng(0), (128 * self.images, 1000)
        keys, queries = (unit(rng.standard_normal((n, 768), "f4"), "vectors") for n in counts)
        memory = Memory(keys, encoder="", backend=f"torch:{self.device}")
        held = torch.tensor(keys, device=self.device)

        def ours() -> Vectors:
            return memory.neighbours(queries, _K, encoder="").similarities

        def plain() -> Vectors:
            batches = torch.tensor(queries, device=self.device).chunk(4)
            return torch.cat([(batch @ held.T).topk(_K).values for batch in batches]).cpu().numpy()

        is_same = np.allclose(ours(), plain(), rtol=0, atol=1e-4)
        work = f"Exact search of {len(keys):,} entries, for {len(queries):,} queries"
        yield Result(work, "a loop of `topk`", _judged(speedup(*race(ours, plain)), is_same))

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder(load_profile(self.profile).encoder(), self.device)

    def _plans(self, stored: Store) -> Iterator[Plan]:
        """The images that are at hand, and the sentences of the classes that `stored` names."""
        profile = load_profile(self.profile)
        survey = survey_data(profile, self.data or self.scratch)
        for name in (name for name, data in survey.datasets.items() if data.pictures):
            yield next(plan_tables(survey.source(name, stored)))
        for spec in profile.datasets.values():
            for prompt, template in spec.prompts.items():
                rows = stored.read(entry := classes_entry(spec.name, prompt, template)).rows
                yield plan_texts(entry, rows, [template.format(name=n) for n in rows["name"]])

    def _agrees(self, path: Path) -> bool:
        """Gains are left out: they follow from the areas, and magnify a small area's shift."""
        ours, theirs = (
            load_results(folder, path.stem)[0].query("~metric.str.startswith('gain')")["value"]
            for folder in (path.parent, self.committed)
        )
        close = partial(np.allclose, rtol=1e-4, atol=_LARGEST_SHIFT, equal_nan=True)
        return len(ours) == len(theirs) and close(ours, theirs)

    def _fed(self, kind: Any, items: Sequence[Any]) -> Vectors:
        batches = (items[span] for span in spans(len(items), saved_at_a_time(self.device)))
        return np.vstack([found for found, _ in kind(self._encoder, True).run(batches, len(items))])


def _judged(found: str, passed: Any) -> str:
    return found if passed else f"{FAILED}: {found}"


@click.command()
@click.option("--device", default="cuda", show_default=True, help="cuda or cuda:N.")
def main(device: str) -> None:
    """Check and time the device, and write the record that the manual shows."""
    try:
        resolve_device(device)
    except ValueError as error:
        raise click.ClickException(f"{error}. Is this torch built for your driver?") from error
    if not Trial(device, ROOT / "build/gpu").run():
        raise click.ClickException("a check failed on the device")


if __name__ == "__main__":
    main()
