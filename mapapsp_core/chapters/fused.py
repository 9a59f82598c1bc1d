"""Our own scores against their rivals, and what a reader should take from that."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from mapapsp_core.method.classes import labelled_images
from mapapsp_core.method.few_shot import prototype_cosines
from mapapsp_core.method.fused import Fused
from mapapsp_core.method.items import Items
from mapapsp_core.method.scores import Contrastive, Floats, Papsp, contrastive_log_odds, cosines
from mapapsp_core.report.findings import NOTHING, Finding, Gain, gain, pooled_cell, values
from mapapsp_core.report.labels import escape_markdown, percent
from mapapsp_core.report.pooling import gains
from mapapsp_core.report.tables import markdown
from mapapsp_core.selective.bootstrap import Estimate, weighted_sum
from mapapsp_core.selective.curves import risk_coverage
from mapapsp_core.store.folder import consensus_entry, prototypes_entry
from mapapsp_core.study.benchmarks import About, Benchmark, load_benchmark
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.results import estimated, load_results, select, to_frame
from mapapsp_core.study.workspace import Workspace


def trustvlm(benchmark: Benchmark) -> tuple[Floats, About]:
    """Dong et al. (arXiv:2505.23745): the softmax, plus a cosine with the class's mean image."""
    items = benchmark.items
    shots = labelled_images(items.memory("in_domain"), items.candidates)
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


def with_plain(result: Comparison) -> Comparison:
    """Adds the better of the two scores that have no memory."""
    return result.with_best("Better plain score", ["PAPSP", "Contrastive only"], kind="plain")


def over_best(result: Comparison, ours: str) -> Comparison:
    """`ours` against whichever other score with its memory, or none, is best in each case."""
    rows = (row for case in result.cases for row in case.rows.values())
    fair = {row["method"] for row in rows if row["memory"] in ("none", "in_domain")}
    result = result.with_best(best := f"{ours}'s best rival", sorted(fair - {ours, "Oracle"}))
    return result.against({ours: best}, called="gain_over_rival")


def error_rates(result: Comparison, work: Workspace) -> pd.DataFrame:
    """How often each score that adds a term for every class is wrong, if it picks the class."""
    rows = []
    for case in (case for case in result.cases if case.draws):
        own = load_benchmark(work, work.profile.dataset(case.rows["Oracle"]["dataset"]))
        for name, score in case.scores.items():
            if hasattr(score, "term"):
                direct = cosines(own.items.images, own.items.candidates)
                picked = (direct + score.term(own.items)).argmax(axis=1)
                wrong = np.mean(picked != own.rows["label"])
                rows.append({**case.rows[name], "metric": "error_as_classifier", "value": wrong})
                if (row := case.rows[name])["kind"] == "fused":
                    shots = row["entries"] / len(own.items.candidates)
                    rows.append({**row, "metric": "images_per_class", "value": shots})
    return to_frame(rows)


def at_coverages(result: Comparison, name: str, coverages: Sequence[float]) -> pd.DataFrame:
    """How far the score `name` lowers PAPSP's risk at each coverage, in percent."""
    rows = []
    for case in (case for case in result.cases if {name, "PAPSP"} <= case.values.keys()):
        curves = [risk_coverage(case.values[score], case.losses) for score in (name, "PAPSP")]
        for coverage in coverages:
            ours, theirs = (np.interp(coverage, c.coverage, c.risk) for c in curves)
            about = {"metric": "gain_at_coverage", "against": "PAPSP", "coverage": coverage}
            rows.append(
                {**case.rows[name], **about, "value": 100 - 100 * ours / theirs if theirs else 0}
            )
    return to_frame(rows)


def error_table(table: pd.DataFrame) -> str:
    """Markdown: the fused score's mean error rate, and each score's below the predictor's own."""
    if (rows := select(table, metric="error_as_classifier")).empty:
        return NOTHING
    before, after = select(rows, kind="fused")[["error_rate", "value"]].mean()
    finding = f"**With the fused sum, the mean error rate goes from {before:.0%} to {after:.0%}.**"
    rows = pd.concat([rows.assign(method="No memory", value=rows["error_rate"]), rows])
    wide = rows.pivot_table("value", "method", "case", sort=False).map("{:.1%}".format)
    cells = wide.reset_index().map(escape_markdown).to_numpy().tolist()
    return f"{finding}\n\n{markdown(cells, ['Errors', *wide])}"


def overall(result: Comparison) -> pd.DataFrame:
    """Each score's gain in the geometric mean over all tasks. A data set counts once."""
    found = []
    for name in gains(result.frame).query("memory != 'none'")["method"].unique():
        cases = [c for c in result.cases if {name, *result.rivals(c, name)} <= c.draws.keys()]
        counts = Counter(case.rows[name]["dataset"] for case in cases)
        logs = [_log(c.area(name)) - _log(c.area(result.rivals(c, name)[0])) for c in cases]
        weights = [1 / counts[case.rows[name]["dataset"]] / len(counts) for case in cases]
        mean = weighted_sum(logs, weights)
        total = Estimate(-100 * np.expm1(mean.value), -100 * np.expm1(mean.resampled))
        row = {key: cases[0].rows[name][key] for key in ("method", "kind", "memory", "sp_vlm")}
        row |= {"dataset": "all", "case": "All", "loss": "none", "n": len(counts)}
        if any(case.rows[name]["note"] for case in cases):
            row["note"] = "some of its data sets have stand-ins"
        found.append(estimated(row, f"{result.called}_geometric", total))
    return to_frame(found)


def harms(rows: pd.DataFrame) -> str:
    """The gains that are below zero by their own interval, with no allowance for their number."""
    worse = rows[rows["ci_high"] < 0].sort_values("value").to_dict("records")
    found = f"That table pools {len(rows)} gains. A 95% interval shows harm in {len(worse)}."
    worst = (f"{row['method']}, on {row['case']}: {percent(row['value'])}" for row in worse)
    return f"{found} The worst is {escape_markdown(next(worst))}." if worse else found


def choices(table: pd.DataFrame, truth: pd.DataFrame) -> str:
    """Markdown: which score to take in each case, and its gains."""
    rows = []
    for group in ("Short captions", "Sentences"):
        found = [gain(truth, m, method="Grounded", group=group) for m in ("gain", "gain_over_best")]
        if found[0].better:
            rows.append([f"{group} that may be false", "`grounded`", *map(pooled_cell, found)])
    for task, have, kind, plain in (
        (
            "captioning",
            "Captions judged by wording, and a memory in their style",
            "consensus",
            "papsp",
        ),
        ("captioning", "The same, without the memory's text", "fused", "papsp"),
        ("classification", "Classes, and labelled images", "fused", "contrastive"),
        ("matching", "Choices whose false sentences read oddly", "fused", "contrastive"),
    ):
        found = [our_gain(table, kind, task, over) for over in ("plain", "rival")]
        if all(pd.notna(one.gain) for one in found):
            rows.append([have, f"`{kind if found[0].better else plain}`", *map(pooled_cell, found)])
    rows.append(["Other classes or choices", "`contrastive`", "", ""])
    return markdown(rows, ["You have", "Take", "Gain over the plain score", "Over the best rival"])


def our_gain(table: pd.DataFrame, kind: str, task: str, over: str = "plain") -> Gain:
    """A score's gain with the in-domain memory. For captions it pools all the captioners."""
    rows = table[(table["task"] != "captioning") | (table["detail"] != "")]
    return gain(rows, f"gain_over_{over}", kind=kind, task=task, memory="in_domain")


def class_advice(table: pd.DataFrame) -> Finding:
    """Which score to take for classes, from `beyond`."""
    found, shots = our_gain(table, "fused", "classification"), values(table, "images_per_class")
    return Finding(
        f"For classes, take our `fused` score: with {shots.min():.0f} to {shots.max():.0f} "
        f"labelled images a class, it lets {found.size} fewer errors through than the softmax. "
        "With none, take the softmax alone, `contrastive`.",
        when=[found.better],
    )


def truth_results(results: Path) -> pd.DataFrame:
    """The rows of `hallucination`, of which there are none if the store cannot run that chapter."""
    is_there = (results / "hallucination.csv").exists()
    return load_results(results, "hallucination")[0] if is_there else to_frame([])


def caption_advice(truth: pd.DataFrame) -> Finding:
    """Which score to take for captions, from `hallucination`."""
    groups = "Short captions", "Nebula", "Flickr8k's experts"
    short, nebula, experts = (gain(truth, method="Grounded", group=group) for group in groups)
    return Finding(
        f"For captions, take our `grounded`. On COCO, where we tuned it, it lets {short.size} "
        "fewer short ones with a false object through than PAPSP. By people's ratings it is no "
        f"better, and on one set {experts.size} worse.",
        when=[short.better, nebula.unclear, experts.worse],
    )


def _log(area: Estimate) -> Estimate:
    """A resample may hold no error, and so have no area."""
    return Estimate(np.log(max(area.value, 1e-12)), np.log(area.resampled.clip(1e-12)))
