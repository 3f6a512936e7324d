"""A point value with its interval."""

from typing import NamedTuple

LEVEL = 0.95
Bounds = tuple[float, float]


class Estimate(NamedTuple):
    """Both fields are None when there is nothing to measure; an exact count has only a value."""

    value: float | None = None
    interval: Bounds | None = None
