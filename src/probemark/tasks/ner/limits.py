"""A redactor's two limits, and the rows that every test of a redactor judges by them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from probemark.core.result import Result
from probemark.stats import Counts, MarkDefinition

LEAKS, AUDIT = "max_leak_rate", "pii_audit"
MAX_LEAK_RATE = 0.05
# Masking everything leaks nothing, and must not pass for that.
MAX_OVER_MASKING = 0.5
LEAK_MARKS = {0: [(0, 0.05)], 1: [(0.05, 0.15)], 2: [(0.15, 0.3)], 3: [(0.3, 1.0)]}
LEAK_RATE: dict[str, Any] = {"label": "leak rate", "unit": "entities"}
OVER_MASKING: dict[str, Any] = {
    "label": "over-masking",
    "unit": "letters and digits",
    "advice": "Narrow the patterns that mask it, or raise max_over_masking if that is acceptable.",
}


def share(
    row: Result,
    table: Counts,
    hits: ArrayLike,
    trials: ArrayLike,
    level: float,
    *,
    at: ArrayLike | None = None,
    limit: float | None = None,
    marks: MarkDefinition | None = None,
) -> Result:
    """The row with a share of which less is better. `at` is as in `Counts.by_cluster`."""
    return row.measured(
        table.rate(hits, trials, level, at),
        marks,
        limit,
        "max",
        n=int(np.sum(trials)),
        scale="share",
        level=level,
        details=row.details | {"count": int(np.sum(hits))},
        counts=table.by_id(hits, trials, at),
    )


def one_of_many(row: Result) -> Result:
    """Among many small rows some are over the limit by chance, and none can be surely under it.

    So such a row fails only when its whole interval is over, and within the limit it is left to the total.
    """
    return replace(row, rule="interval", threshold=row.threshold if row.past_limit else None)


def over_limit(row: Result) -> bool:
    """Whether a row has a limit, and is past it."""
    return row.threshold is not None and row.past_limit


def told(row: Result) -> str:
    return f"{row.details['count']:,} of {row.n:,}"
