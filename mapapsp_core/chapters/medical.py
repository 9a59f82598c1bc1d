"""Table 5: what the X-ray predictor gets right, and what each loss makes of a template."""

from collections.abc import Iterator

import pandas as pd

from mapapsp_core.report.labels import escape_markdown
from mapapsp_core.report.pooling import measured
from mapapsp_core.report.tables import markdown
from mapapsp_core.study.benchmarks import load_benchmark
from mapapsp_core.study.comparison import ORACLE, Comparison
from mapapsp_core.study.results import Row, select, to_frame
from mapapsp_core.study.workspace import Workspace


def accuracies(result: Comparison, work: Workspace) -> pd.DataFrame:
    """Each classifier's accuracy, beside two kinds of luck."""
    rows = (case.rows[ORACLE] for case in result.cases if case.draws)
    own = (row for row in rows if (row["loss"], row["sp_vlm"]) == ("zero_one", work.encoder.name))
    return to_frame(share for row in own for share in _shares(work, row))


def accuracy(table: pd.DataFrame) -> str:
    """A Markdown list: each data set's accuracy against guessing."""
    lines = []
    for case, rows in select(table, kind="predictor").groupby("case", sort=False):
        share = rows.set_index("metric")["value"]
        lines.append(
            f"- **{escape_markdown(str(case))}** ({rows['n'].max():,} images): "
            f"{share['accuracy']:.0%} right. A random guess gets {share['chance']:.0%}, and always "
            f"naming the commonest class gets {share['commonest_class']:.0%}. The predictor gives "
            f"its favourite answer to {share['commonest_answer']:.0%} of the images."
        )
    return "\n".join(lines) or "No medical classifier was run in this build."


def error_rates(table: pd.DataFrame) -> str:
    """A Markdown table of the share of answers that each loss counts as errors."""
    rates = measured(table).groupby(["dataset", "loss"])["error_rate"].first()
    cases = select(table, kind="predictor").drop_duplicates("case")
    rows = [
        [
            escape_markdown(case),
            *(f"{rates[dataset, loss]:.0%}" for loss in ("zero_one", "cider", "meteor")),
        ]
        for case, dataset in zip(cases["case"], cases["dataset"], strict=True)
    ]
    return markdown(rows, ["Errors by", "0-1 loss", "CIDEr", "METEOR"])


def _shares(work: Workspace, row: Row) -> Iterator[Row]:
    benchmark = load_benchmark(work, work.profile.dataset(row["dataset"]))
    values = {
        "accuracy": 1 - benchmark.losses().mean(),
        "chance": 1 / len(benchmark.items.candidates),
        "commonest_class": benchmark.rows["label"].value_counts(normalize=True).max(),
        "commonest_answer": benchmark.rows["chosen"].value_counts(normalize=True).max(),
    }
    for metric, value in values.items():
        yield {**row, "method": "Predictor", "kind": "predictor", "metric": metric, "value": value}
