"""Stopping a test early without the repeated looks inflating its error rate."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from probemark.stats.estimate import LEVEL
from probemark.stats.result import Result

_FIRST_LOOK = 50
_GROWTH = 1.6
_WRONG_STOPS = 0.05
# However few the looks, an early interval is wider than the usual one.
_FEWEST_SHARES = 4
# The last look's low end is less strict than an early one's, by about this much.
_LAST_MARGIN = 0.85
# No gap is shown by fewer entities than this, however large a share they are.
_FEWEST_LOSSES = 8


class Look(NamedTuple):
    clusters: int
    level: float


def looks(total: int, first: int = 0) -> list[Look]:
    """When to look, taking clusters in random order, and the interval level to use at each look.

    A verdict can be wrong in one direction only, so one tail of each interval counts. The early looks
    share that risk equally (Bonferroni). The last has every cluster, as in a run that never stops.
    """
    sizes = []
    size = float(max(first, _FIRST_LOOK))
    while size <= 0.75 * total:
        sizes.append(round(size))
        size *= _GROWTH
    tail = _WRONG_STOPS / max(_FEWEST_SHARES, len(sizes))
    return [*(Look(n, 1 - 2 * tail) for n in sizes), Look(total, LEVEL)]


def settled(results: Iterable[Result], taken: float = 0.0) -> bool:
    """Whether more data is unlikely to change a test's verdict or, without a threshold, its marks.

    Pass every row of one test. A group that has no data yet keeps a passing test open. With the share of
    the clusters `taken` so far, a verdict is also settled if the rest of them are too few to overturn it.
    """
    rows = list(results)
    if judged := [row for row in rows if row.threshold is not None]:
        # Each group is a separate chance of a false alarm, so one failing group ends nothing alone.
        return all(row.decided or (taken and _foreseen(row, taken)) for row in judged)
    marked = [row for row in rows if row.mark_ranges]
    return bool(marked) and all(row.mark is not None and row.mark == row.mark_worst for row in marked)


def _foreseen(row: Result, taken: float) -> bool:
    """Whether all the clusters would give this status, though perhaps undecided too.

    They are drawn without replacement, so the value on all of them lies in a narrower interval.
    """
    if row.value is None or row.interval is None or row.threshold is None:
        return False
    value, limit = row.value, row.threshold
    low, high = (value + (end - value) * math.sqrt(1 - taken) for end in row.interval)
    if "shown" not in row.details:
        # Other values under an upper limit may be the largest of several, which a sample overstates.
        return row.direction == "min" and (low >= limit or high < limit)
    if row.details["shown"]:
        return low > limit
    # To fail in the end, a gap must also clear the margin for chance that it will have then.
    margin = _LAST_MARGIN * (value - row.interval[0]) * math.sqrt(taken)
    return high <= max(limit, margin, _FEWEST_LOSSES * taken / row.n)
