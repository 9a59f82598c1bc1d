"""Sentences computed from a comparison's rows, so that they stay true when the settings change."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mapapsp_core.report.labels import TASKS, encoder_title, escape_markdown, listing, percent, span
from mapapsp_core.report.pooling import gains, pooled_by
from mapapsp_core.report.tables import markdown, rivals

NOTHING = "Nothing could be compared with these settings."
_MOST_SENTENCES = 5


def by_task(frame: pd.DataFrame) -> str:
    """Markdown: where each score is better and worse than its rival, and its gain in each task."""
    if (rows := gains(frame)).empty:
        return NOTHING
    if (rows.groupby("method")["sp_vlm"].nunique() > 1).any():
        rows = rows.assign(method=rows["method"] + ", with " + rows["sp_vlm"].map(encoder_title))
    found = pooled_by(rows, ["method", "against", "task"])
    found["compared"] = found["task"].map(rows.groupby("task")["dataset"].nunique())
    found["has_gaps"] = found["datasets"] < found["compared"]
    scores = list(found.groupby(["method", "against"], sort=False))
    sentences = [
        f"- **{escape_markdown(str(name))}** is "
        f"{standing(own, escape_markdown(str(rival)))}.{_gaps(own)}"
        for (name, rival), own in scores
        if len(scores) <= _MOST_SENTENCES
    ]
    tasks, one_rival = list(found["task"].unique()), found["against"].nunique() == 1
    table = []
    for (name, rival), own in scores:
        cells = {row.task: pooled_cell(row) + _share(row) for row in own.itertuples()}
        label = escape_markdown(str(name))
        if not one_rival:
            label += f"<br><small>over {escape_markdown(str(rival))}</small>"
        table.append([label, *(cells.get(task, "") for task in tasks)])
    corner = f"Gain over {escape_markdown(rivals(frame))}" if one_rival else "Gain"
    header = [
        f"{corner}<br><small>with its 95% interval</small>",
        *(TASKS.get(t, "All") for t in tasks),
    ]
    return "\n".join([*sentences, "", markdown(table, header)])


def _gaps(found: pd.DataFrame) -> str:
    """Names the tasks in which a score lacks a data set that another has."""
    tasks = found.loc[found["has_gaps"], "task"]
    return f" In {listing(tasks)}, this rests on only some data sets." if len(tasks) else ""


def _share(row: Any) -> str:
    if not row.has_gaps:
        return ""
    return f"<br><small>on {row.datasets:.0f} of {row.compared} data sets</small>"


def standing(found: pd.DataFrame, rival: str = "") -> str:
    """For example, "better than PAPSP in matching, and worse in captioning"."""
    tasks = found["task"].replace("", "all")
    better, worse = found["low"] > 0, found["high"] < 0
    return clauses(
        {
            "better than": list(tasks[better]),
            "worse than": list(tasks[worse]),
            "not clearly different from": list(tasks[~better & ~worse]),
        },
        rival,
    )


def clauses(tasks: Mapping[str, list[str]], rival: str) -> str:
    """Each relation, with its tasks. Only the first names the rival, if there is one."""
    parts: list[str] = []
    for words, own in (pair for pair in tasks.items() if pair[1]):
        relation = f"{words} {rival}" if rival and not parts else words.rsplit(" ", 1)[0]
        parts.append(f"{relation} in {listing(own)}")
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def where_better(rows: pd.DataFrame) -> str:
    """For example, "only in matching": the tasks in which these gains are clearly above zero."""
    if rows.empty:
        return "in no task that was run"
    found = pooled_by(rows, ["task"])
    tasks = found.loc[found["low"] > 0, "task"]
    if tasks.empty:
        return "in no task"
    if len(tasks) < len(found):
        return f"only in {listing(tasks)}"
    return "in every task" if len(tasks) == len(TASKS) else f"in {listing(tasks)}"


def pooled_cell(row: Any) -> str:
    """A pooled gain, in bold if it is clear, with its interval below."""
    gain = percent(row.gain)
    mark = f"**{gain}** ▲" if row.low > 0 else f"**{gain}** ▼" if row.high < 0 else gain
    return f"{mark}<br><small>{span(row.low, row.high)}</small>"


def agreement(*frames: pd.DataFrame, across: str) -> str:
    """How often MA-PAPSP is on one side of its rival in all of a data set's gains."""
    rows = pd.concat(map(gains, frames)).query("kind == 'ma_papsp'")
    shares = (rows["value"] > 0).groupby([rows[c] for c in ("dataset", "loss", "method")]).mean()
    changes = int(shares.between(0, 1, inclusive="neither").sum())
    how = "often" if 5 * changes > len(shares) else "seldom" if changes else "never"
    return (
        f"**Which of MA-PAPSP and PAPSP is ahead {how} changes {across}.** It changes in "
        f"{changes} of {len(shares)} cases, one for each data set, loss and memory."
    )
