"""Bootstrap intervals against torch-uncertainty's metrics in a loop."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch_uncertainty.metrics import AUGRC, AURC

from benchmarks.measure import Result, Setup, race
from mapapsp_core.selective.bootstrap import METRICS, bootstrap_areas

ITEMS, RESAMPLES = 10_000, 1000


def run(_setup: Setup) -> Iterator[Result]:
    """Both areas, as `mapapsp evaluate` computes them."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.5, 1, ITEMS)
    losses = (rng.random(ITEMS) > scores).astype(float)

    def loop(metric: Any) -> None:
        chances, labels = torch.tensor(scores), torch.tensor(1 - losses).long()
        for _ in range(RESAMPLES):
            drawn = torch.randint(ITEMS, (ITEMS,))
            metric.reset()
            metric.update(chances[drawn], labels[drawn])
            metric.compute()

    both = partial(bootstrap_areas, {0: scores}, losses, None, list(METRICS), RESAMPLES, 0)
    ours, first, second = race(both, partial(loop, AURC()), partial(loop, AUGRC()))
    work = f"AURC and AUGRC, {RESAMPLES:,} resamples of {ITEMS:,}"
    for peer, seconds in {"AURC": first, "AURC and AUGRC": first + second}.items():
        found = f"{seconds / ours:.1f}x faster ({ours:.2f} s, {seconds:.2f} s)"
        yield Result(work, f"torch-uncertainty's {peer} in a loop", found)
