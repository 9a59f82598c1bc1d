"""Selective prediction for vision-language models: a replication of MA-PaPSP."""

from mapapsp_core.method.memory import Memory
from mapapsp_core.selective.bootstrap import bootstrap
from mapapsp_core.selective.curves import (
    augrc,
    aurc,
    excess_augrc,
    excess_aurc,
    oracle_augrc,
    oracle_aurc,
    risk_coverage,
)

__version__ = "0.1.0"

__all__ = [
    "Memory",
    "augrc",
    "aurc",
    "bootstrap",
    "excess_augrc",
    "excess_aurc",
    "oracle_augrc",
    "oracle_aurc",
    "risk_coverage",
]
