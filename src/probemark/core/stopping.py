"""Stopping a test early without the repeated looks inflating its error rate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.stats.rates import LEVEL

_FIRST_LOOK = 50
_GROWTH = 1.6
_WRONG_STOPS = 0.05
# However few the looks, an early interval is wider than the usual one.
_FEWEST_SHARES = 4
_CLOSE_FIRST, _CLOSE_GROWTH = 32, 1.25
# Of the wrong stops at one of the close looks, under this share are not wrong at an earlier one too.
_NEW_RISK = 0.33
# Earlier than this, a rate whose status is predicted is decided within a few more cases.
_LEAST_TAKEN = 0.25


class Look(NamedTuple):
    clusters: int
    level: float


def looks(total: int, first: int = 0) -> list[Look]:
    """When to look, taking clusters in random order, and the interval level to use at each look.

    A verdict can be wrong in one direction only, so one tail of each interval counts. The early looks
    share that risk equally (Bonferroni). The last has every cluster, as in a run that never stops.
    """
    return _schedule(total, max(first, _FIRST_LOOK), _GROWTH, up_to=0.75, new_risk=1)


def close_looks(total: int) -> list[Look]:
    """More looks, for verdicts that are cheap. Close looks mostly agree, so they risk little more."""
    return _schedule(total, _CLOSE_FIRST, _CLOSE_GROWTH, up_to=0.85, new_risk=_NEW_RISK)


def _schedule(total: int, size: float, growth: float, *, up_to: float, new_risk: float) -> list[Look]:
    sizes = []
    while size <= up_to * total:
        sizes.append(round(size))
        size *= growth
    tail = _WRONG_STOPS / max(_FEWEST_SHARES, 1 + new_risk * (len(sizes) - 1))
    return [*(Look(n, 1 - 2 * tail) for n in sizes), Look(total, LEVEL)]


@dataclass(frozen=True)
class Rule:
    """When a test may stop, at one look."""

    # The share of the clusters taken, or 0 if a status that is merely predicted will not do.
    taken: float = 0.0
    # A mark that straddles this one is a verdict still open.
    min_mark: int | None = None
    # Whether the first row must have a single mark, too.
    one_mark: bool = False

    def __call__(self, rows: list[Result], final: Sequence[Result] = ()) -> bool:
        """`final` are rows whose status the test knows that more data will not change."""
        spans = [(row.mark, row.mark_worst or 0) for row in rows if row.mark is not None]
        straddles = self.min_mark is not None and any(a <= self.min_mark < b for a, b in spans)
        wide = self.one_mark and rows[0].mark != rows[0].mark_worst
        return settled(rows, self.taken, final) and not straddles and not wide


def settled(results: Iterable[Result], taken: float = 0.0, final: Sequence[Result] = ()) -> bool:
    """Whether more data is unlikely to change a test's verdict or, without a threshold, its marks.

    Pass every row of one test. A group that has no data yet keeps a passing test open. With the share of
    the clusters `taken` so far, a verdict is also settled if the rest of them are too few to overturn it.
    """
    rows = list(results)
    if limited := [row for row in rows if row.threshold is not None or row.min_mark is not None]:
        judged = (Gate().judge(row) for row in limited if row not in final)
        # Each group is a separate chance of a false alarm, so one failing group ends nothing alone.
        return all(row.decided or (taken >= _LEAST_TAKEN and _will_stand(row, taken)) for row in judged)
    marked = [row for row in rows if row.mark_ranges]
    return bool(marked) and all(row.mark is not None and row.mark == row.mark_worst for row in marked)


def _will_stand(row: Result, taken: float) -> bool:
    """Whether all the clusters would give this status, though perhaps undecided too.

    They are drawn without replacement, so the value on all of them lies in a narrower interval.
    """
    # A value under an upper limit may be the largest of several, which a sample overstates.
    if row.value is None or row.interval is None or row.threshold is None or row.direction != "min":
        return False
    low, high = (row.value + (end - row.value) * math.sqrt(1 - taken) for end in row.interval)
    return low >= row.threshold or high < row.threshold
