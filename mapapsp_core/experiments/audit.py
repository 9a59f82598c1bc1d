"""Check the paper's printed tables against each other, and against its text."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mapapsp_core.experiments.paper import printed
from mapapsp_core.experiments.results import select

_COLUMN = ["dataset", "loss"]
_CELL = ["method", "sp_vlm", *_COLUMN]
_SMALL, _LARGE = "siglip_b16", "siglip_so400m"
_CLASSIFICATION = ("flowers", "pets", "ucf101")
_GAIN_TOLERANCE = 0.5  # percentage points: the rows that give a gain are rounded

Values = Any  # a pandas Series, indexed by _COLUMN or by _CELL


@dataclass(frozen=True)
class Mismatch:
    """Two printed values that should stand in some relation, and do not."""

    dataset: str
    loss: str
    found: float
    expected: float


@dataclass(frozen=True)
class Check:
    """A statement about the paper's tables, tested on every cell that it covers."""

    topic: str
    statement: str
    cells: int
    mismatches: list[Mismatch]


def check(
    topic: str,
    statement: str,
    found: Values,
    expected: Values,
    holds: Callable[[Values, Values], Values] = operator.eq,
) -> Check:
    """Compare two sets of values in the cells that they share."""
    both = pd.concat({"found": found, "expected": expected}, axis=1, join="inner")
    if both.empty:
        raise ValueError(f"there is no cell to check for: {statement}")
    failing = both[~holds(both["found"], both["expected"])].reset_index()
    rows = failing[[*_COLUMN, "found", "expected"]].itertuples(index=False)
    return Check(topic, statement, len(both), [Mismatch(*row) for row in rows])


def audit() -> list[Check]:
    """Every check, whether it passes or not."""
    return [*_gains(), *_repeats(), *_augrc(), *_components(), *_labels(), *_prose()]


def _row(table: str, **where: object) -> Values:
    rows = select(printed(table), **{"metric": "aurc", **where})
    return rows.set_index(_COLUMN)["paper_value"]


def _block(table: str, metric: str = "aurc") -> Values:
    return select(printed(table), metric=metric).set_index(_CELL)["paper_value"]


def _main(method: str = "ma_papsp", encoder: str = _LARGE) -> Values:
    return _row("table_2", method=method, sp_vlm=encoder)


def _gains() -> list[Check]:
    return [
        check(
            "gains",
            f"Table 2's gains for the {size} encoder follow from its rows, to half a point",
            _row("table_2", sp_vlm=encoder, metric="gain"),
            (100 * (1 - _main("ma_papsp", encoder) / _main("papsp", encoder))).round(2),
            lambda found, expected: (found - expected).abs() < _GAIN_TOLERANCE,
        )
        for size, encoder in {"small": _SMALL, "large": _LARGE}.items()
    ]


def _repeats() -> list[Check]:
    main, in_domain = _block("table_2"), _row("table_3", memory="in_domain")
    pairs = {
        "Table A.1 agrees with Table 2": (_block("table_a1"), main),
        "Table B.1 agrees with Table 2": (_block("table_b1"), main),
        "Table B.2 agrees with Table 2": (_block("table_b2"), main),
        "Table B.3 agrees with Table 2": (_row("table_b3", method="ma_papsp"), _main()),
        "Table C.3 agrees with Table 2": (_row("table_c3", variant="i2tr"), _main()),
        "Table 3 agrees with Table 2": (_row("table_3", memory="out_of_domain"), _main()),
        "Table B.4 agrees with Table 3": (
            _row("table_b4", method="ma_papsp", sp_vlm=_LARGE),
            in_domain,
        ),
        "Table 3's random memory equals its in-domain one where they are the same data": (
            _row("table_3", memory="mismatched").loc[["coco", "flowers", "sugarcrepe"]],
            in_domain,
        ),
    }
    return [check("repeats", statement, *pair) for statement, pair in pairs.items()]


def _augrc() -> list[Check]:
    main, block = _block("table_2"), _block("table_b6")
    as_headed, meant = (
        _row(t, method="papsp", sp_vlm=_SMALL).index for t in ("table_b6", "table_a1")
    )
    moved = dict(zip(as_headed, meant, strict=True))
    cells = [(*cell[:2], *moved[cell[2:]]) for cell in block.index]
    reheaded = block.set_axis(pd.MultiIndex.from_tuples(cells, names=_CELL))
    augrc = _block("table_b6", "augrc")
    return [
        check("augrc", "Table B.6's AURC block equals Table 2", block, main),
        check("augrc", "That block equals Table 2 under Table A.1's headings", reheaded, main),
        check("augrc", "AUGRC is at most Table 2's AURC", augrc, main, operator.le),
        check("augrc", "AUGRC is at most the AURC printed below it", augrc, block, operator.le),
    ]


def _components() -> list[Check]:
    neither, both = (_row("table_6", method=method) for method in ("papsp", "ma_papsp"))
    swapped = both.rename({"pets": "ucf101", "ucf101": "pets"}, level="dataset")
    pairs = {
        "Table 6's first row equals Table 2's PAPSP-L": (neither, _main("papsp")),
        "Table 6's last row equals Table 2's MA-PAPSP-L": (both, _main()),
        "That row equals Table 2 with Pets and UCF-101 exchanged": (swapped, _main()),
        "Table 6's proxy row equals Table C.4's row with no negatives": (
            _row("table_6", method="proxy"),
            _row("table_c4", method="proxy"),
        ),
    }
    return [check("components", statement, *pair) for statement, pair in pairs.items()]


def _labels() -> list[Check]:
    whole, main = _row("table_c2", share=1), _main()
    classification = main.loc[list(_CLASSIFICATION)]
    pairs = {
        "Table C.2's last row equals Table 3's in-domain row, as its caption says": (
            whole,
            _row("table_3", memory="in_domain"),
        ),
        "That row equals Table 3's out-of-domain row": (
            whole,
            _row("table_3", memory="out_of_domain"),
        ),
        "Table 2 equals Table 4's BLIP row, as Section 5 suggests": (
            main,
            _row("table_4", method="ma_papsp", p_vlm="blip"),
        ),
        "Table 2 equals Table 4's BLIP-2 row, as Appendix B suggests": (
            main,
            _row("table_4", method="ma_papsp", p_vlm="blip2"),
        ),
        "Table 2 equals Table C.4's rule-based row, as the text says": (
            main,
            _row("table_c4", negatives="all_nouns"),
        ),
        "Table 2 equals Table C.4's Phi-3.5 row": (main, _row("table_c4", negatives="phi_3_5")),
        "Table 2 equals Table C.1's K = 15 row, as the text says": (main, _row("table_c1", K=15)),
        "Its classification columns equal the K = 5 row": (classification, _row("table_c1", K=5)),
    }
    return [check("labels", statement, *pair) for statement, pair in pairs.items()]


def _prose() -> list[Check]:
    encoders = _block("table_a1")
    lower = {
        "MA-PAPSP beats PAPSP throughout Table 2": (
            _block("table_2").loc["ma_papsp"],
            _block("table_2").loc["papsp"],
        ),
        "MA-PAPSP beats PAPSP throughout Table A.1": (
            encoders.loc["ma_papsp"],
            encoders.loc["papsp"],
        ),
        "The small MA-PAPSP beats the large PAPSP in all captioning and classification": (
            _main("ma_papsp", _SMALL).loc[["coco", "flickr30k", *_CLASSIFICATION]],
            _main("papsp"),
        ),
        "The small MA-PAPSP beats the large PAPSP throughout Table B.7": (
            _row("table_b7", method="ma_papsp", sp_vlm=_SMALL),
            _row("table_b7", method="papsp", sp_vlm=_LARGE),
        ),
        "The proxy alone improves on PAPSP in Table 6": (
            _row("table_6", method="proxy"),
            _row("table_6", method="papsp"),
        ),
    }
    return [check("prose", statement, *pair, operator.lt) for statement, pair in lower.items()]
