"""Stopping a test early without the repeated looks inflating its error rate."""

from collections.abc import Iterable
from typing import NamedTuple

from probemark.stats.estimate import LEVEL
from probemark.stats.result import Result

_FIRST_LOOK = 50
_GROWTH = 1.6


class Look(NamedTuple):
    clusters: int
    level: float


def looks(total: int, first: int = _FIRST_LOOK) -> list[Look]:
    """When to look, taking clusters in random order, and the interval level to use at each look.

    The early looks share one error budget equally (Bonferroni), so their intervals all hold at once
    with 95% confidence. The last look has every cluster, and is the same as a run that never stops.
    """
    sizes = []
    size = float(first)
    while size <= 0.75 * total:
        sizes.append(round(size))
        size *= _GROWTH
    return [*(Look(n, 1 - (1 - LEVEL) / len(sizes)) for n in sizes), Look(total, LEVEL)]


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
