"""Our own scores against their rivals, and what a reader should take from that."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from mapapsp_core.method.few_shot import prototype_cosines, shots_of_every_class
from mapapsp_core.method.fused import Fused
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import Contrastive, Floats, Papsp, contrastive_log_odds, cosines
from mapapsp_core.report.findings import Finding, Gain
from mapapsp_core.report.labels import Markdown
from mapapsp_core.report.tables import markdown, pooled_cell
from mapapsp_core.store.folder import consensus_entry, prototypes_entry
from mapapsp_core.study.benchmarks import About, Benchmark, load_benchmark
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import load_results, to_frame
from mapapsp_core.study.views import Results

_CHOICES = (  # what you have, its task, our score, and the one to take if ours is no better
    ("Captions judged by wording, and a memory in their style", "captioning", "consensus", "papsp"),
    ("The same, without the memory's text", "captioning", "fused", "papsp"),
    ("Classes, and labelled images", "classification", "fused", "contrastive"),
)


def trustvlm(benchmark: Benchmark) -> tuple[Floats, About]:
    """Dong et al. (arXiv:2505.23745): the softmax, plus a cosine with the class's mean image."""
    items = benchmark.items
    shots = shots_of_every_class(items, "in_domain")
    near = prototype_cosines(items.images, *shots).to_numpy()[np.arange(len(items)), items.chosen]
    weight = 3  # chosen on validation
    return expit(Contrastive()(items)) + weight * near, {"memory": "in_domain"}


def trustvlm_with_dinov2(benchmark: Benchmark) -> tuple[Floats, About]:
    """The same, with the images embedded by DINOv2."""
    model, name = benchmark.work.profile.model("dinov2_small"), benchmark.spec.name
    near = benchmark.stored(prototypes_entry(name, model), "cosine")
    weight = 0.1 if name == "pets" else 1  # as in its authors' scripts
    about = {"memory": "in_domain", "note": (f"{model.title} replaces TrustVLM's DINOv2 base",)}
    return expit(Contrastive()(benchmark.items)) + weight * near, about


def usual_words(benchmark: Benchmark) -> tuple[Floats, About]:
    """A control: the cosine, plus a liking for the memory's words that ignores the image."""
    term = benchmark.stored(consensus_entry(benchmark.spec.name, benchmark.predictor), "blind")
    return Papsp()(benchmark.items) + term, {"memory": "in_domain"}


def sentence_prior(items: Items) -> Floats:
    """A control: the fused score in matching, with no image."""
    return contrastive_log_odds(Fused().term(items), items.chosen)


def over_plain(result: Comparison, *kinds: str) -> Comparison:
    """The scores of these kinds, against the better of the two that have no memory."""
    result = result.with_best(best := "Better plain score", ["PAPSP", "Contrastive only"], "plain")
    return result.against(best, called="gain_over_plain", only=lambda row: row["kind"] in kinds)


def over_best(result: Comparison, ours: str) -> Comparison:
    """`ours` against whichever other score with its memory, or none, is best in each case."""
    rows = (row for case in result.cases for row in case.rows.values())
    fair = {row["method"] for row in rows if row["memory"] in ("none", "in_domain")}
    result = result.with_best(best := f"{ours}'s best rival", sorted(fair - {ours, "Oracle"}))
    return result.against({ours: best}, called="gain_over_rival")


def error_rates(result: Comparison) -> pd.DataFrame:
    """How often each score that adds a term for every class is wrong, if it picks the class."""
    rows, work = [], result.work
    for case in (case for case in result.cases if case.draws):
        assert work, "only `compare` gives the benchmarks"
        own = load_benchmark(work, work.profile.dataset(case.rows["Oracle"]["dataset"]))
        for name, score in case.scores.items():
            if hasattr(score, "term") and name in case.draws:
                direct = cosines(own.items.images, own.items.candidates)
                picked = (direct + score.term(own.items)).argmax(axis=1)
                wrong = np.mean(picked != own.rows["label"])
                rows.append({**case.rows[name], "metric": "error_as_classifier", "value": wrong})
                if (row := case.rows[name])["kind"] == "fused":
                    shots = row["entries"] / len(own.items.candidates)
                    rows.append({**row, "metric": "images_per_class", "value": shots})
    return to_frame(rows)


def our_gain(table: Results, kind: str, task: str, over: str = "plain") -> Gain:
    """A score's gain with the in-domain memory. For captions it pools all the captioners."""
    rows = table.where("task != 'captioning' or detail != ''")
    return rows.gain(f"gain_over_{over}", kind=kind, task=task, memory="in_domain")


def choices(table: Results, truth: pd.DataFrame) -> Markdown:
    """Which score to take in each case, and its gains."""
    rows = []
    for group in ("Short captions", "Sentences"):
        own = Results(truth).where(method="Grounded", group=group)
        if own.gain().better:
            rows.append(
                (f"{group} that may be false", "grounded", own.gain(), own.gain("gain_over_best"))
            )
    for have, task, kind, plain in _CHOICES:
        found, rival = (our_gain(table, kind, task, over) for over in ("plain", "rival"))
        if pd.notna(found.gain + rival.gain):
            rows.append((have, kind if found.better else plain, found, rival))
    cells = [
        [have, f"`{take}`", pooled_cell(found), found.spread, found.at_80, pooled_cell(rival)]
        for have, take, found, rival in rows
    ]
    header = ["You have", "Take", "Gain over the plain score", "Its spread"]
    header += ["Errors in the best 80%", "Gain over the best rival"]
    return markdown(
        [*cells, ["Classes with no labels, or a choice of sentences", "`contrastive`"]], header
    )


def class_advice(beyond: pd.DataFrame) -> Finding:
    """Which score to take for classes, from the rows of `beyond`."""
    table = Results(beyond)
    found, theirs = (our_gain(table, "fused", "classification", over) for over in ("plain", "wang"))
    shots = table.values("images_per_class")
    return Finding(
        f"For classes, take our `fused` score: with {shots.min():.0f} to {shots.max():.0f} "
        f"labelled images a class, its AURC is {found.size} below the softmax's ({found.spread} by "
        f"data set; errors in the best 80%: {found.at_80}). It ties with Wang et al. (2024), whose "
        "recipe it follows. With no labels, take the softmax alone, `contrastive`.",
        when=[found.better, theirs.unclear],
    )


def truth_results(results: Path) -> pd.DataFrame:
    """The rows of `hallucination`, of which there are none if the store cannot run that chapter."""
    is_there = (results / "hallucination.csv").exists()
    return load_results(results, "hallucination")[0] if is_there else to_frame([])


def caption_advice(truth: pd.DataFrame) -> Finding:
    """Which score to take for captions, from the rows of `hallucination`."""
    groups = "Short captions", "Nebula", "Flickr8k's experts"
    short, nebula, experts = (Results(truth).gain(method="Grounded", group=g) for g in groups)
    blind = Results(truth).gain(method="The word alone", group=groups[0])
    return Finding(
        "For false captions, take our `grounded`. On COCO, with captioners that it never met, its "
        f"AURC for false objects is {short.size} below PAPSP's ({short.spread} by captioner; "
        f"errors in the best 80%: {short.at_80}). Knowing which words are seldom false gains "
        f"{blind.size} with no image, but cannot say which claim is wrong. By people's ratings "
        f"`grounded` is no better than PAPSP, and on one set {experts.size} worse.",
        when=[short.better, 0 < blind.gain < short.gain, nebula.unclear, experts.worse],
    )
