"""The largest gap between groups that were measured apart."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from probemark.stats.estimate import LEVEL, Estimate

# The chance that one test shows a gap where there is none. Those of a suite add up, and stay under 5%.
FALSE_ALARMS = 0.01
# Only the groups that are surest to be high, and surest to be low, are paired, so time stays linear.
_CANDIDATES = 30


class Gap(NamedTuple):
    """`low` and `high` are the positions of the two groups whose difference is surest."""

    estimate: Estimate
    low: int
    high: int


def strict_tail(false_alarms: float, level: float) -> float:
    """The chance left for a gap's low end. An early look, whose level is higher, gets less."""
    return false_alarms * (1 - level) / (1 - LEVEL)


def gap_between(groups: Sequence[Callable[[float], Estimate]], level: float = LEVEL) -> Gap:
    """The highest value less the lowest, from functions that give each group's estimate at a level.

    Differences get Newcombe's interval. The low end holds for all pairs at once, since noise alone makes
    the largest difference positive. The high end is wrong only if that of the truly largest difference is.
    """
    pairs = len(groups) * (len(groups) - 1)
    strict = 1 - 2 * strict_tail(FALSE_ALARMS, level) / pairs
    value, low, high = _columns([group(strict) for group in groups])
    nearest, top, bottom = _largest(value, low, high, -1)
    _, low, high = _columns([group(level) for group in groups])
    farthest, _, _ = _largest(value, high, low, 1)
    gap = float(np.ptp(value))
    if nearest <= 0:
        top, bottom = int(value.argmax()), int(value.argmin())
    return Gap(Estimate(gap, (max(0.0, nearest), min(1.0, max(gap, farthest)))), bottom, top)


def _columns(estimates: Sequence[Estimate]) -> np.ndarray:
    return np.array([(value, *(interval or ())) for value, interval in estimates], dtype=float).T


def _largest(value: np.ndarray, first: np.ndarray, second: np.ndarray, side: int) -> tuple[float, int, int]:
    """The largest end of a difference's interval, given that end's part in its first and second group."""
    return max(
        (float(value[a] - value[b]) + side * math.hypot(first[a] - value[a], second[b] - value[b]), a, b)
        for a in np.argsort(-first, kind="stable")[:_CANDIDATES].tolist()
        for b in np.argsort(second, kind="stable")[:_CANDIDATES].tolist()
        if a != b
    )
