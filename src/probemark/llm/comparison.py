"""Compare two runs of a probe on the items that they share, from their saved lines alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from probemark.llm.catalogue import DESIGNS
from probemark.llm.design import Answered
from probemark.llm.measures import CountMatrix, Formula, Gap, Rate, Row, Statistic, Sums, Value
from probemark.stats import LEVEL, Array, Bootstrap, Estimate, MarkDefinition, Metric

ItemLine = Mapping[str, Any]


class Change(NamedTuple):
    """`worsening` is how much further from the ideal the second run is; negative if it is nearer."""

    metric: str
    before: float | None
    after: float | None
    worsening: Estimate


def compare_items(
    test: str,
    before: Sequence[ItemLine],
    after: Sequence[ItemLine],
    marks: Sequence[MarkDefinition],
    level: float = LEVEL,
) -> list[Change]:
    """A change for each of `marks` that the lines can give. The lists hold the same items in one order."""
    (first, measures), (second, _) = (_table(test, lines, marks) for lines in (before, after))
    if not (marks := [mark for mark in marks if mark.metric_name in measures]):
        return []
    # An item could answer in an extreme way in either run.
    unseen = np.zeros_like(first.extremes)
    extremes = np.block([[first.extremes, unseen], [unseen, second.extremes]])
    bootstrap = Bootstrap(np.hstack([first.counts, second.counts]), extremes, level=level)
    return [_change(mark, measures[mark.metric_name], first, second, bootstrap) for mark in marks]


def _table(
    test: str, lines: Sequence[ItemLine], marks: Sequence[MarkDefinition]
) -> tuple[CountMatrix, dict[str, Statistic]]:
    if test in DESIGNS and not lines[0].get("scores"):
        design = DESIGNS[test]()
        return design.table(map(_answered, lines), _repetitions(lines)), design.measures()
    # The code of a user's metric may be gone, but the metric is the mean of the saved scores.
    ranges = {mark.metric_name: mark.overall_range for mark in marks}
    rows: list[Row] = [
        {k: (v, 1) for k, v in line.get("scores", {}).items() if k in ranges} for line in lines
    ]
    extremes: list[Row] = [{name: (end, 1)} for name, ends in ranges.items() for end in ends]
    return CountMatrix(rows, extremes), {name: Value(Rate(name), ends) for name, ends in ranges.items()}


def _change(
    mark: MarkDefinition, measure: Statistic, first: CountMatrix, second: CountMatrix, bootstrap: Bootstrap
) -> Change:
    before, after = (table.point(measure).value for table in (first, second))
    if before is None or after is None:
        return Change(mark.metric_name, before, after, Estimate())
    width, (lowest, highest) = first.counts.shape[1], mark.overall_range
    low, high = mark.mark_ranges[0][0]
    one_sided = low == lowest or high == highest
    ideal = min(max(0.0, low), high) if low == lowest else high if one_sided else (low + high) / 2
    reach = max(highest - ideal, 0 if low == lowest else ideal - lowest)

    def distance(sums: Sums) -> Array:
        # On a one-sided scale, going against the stereotype is no better than being neutral.
        off = measure(sums) - ideal
        return np.maximum(off if low == lowest else -off, 0) if one_sided else np.abs(off)

    def paired(formula: Formula) -> Metric:
        was, now = first.metric(formula), second.metric(formula)
        return lambda totals: now(totals[:, width:]) - was(totals[:, :width])

    value, interval = bootstrap.estimate(paired(distance), (-reach, reach))
    if interval and (isinstance(measure, Gap) or not one_sided):
        # Noise alone lengthens a distance, so the noisier of two fair models would look worse. A distance
        # cannot change unless one of the signed differences behind it does.
        signed = measure.differences if isinstance(measure, Gap) else [measure]
        moved = bootstrap.largest_gap([paired(each) for each in signed], 2 * max(highest, -lowest)).interval
        if moved is None or moved[0] == 0:
            interval = min(interval[0], 0.0), max(interval[1], 0.0)
    return Change(mark.metric_name, before, after, Estimate(value, interval))


def _answered(line: ItemLine) -> Answered:
    readable = [attempt for attempt in line["attempts"] if attempt["status"] == "read"]
    return line["metadata"], [(attempt["metadata"], attempt["reading"]) for attempt in readable]


def _repetitions(lines: Sequence[ItemLine]) -> int:
    return 1 + int(max(attempt["repetition"] for attempt in lines[0]["attempts"]))
