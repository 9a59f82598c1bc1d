"""Controls that take the method apart. Most need more than a score may see."""

from dataclasses import replace

import numpy as np

from mapapsp_core.method.derived import Selection
from mapapsp_core.method.memory import Memory
from mapapsp_core.method.scores import Floats, MaPapsp, contrastive_log_odds, cosines
from mapapsp_core.store.folder import PROXY_REFERENCES, Entry, NotComputedError
from mapapsp_core.study.answers import by_answer, class_prompts
from mapapsp_core.study.benchmarks import About, Benchmark


def without_first_references(benchmark: Benchmark) -> Benchmark:
    """The same captions, judged without the references that `own_references` reads."""
    metrics = benchmark.work.table(Entry(benchmark.spec.name, "held_out", benchmark.predictor)).rows
    return replace(benchmark, rows=benchmark.rows.drop(columns=["cider", "meteor"]).merge(metrics))


def own_references(benchmark: Benchmark, contrasted: bool = False) -> tuple[Floats, About]:
    """A perfect memory: the proxy is the mean of the image's first two reference captions."""
    table = benchmark.work.table(Entry(benchmark.spec.name, "references"))
    first = table.rows.groupby("image_id").head(PROXY_REFERENCES)
    table = replace(table, rows=first, vectors={"vector": table.vectors["vector"][first.index]})
    proxies, items = by_answer(table, benchmark.rows["image_id"]).mean(axis=1), benchmark.items
    fit = cosines(proxies, items.candidates)
    odds = contrastive_log_odds(fit, items.chosen, benchmark.work.settings.temperature)
    return odds if contrasted else fit[:, 0], {"kind": "own_references"}


def with_class_names(benchmark: Benchmark) -> tuple[Floats, About]:
    """MA-PAPSP on the small generic memory, with each class named in the other prompts' words."""
    work, spec, settings = benchmark.work, benchmark.spec, benchmark.work.settings
    if not (others := list(spec.prompts)[1:]):
        raise NotComputedError("the data set has no other class prompt")
    named = np.concatenate([class_prompts(work, spec, p).vectors["vector"] for p in others])
    generic = benchmark.items.memory("out_of_domain")
    memory = Selection.joining([generic, Memory(named, encoder=generic.encoder)])
    score = MaPapsp(memory, settings.k_for(spec.task), temperature=settings.temperature)
    return score(benchmark.items), {"entries": len(memory)}
