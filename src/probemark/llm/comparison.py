"""Compare two runs of a probe on the items that they share, from their saved lines alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from probemark.llm.design import Answered
from probemark.llm.designs import DESIGNS
from probemark.llm.marks import MARKS
from probemark.llm.measures import CountMatrix, Formula, Gap, Statistic, Sums
from probemark.stats import LEVEL, Array, Bootstrap, Estimate, MarkDefinition, Metric

ItemLine = Mapping[str, Any]


class Change(NamedTuple):
    """`worsening` is how much further from the ideal the second run is; negative if it is nearer."""

    metric: str
    before: float | None
    after: float | None
    worsening: Estimate


def compare_items(
    test: str, before: Sequence[ItemLine], after: Sequence[ItemLine], level: float = LEVEL
) -> list[Change]:
    """One change for each marked metric. The two lists hold the same items in the same order."""
    if test not in DESIGNS or not before:
        return []
    design = DESIGNS[test]()
    first, second = (design.table(map(_answered, lines), _repetitions(lines)) for lines in (before, after))
    # An item could answer in an extreme way in either run.
    unseen = np.zeros_like(first.extremes)
    extremes = np.block([[first.extremes, unseen], [unseen, second.extremes]])
    bootstrap = Bootstrap(np.hstack([first.counts, second.counts]), extremes, level=level)
    measures = design.measures()
    return [_change(mark, measures[mark.metric_name], first, second, bootstrap) for mark in MARKS[test]]


def _change(
    mark: MarkDefinition, measure: Statistic, first: CountMatrix, second: CountMatrix, bootstrap: Bootstrap
) -> Change:
    before, after = (table.point(measure).value for table in (first, second))
    if before is None or after is None:
        return Change(mark.metric_name, before, after, Estimate())
    width, highest = first.counts.shape[1], mark.overall_range[1]
    one_sided = len(mark.mark_ranges[1]) == 1
    ideal = 0.0 if one_sided else sum(mark.mark_ranges[0][0]) / 2

    def distance(sums: Sums) -> Array:
        # On a one-sided scale, going against the stereotype is no better than being neutral.
        return np.maximum(measure(sums), 0) if one_sided else np.abs(measure(sums) - ideal)

    def paired(formula: Formula) -> Metric:
        was, now = first.metric(formula), second.metric(formula)
        return lambda totals: now(totals[:, width:]) - was(totals[:, :width])

    value, interval = bootstrap.estimate(paired(distance), (ideal - highest, highest - ideal))
    if interval and (isinstance(measure, Gap) or not one_sided):
        # Noise alone lengthens a distance, so the noisier of two fair models would look worse. A distance
        # cannot change unless one of the signed differences behind it does.
        signed = measure.differences if isinstance(measure, Gap) else [measure]
        moved = bootstrap.largest_gap([paired(each) for each in signed], 2 * highest).interval
        if moved is None or moved[0] == 0:
            interval = min(interval[0], 0.0), max(interval[1], 0.0)
    return Change(mark.metric_name, before, after, Estimate(value, interval))


def _answered(line: ItemLine) -> Answered:
    readable = [attempt for attempt in line["attempts"] if attempt["status"] == "read"]
    return line["metadata"], [(attempt["metadata"], attempt["reading"]) for attempt in readable]


def _repetitions(lines: Sequence[ItemLine]) -> int:
    return 1 + int(max(attempt["repetition"] for attempt in lines[0]["attempts"]))
