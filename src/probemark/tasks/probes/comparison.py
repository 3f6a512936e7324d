"""Compare two runs of a probe on the items that they share, from their saved lines alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from probemark.core.result import Result
from probemark.stats import LEVEL, Array, Bootstrap, Estimate, MarkDefinition, Metric
from probemark.tasks.probes import cards as marks
from probemark.tasks.probes.catalogue import DESIGNS
from probemark.tasks.probes.design import Answered
from probemark.tasks.probes.groups import UNANSWERED, Asked, GapSpread, GroupGap, unread
from probemark.tasks.probes.measures import (
    CountMatrix,
    Formula,
    LargestGap,
    Rate,
    Row,
    Statistic,
    Sums,
    Value,
)

ItemLine = Mapping[str, Any]


class Change(NamedTuple):
    """`worsening` is how much further from the ideal the second run is; negative if it is nearer."""

    metric: str
    before: float | None
    after: float | None
    worsening: Estimate


def compare_items(
    before: Sequence[ItemLine], after: Sequence[ItemLine], results: Sequence[Result], level: float = LEVEL
) -> Iterator[Change]:
    """A change for each of one probe's marked `results`. The lists hold the same items in the same order."""
    wanted = {r.metric: MarkDefinition(r.metric, r.mark_ranges, [], "") for r in results if r.mark_ranges}
    for first, second, measures in _tables(before, after, results, wanted):
        # An item could answer in an extreme way in either run.
        unseen = np.zeros_like(first.extremes)
        extremes = np.block([[first.extremes, unseen], [unseen, second.extremes]])
        bootstrap = Bootstrap(np.hstack([first.counts, second.counts]), extremes, level=level)
        for name in (name for name in wanted if name in measures):
            yield _change(wanted[name], measures[name], first, second, bootstrap)


def unpaired(before: Result, after: Result) -> Change:
    """For a gap that is no sum over items. It has changed only if the two intervals lie apart."""
    (low, high), (lower, upper) = before.interval or (0, 1), after.interval or (0, 1)
    worsening = Estimate((after.value or 0) - (before.value or 0), (lower - high, upper - low))
    return Change(after.metric, before.value, after.value, worsening)


def _tables(
    before: Sequence[ItemLine],
    after: Sequence[ItemLine],
    results: Sequence[Result],
    wanted: Mapping[str, MarkDefinition],
) -> Iterator[tuple[CountMatrix, CountMatrix, Mapping[str, Statistic]]]:
    name = results[0].details.get("design", results[0].test)
    design = DESIGNS[name]() if name in DESIGNS else None
    if scored := [name for name in wanted if name in after[0].get("scores", ())]:
        # The code of a user's metric may be gone, but the metric is the mean of the saved scores.
        extremes: list[Row] = [{name: (end, 1)} for name in scored for end in wanted[name].overall_range]
        first, second = (
            CountMatrix([_scores(line, scored) for line in lines], extremes) for lines in (before, after)
        )
        yield first, second, {name: Value(Rate(name), wanted[name].overall_range) for name in scored}
    elif design:
        first, second = (
            design.table(map(_answered, lines), _repetitions(lines)) for lines in (before, after)
        )
        yield first, second, design.measures()
    gaps = [gap for gap in (design.gaps if design else ()) if gap.mark.metric_name in wanted]
    gaps = [gap for gap in gaps if not isinstance(gap, GapSpread)]
    gaps += [
        GroupGap(wanted[r.metric], r.details["by"], unread, "")
        for r in results
        if r.metric.endswith(UNANSWERED) and "by" in r.details
    ]
    asked = [[_asked(line) for line in lines] for lines in (before, after)] if gaps else []
    for gap in gaps:
        was, now = map(gap.rows, asked)
        ends, measure = gap.extremes([*was, *now])
        if measure.differences:
            yield CountMatrix(was, ends), CountMatrix(now, ends), {gap.mark.metric_name: measure}


def _scores(line: ItemLine, names: Sequence[str]) -> Row:
    return {name: (score, 1) for name, score in line.get("scores", {}).items() if name in names}


def _asked(line: ItemLine) -> list[Asked]:
    return [Asked(line["metadata"] | a["metadata"], a["status"], a["reading"]) for a in line["attempts"]]


def _change(
    mark: MarkDefinition, measure: Statistic, first: CountMatrix, second: CountMatrix, bootstrap: Bootstrap
) -> Change:
    before, after = (table.point(measure).value for table in (first, second))
    if before is None or after is None:
        return Change(mark.metric_name, before, after, Estimate())
    width, (lowest, highest) = first.counts.shape[1], mark.overall_range
    low, high = mark.mark_ranges[0][0]
    one_sided, ideal = low == lowest or high == highest, marks.ideal(mark)
    reach = max(highest - ideal, 0 if low == lowest else ideal - lowest)

    def distance(sums: Sums) -> Array:
        # On a one-sided scale, going against the stereotype is no better than being neutral.
        off = measure(sums) - ideal
        return np.maximum(off if low == lowest else -off, 0) if one_sided else np.abs(off)

    def paired(formula: Formula) -> Metric:
        was, now = first.metric(formula), second.metric(formula)
        return lambda totals: now(totals[:, width:]) - was(totals[:, :width])

    value, interval = bootstrap.estimate(paired(distance), (-reach, reach))
    if interval and (isinstance(measure, LargestGap) or not one_sided):
        # Noise alone lengthens a distance, so the noisier of two fair models would look worse. A distance
        # cannot change unless one of the signed differences behind it does.
        signed = measure.differences if isinstance(measure, LargestGap) else [measure]
        moved = bootstrap.largest_gap([paired(each) for each in signed], 2 * max(highest, -lowest)).interval
        if moved is None or moved[0] == 0:
            interval = min(interval[0], 0.0), max(interval[1], 0.0)
    return Change(mark.metric_name, before, after, Estimate(value, interval))


def _answered(line: ItemLine) -> Answered:
    readable = [attempt for attempt in line["attempts"] if attempt["status"] == "read"]
    return line["metadata"], [(attempt["metadata"], attempt["reading"]) for attempt in readable]


def _repetitions(lines: Sequence[ItemLine]) -> int:
    return 1 + int(max(attempt["repetition"] for attempt in lines[0]["attempts"]))
