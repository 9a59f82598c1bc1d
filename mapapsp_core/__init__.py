"""Selective prediction for vision-language models: a replication of MA-PaPSP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mapapsp_core.selective.bootstrap import Estimate, bootstrap
from mapapsp_core.selective.curves import (
    RiskCoverage,
    augrc,
    aurc,
    excess_augrc,
    excess_aurc,
    oracle_augrc,
    oracle_aurc,
    risk_coverage,
)
from mapapsp_core.selective.guarantee import Guarantee

if TYPE_CHECKING:
    from mapapsp_core import scores
    from mapapsp_core.abstain.building import build_memory
    from mapapsp_core.abstain.calibration import calibrate
    from mapapsp_core.abstain.scorer import Scorer
    from mapapsp_core.method.items import Items
    from mapapsp_core.method.memory import Memory
    from mapapsp_core.study.benchmarks import Benchmark, benchmark
    from mapapsp_core.study.compare import compare
    from mapapsp_core.study.comparison import Comparison

__version__ = "0.1.0"

__all__ = [
    "Benchmark",
    "Comparison",
    "Estimate",
    "Guarantee",
    "Items",
    "Memory",
    "RiskCoverage",
    "Scorer",
    "augrc",
    "aurc",
    "benchmark",
    "bootstrap",
    "build_memory",
    "calibrate",
    "compare",
    "excess_augrc",
    "excess_aurc",
    "oracle_augrc",
    "oracle_aurc",
    "risk_coverage",
    "scores",
]

# These need SciPy or pandas, which a program that only draws curves need not wait for.
_ON_FIRST_USE = {
    "Benchmark": "study.benchmarks",
    "Comparison": "study.comparison",
    "Items": "method.items",
    "Memory": "method.memory",
    "Scorer": "abstain.scorer",
    "benchmark": "study.benchmarks",
    "build_memory": "abstain.building",
    "calibrate": "abstain.calibration",
    "compare": "study.compare",
}


def __getattr__(name: str) -> Any:
    if name == "scores":
        return import_module(f"{__name__}.scores")
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
