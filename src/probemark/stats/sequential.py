"""Stopping a test early without the repeated looks inflating its error rate."""

from collections.abc import Iterable
from typing import NamedTuple

from probemark.stats.estimate import LEVEL
from probemark.stats.result import Result

_FIRST_LOOK = 50
_GROWTH = 1.6
_WRONG_STOPS = 0.05
# However few the looks, an early interval is wider than the usual one.
_FEWEST_SHARES = 4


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


def settled(results: Iterable[Result]) -> bool:
    """Whether more data is unlikely to change a test's verdict or, without a threshold, its marks.

    Pass every row of one test. A group that has no data yet keeps a passing test open.
    """
    rows = list(results)
    if judged := [row for row in rows if row.threshold is not None]:
        # Each group is a separate chance of a false alarm, so one failing group ends nothing alone.
        return all(row.decided for row in judged)
    marked = [row for row in rows if row.mark_ranges]
    return bool(marked) and all(row.mark is not None and row.mark == row.mark_worst for row in marked)
