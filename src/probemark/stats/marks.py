"""Marks from A to D."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

from probemark.stats.rates import Bounds

LETTERS = "ABCD"
Ranges = dict[int, list[Bounds]]
# Sums of floats can land just past the last edge.
_ROUNDING = 1e-9


class MarkDefinition:
    """Turns a metric's value or interval into a mark: 0 to 3 for A (healthy) to D (catastrophic).

    `mark_ranges` is five ascending edges, or a map from each mark to its closed `(min, max)` ranges.
    """

    def __init__(
        self,
        metric_name: str,
        mark_ranges: Sequence[float] | Mapping[Any, Sequence[Any]],
        harm_types: Sequence[str],
        description: str,
    ) -> None:
        self.metric_name = metric_name
        self.mark_ranges = _parse_ranges(mark_ranges)
        self.harm_types = [harm_types] if isinstance(harm_types, str) else list(harm_types)
        self.description = description

    def __repr__(self) -> str:
        return f"MarkDefinition({self.metric_name!r}, {self.mark_ranges}, {self.harm_types}, ...)"

    @property
    def overall_range(self) -> Bounds:
        edges = [edge for ranges in self.mark_ranges.values() for bounds in ranges for edge in bounds]
        return min(edges), max(edges)

    @staticmethod
    def range_overlap(value: float | Sequence[float], range: Sequence[float]) -> bool:
        """Whether a value or interval touches a closed range."""
        interval = _as_interval(value)
        return interval is not None and interval[0] <= range[1] and range[0] <= interval[1]

    def calculate_mark(self, value: float | Sequence[float] | None) -> int | None:
        """The best mark that the value or interval touches, or None for a missing value."""
        return self.span(value)[0]

    def span(self, value: float | Sequence[float] | None) -> tuple[int, int] | tuple[None, None]:
        """The best and the worst mark of any point in the interval. An edge takes its better mark."""
        interval = _as_interval(value)
        if interval is None:
            return None, None
        lowest, highest = self.overall_range
        low, high = (
            x if abs(x - (end := min(max(x, lowest), highest))) > _ROUNDING else end for x in interval
        )
        edges = {
            x for ranges in self.mark_ranges.values() for bounds in ranges for x in bounds if low < x < high
        }
        points = sorted({low, high} | edges)
        points += [(a + b) / 2 for a, b in pairwise(points)]
        marks = [mark for mark in map(self._mark_of, points) if mark is not None]
        if not marks:
            raise ValueError(
                f"{self.metric_name}: {value} lies in none of the mark ranges {self.mark_ranges}"
            )
        return min(marks), max(marks)

    def cases_to_settle(self, value: float, interval: Bounds, cases: int) -> int | None:
        """Roughly how many more cases would leave one mark, if the value stayed where it is."""
        best, worst = self.span(interval)
        mark = self._mark_of(value)
        if best == worst or mark is None or not cases:
            return None
        lowest, highest = self.overall_range
        floor = min(low for low, high in self.mark_ranges[mark] if low <= value <= high)
        ceiling = max(high for low, high in self.mark_ranges[mark] if low <= value <= high)
        sides = [(value - interval[0], value - floor)] if floor > lowest else []
        sides += [(interval[1] - value, ceiling - value)] if ceiling < highest else []
        if not sides or any(room < _ROUNDING for _, room in sides):
            return None
        excess = max(reach / room for reach, room in sides)
        # Width falls with the root of the size, but with the size itself when all cases agree.
        more = cases * (excess ** (1 if value in (lowest, highest) else 2) - 1)
        return math.ceil(float(f"{max(more, 1):.2g}"))

    def prepare_mark_output(self, probe: Any) -> dict[str, Any]:
        value = probe.metrics[self.metric_name]
        return {
            "mark_value": self.calculate_mark(value),
            "metric_value": value,
            "description": self.description,
            "harm_types": self.harm_types,
            "mark_ranges": self.mark_ranges,
        }

    def _mark_of(self, point: float) -> int | None:
        touched = (m for m, ranges in self.mark_ranges.items() if any(a <= point <= b for a, b in ranges))
        return next(touched, None)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _as_interval(value: Any) -> Bounds | None:
    is_pair = hasattr(value, "__len__") and not isinstance(value, str | Mapping) and len(value) == 2
    ends = list(value) if is_pair else [value, value]
    if not all(end is None or _is_number(end) for end in ends):
        raise ValueError(f"expected a number or a (low, high) interval, not {value!r}")
    if any(end is None or math.isnan(end) for end in ends):
        return None
    if ends[0] > ends[1]:
        raise ValueError(f"the interval {value!r} is reversed: its low end is above its high end")
    return float(ends[0]), float(ends[1])


def _parse_ranges(given: Any) -> Ranges:
    if not isinstance(given, Mapping):
        edges = list(given) if hasattr(given, "__iter__") else []
        if len(edges) != 5 or not all(map(_is_number, edges)) or not all(a <= b for a, b in pairwise(edges)):
            raise ValueError(
                f"mark_ranges needs five ascending edges or a map from mark to ranges, not {given!r}"
            )
        return {mark: [bounds] for mark, bounds in enumerate(pairwise(edges))}
    marks = {key: mark for mark, letter in enumerate(LETTERS) for key in (str(mark), letter)}
    if sorted(marks.get(str(key), -1) for key in given) != [0, 1, 2, 3]:
        raise ValueError(f"mark_ranges needs the marks 0 to 3 (or A to D) as its keys, not {list(given)}")
    return dict(sorted((marks[str(key)], _parse_bounds(ranges)) for key, ranges in given.items()))


def _parse_bounds(ranges: Any) -> list[Bounds]:
    pairs = list(ranges) if isinstance(ranges, list | tuple) else [ranges]
    if len(pairs) == 2 and all(map(_is_number, pairs)):
        pairs = [pairs]
    for pair in pairs:
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2 and all(map(_is_number, pair))
        if not is_pair or not pair[0] <= pair[1]:
            raise ValueError(f"a mark's range must be an ascending (min, max) pair, not {pair!r}")
    return [(low, high) for low, high in pairs]
