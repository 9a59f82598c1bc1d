"""Share a job's batches among the GPUs or machines of a Ray cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cluster:
    """`address` is Ray's: `local`, `auto` or a head's. Each worker takes a GPU, if there is one."""

    address: str
    workers: int | None = None  # one for each GPU, or else for each CPU core
    use_gpus: bool = True

    def map(self, run: Callable[[int], int], count: int) -> Iterator[int]:
        """`run(n)` for each n below `count`, in any order.

        Each worker keeps one copy of `run`, and so loads its model once. Ray replaces a worker
        that dies and gives its work to another, so `run` must be safe to repeat.
        """
        import ray

        if not ray.is_initialized():
            ray.init(self.address, include_dashboard=False, log_to_driver=False)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0)) if self.use_gpus else 0
        workers = min(self.workers or gpus or int(resources["CPU"]), count)
        numbers = ray.data.from_items([{"n": n} for n in range(count)], override_num_blocks=count)
        done = numbers.map(
            _Worker,
            fn_constructor_args=[ray.put(run)],
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
            num_cpus=1,
            num_gpus=min(gpus / workers, 1),
        )
        for batch in done.iter_batches(batch_size=None):
            yield from batch["result"].tolist()


class _Worker:
    def __init__(self, run: Any) -> None:
        import ray

        self.run = ray.get(run)

    def __call__(self, row: dict[str, int]) -> dict[str, int]:
        return {"result": self.run(row["n"])}
