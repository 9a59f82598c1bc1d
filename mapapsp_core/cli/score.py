"""`mapapsp score`: a confidence for each of your predictions."""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from mapapsp_core.abstain.files.table import has_any
from mapapsp_core.cli import options

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@options.user_file
@click.option("--out", type=options.NEW_FILE, help="A .csv, .tsv, .jsonl, .json or .parquet file.")
@click.option("--memory", help="A folder, or cc3m, coco or flickr8k.  [default: those three]")
@click.option(
    "--method",
    help="grounded, fused, consensus, papsp, contrastive, proxy, ma_papsp or MODULE:FUNCTION.  "
    "[default: grounded for captions, fused for classes, else contrastive]",
)
@click.option("--sentences", is_flag=True, help="Give a row for each sentence of a caption.")
@click.option("--task", type=click.Choice(["captioning", "classification", "matching"]))
@click.option("--classes", type=options.FILE_OR_FOLDER, help="A file of names, or class folders.")
@click.option("--prompt", help="For classification.  [default: a photo of a {name}.]")
@click.option("--references", type=options.FILE_OR_FOLDER, help="The truth. Adds `loss`.")
@click.option("--beta", type=click.FloatRange(0, 10), help="A lower CIDEr is wrong.")
@click.option("--threshold", type=options.FILE, help="From `calibrate --out`. Adds `accept`.")
@click.option("--explain", type=click.IntRange(1), metavar="ROW", help="Explain this row, from 1.")
@options.images
@options.image_column
@click.option("--prediction-column", metavar="NAME", help="Another name for `prediction`.")
@click.option("--encoder", help="A name, Hub id or YAML file.  [default: the memory's]")
@click.option("--k", type=click.IntRange(1), help="For proxy and ma_papsp.  [default: 15 or 5]")
@click.option("--temperature", type=click.FloatRange(0, min_open=True), help="[default: 0.01]")
@click.option("--search", type=click.Choice(["text", "image"]), help="The memory's side.")
@click.option("--precision", type=int, help="16 or 32 bits.  [default: 16, where that is faster]")
@options.device
def score(out: Path | None, threshold: Path | None, explain: int | None, **settings: Any) -> None:
    """Score the `image` and `prediction` of each row of FILE. Other columns pass through."""
    from mapapsp_core.abstain.files.writing import WRITERS
    from mapapsp_core.abstain.scorer import Scorer

    if not out and not explain:
        raise click.UsageError("give --out FILE, or --explain ROW")
    layout = {name: settings.pop(name) for name in ("images", "image_column", "prediction_column")}
    file = options.source(settings)
    truth = {name: settings.pop(name) for name in ("references", "beta", "sentences")}
    if out and out.suffix == ".html":
        raise click.UsageError("write a table here: `calibrate` or `evaluate` makes its report")
    inputs = file.path, threshold, settings["classes"], truth["references"]
    if out:
        options.check_output(out, *inputs, endings=WRITERS)
    settings["encoding"] = file.encoding
    given = {name: value for name, value in settings.items() if value is not None}
    scorer = Scorer.from_threshold(threshold, **given) if threshold else Scorer(**given)
    explanation = scorer.explain(file, explain, **layout) if explain else None
    if out:
        scored = _score_into(
            out, partial(scorer.score, file, threshold=threshold, **truth, **layout)
        )
        for problem in islice(filter(None, scored["problem"]), 20):  # the file names them all
            click.echo(f"not scored: {problem}", err=True)
        click.echo(f"{_summary(scored)}. Wrote {out}")
        if "plain_cosine" in scored:
            click.echo(_beside_plain_scores(scored))
    if explanation:
        click.echo(_as_text(explanation))


def _score_into(out: Path, score: Callable[..., "pd.DataFrame"]) -> "pd.DataFrame":
    """The vectors wait in a hidden folder beside `out` until the table is written."""
    from filelock import FileLock, Timeout

    from mapapsp_core.abstain.files.writing import write_user_table

    work = out.with_name(f".{out.name}.mapapsp")
    try:
        with FileLock(work / "lock", timeout=0):
            scored = score(resume=work)
            if is_usable := scored["score"].notna().any() or scored["truncated"].any():
                options.check_output(out)  # it may have been edited in the meantime
                write_user_table(scored, out)
    except Timeout:
        raise ValueError(f"another run is writing {out}: wait, or choose another --out") from None
    except (ValueError, OSError):
        if not any(work.glob("*/*.parquet")):  # there is nothing to resume from
            shutil.rmtree(work, ignore_errors=True)
        raise
    shutil.rmtree(work)
    if not is_usable:
        raise ValueError(f"no row can be scored; {scored['problem'].iloc[0]}")
    return scored


def _summary(scored: "pd.DataFrame") -> str:
    parts = [f"Scored {scored['score'].notna().sum():,} of {len(scored):,} rows"]
    if cut := scored["truncated"].sum():
        parts.append(f"{cut:,} had a text too long for the encoder")
    if seen := scored["in_memory"].sum():
        parts.append(f"{seen:,} have an image that is in the memory, and `calibrate` skips them")
    if "loss_rule" in scored and (unknown := scored["loss"].isna().sum()):
        parts.append(f"{unknown:,} have no truth")
    if {"trimmed", "left_out", "accept"} <= set(scored):
        parts.append(f"{(scored['left_out'] != '').sum():,} were trimmed")
    if "accept" in scored:
        parts.append(f"{scored['accept'].sum():,} accepted")
    return "; ".join(parts)


def _beside_plain_scores(scored: "pd.DataFrame") -> str:
    """The AURC of the chosen score, and of those that need no memory."""
    from mapapsp_core.abstain.files.numbers import read_numbers
    from mapapsp_core.abstain.files.reading import read_user_table
    from mapapsp_core.selective.curves import aurc

    own = scored[[name for name in scored if has_any([name], ["loss"])]]
    losses = read_numbers(read_user_table(own, ["loss"]), ["loss"])
    usable = scored["score"].notna() & ~scored["in_memory"] & np.isfinite(losses) & (losses >= 0)
    if not usable.any():
        return "No row outside the memory has both a score and a loss."
    rows, losses = scored[usable], losses[usable]
    names = [name for name in ("score", "plain_cosine", "plain_softmax") if name in rows]
    lines = [f"  {name:<15}{aurc(rows[name], losses):.4f}" for name in names]
    heading = (
        f"AURC on {len(rows):,} rows with a mean loss of {losses.mean():.3f}; lower is better:"
    )
    return "\n".join([heading, *lines])


def _as_text(explanation: dict[str, Any]) -> str:
    lines = [f"score {explanation['score']:.4f}"]
    for name in ("prediction", "sentences", "things", "negatives", "neighbours"):
        found = explanation.get(name)
        if rows := [found] if isinstance(found, dict) else found:
            numbers = [key for key in rows[0] if key != "text"]
            lines += ["", "".join(f"{key:>13}" for key in numbers) + f"  {name}"]
            lines += ["".join(f"{r[k]:13.4f}" for k in numbers) + f"  {r['text']}" for r in rows]
    return "\n".join(lines)
