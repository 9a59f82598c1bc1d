"""The main chapter's comparison, on a reader's own file of predictions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from mapapsp_core.abstain.files.reading import encoded, read_user_table
from mapapsp_core.abstain.files.scores import read_scores
from mapapsp_core.abstain.files.table import PREDICTION_COLUMNS
from mapapsp_core.abstain.files.writing import write_user_table
from mapapsp_core.abstain.items import numbered_columns
from mapapsp_core.abstain.memories import find_encoder
from mapapsp_core.abstain.scorer import Scorer
from mapapsp_core.method.grounded import Grounded
from mapapsp_core.method.naming import settings_of
from mapapsp_core.method.scores import AnyScore
from mapapsp_core.seals import is_sealed
from mapapsp_core.study.compare import compare, compare_columns
from mapapsp_core.study.comparison import Comparison
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.workspace import Workspace

_OF_A_SCORER = {"task", "classes", "prompt", "encoder", "temperature", "device", "encoding"}
_TOO_LONG = "Some captions are long, so only the scores that read them whole are compared."


def compare_own(scores: Mapping[str, AnyScore], settings: Settings) -> Comparison:
    """Also saves each row's scores and loss. With no file, the first data set stands in."""
    if (file := settings.predictions) is None:
        first = Workspace(settings).evaluated[0].name
        how: dict[str, Any] = {"datasets": first, "betas": [settings.beta], "table": "own_model"}
        return compare(scores, settings=settings, **how)
    if (saved := settings.results / "own_model_rows.csv").exists() and not is_sealed(saved):
        raise ValueError(f"{saved} has been edited, or is not ours: move it away")
    if not settings.own_memory and find_encoder(settings.encoder) != find_encoder(None):
        scores = {
            name: score for name, score in scores.items() if "memory" not in settings_of(score)
        }
    with TemporaryDirectory() as vectors:  # so that all scores share one pass of the encoder
        scored, notes = _scored(file, scores, settings, vectors), []
        # Without the long captions, a guarantee would be false for a score that accepts them.
        if scored["truncated"].any() and (whole := _reading_whole_texts(scores)):
            scores, notes = whole, [_TOO_LONG]
            scored = _scored(file, scores, settings, vectors)
    if scored["score"].isna().all():
        raise ValueError(f"no row of {file} can be scored; {scored['problem'].iloc[0]}")
    scored = scored.drop(columns="score")
    write_user_table(scored, saved)
    first, group = next(iter(scores)), "group" if "group" in scored else None
    marked = scored.assign(score=scored[first], scorer="several")  # as `score` would leave it
    rows = read_scores(marked, ["score", *scores], group=group, skip_bad_rows=True)
    how = {"title": file.name, "resamples": settings.resamples, "seed": settings.seed}
    columns = {name: rows.scores[name] for name in scores}
    result = compare_columns(columns, rows.losses, rows.groups, **how)
    return replace(result, notes=[*notes, *rows.notes()])


def _scored(
    file: Path, scores: Mapping[str, AnyScore], settings: Settings, vectors: str
) -> pd.DataFrame:
    """Each row of the file, with its loss and a column for each score."""
    given = settings.model_dump(include=_OF_A_SCORER, exclude_none=True)
    references, tables = _references(file, settings), list[pd.DataFrame]()
    # The usual beta is left open, so that too few references for it are refused.
    beta = None if settings.beta == Settings().beta else settings.beta
    for score in scores.values():
        scorer = Scorer(settings.own_memory, method=score, k=settings.K, **given)
        truth: dict[str, Any] = {} if tables else {"references": references, "beta": beta}
        tables.append(scorer.score(file, images=settings.images, resume=vectors, **truth))
    each = {name: table["score"] for name, table in zip(scores, tables, strict=True)}
    seen = pd.concat([table["in_memory"] for table in tables], axis=1).any(axis=1)
    ours = ["reason", "scorer", "scorer_settings", "plain_cosine", "plain_softmax"]
    return tables[0].drop(columns=ours, errors="ignore").assign(in_memory=seen, **each)


def _references(file: Path, settings: Settings) -> Path | None:
    """The file itself, if its only truth is its reference captions."""
    table = read_user_table(encoded(file, settings.encoding), PREDICTION_COLUMNS)
    has_choices = bool(settings.classes) or settings.task == "matching"
    if settings.references or table.has("loss") or (table.has("label") and has_choices):
        return settings.references
    if not numbered_columns(table, "reference"):
        raise ValueError(f"{file} needs a `loss`, `reference` captions, or `label` and classes")
    return file


def _reading_whole_texts(scores: Mapping[str, AnyScore]) -> dict[str, AnyScore]:
    return {name: s for name, s in scores.items() if isinstance(s, Grounded)}
