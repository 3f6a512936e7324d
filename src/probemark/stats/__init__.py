"""Intervals, marks and verdicts."""

from probemark.stats.bootstrap import Array, Bootstrap, Metric, from_draws, ratio
from probemark.stats.clusters import Counts
from probemark.stats.marks import LETTERS, MarkDefinition
from probemark.stats.rates import LEVEL, Bounds, Estimate, f1_score, rate, wilson

__all__ = [
    "LETTERS",
    "LEVEL",
    "Array",
    "Bootstrap",
    "Bounds",
    "Counts",
    "Estimate",
    "MarkDefinition",
    "Metric",
    "f1_score",
    "from_draws",
    "rate",
    "ratio",
    "wilson",
]
