"""Intervals, marks and verdicts."""

from probemark.stats.bootstrap import Array, Bootstrap, Metric, from_draws, ratio
from probemark.stats.clusters import by_document
from probemark.stats.estimate import LEVEL, Bounds, Estimate
from probemark.stats.marks import LETTERS, MarkDefinition
from probemark.stats.rates import f1_score, rate, wilson
from probemark.stats.result import Direction, Result, Status, verdict
from probemark.stats.sequential import Look, Rule, close_looks, looks, settled

__all__ = [
    "LETTERS",
    "LEVEL",
    "Array",
    "Bootstrap",
    "Bounds",
    "Direction",
    "Estimate",
    "Look",
    "MarkDefinition",
    "Metric",
    "Result",
    "Rule",
    "Status",
    "by_document",
    "close_looks",
    "f1_score",
    "from_draws",
    "looks",
    "rate",
    "ratio",
    "settled",
    "verdict",
    "wilson",
]
