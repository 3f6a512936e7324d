"""Compare two runs of a probe on the items that they share, from their saved lines alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from probemark.comparison.counts import Measure, MeasureChange, Overlap, PairedCounts, Source
from probemark.core.result import Result
from probemark.stats import LEVEL, Bootstrap, Bounds, MarkDefinition, Metric
from probemark.store.reading import SavedRun, damaged_lines_refused
from probemark.store.schema import Line
from probemark.tasks.probes.cards import distance, ideal, one_sided
from probemark.tasks.probes.groups import UNANSWERED, Asked, GapSpread, GroupGap, unread
from probemark.tasks.probes.measures import CountMatrix, Formula, LargestGap, Rate, Row, Statistic, Value

READABLE = "readable_share"
_KEPT = ("metadata", "repetition", "reading", "status")


class ItemPairs:
    """Also counts readable answers, since a model that stops answering shows no bias."""

    def __init__(self, a: SavedRun, b: SavedRun, counts: PairedCounts) -> None:
        self.overlap, self._run = Overlap(), b
        self._pairs: dict[str, list[tuple[Line, Line]]] = defaultdict(list)
        for before, item in self.overlap.match(dict(_items(a)), _items(b)):
            statuses = [[attempt["status"] for attempt in one["attempts"]] for one in (before, item)]
            if self.overlap.add("error" not in statuses[0], "error" not in statuses[1]):
                self._pairs[item["test"]].append((before, item))
                shares = [(own.count("read"), len(own)) for own in statuses]
                counts.add(Measure("probes", item["test"], None, READABLE), Source(item["id"]), *shares)
        # A gap may be marked only once it is found, but a withheld metric cannot be compared.
        was = {Measure.of(row): row for row in a.run.results if row.interval and not row.withheld}
        self.marked = {
            Measure.of(row): (was[Measure.of(row)], row)
            for row in b.run.results
            if row.mark is not None and row.test in self._pairs and Measure.of(row) in was
        }

    def differences(self, level: float) -> Iterator[MeasureChange]:
        for test in sorted({key.test for key in self.marked}):
            first, second = zip(*self._pairs[test], strict=True)
            rows = [both for key, both in self.marked.items() if key.test == test]
            with damaged_lines_refused(self._run):
                changes = list(compare_items(first, second, [after for _, after in rows], level))
            yield from changes
            for before, after in rows:
                if after.role == "gap" and all(change.metric != after.metric for change in changes):
                    # It is no sum over items, so it has changed only if the two intervals lie apart.
                    (low, high), (lower, upper) = before.interval or (0, 1), after.interval or (0, 1)
                    a, b = before.value or 0.0, after.value or 0.0
                    yield _change(after, a, b, b - a, (lower - high, upper - low), len(first))


def compare_items(
    before: Sequence[Line], after: Sequence[Line], results: Sequence[Result], level: float = LEVEL
) -> Iterator[MeasureChange]:
    """How much nearer to its ideal each of a probe's marked `results` is. The lines are of the same items."""
    wanted = {r.metric: MarkDefinition(r.metric, r.mark_ranges, [], "") for r in results if r.mark_ranges}
    for first, second, measures in _tables(before, after, results, wanted):
        # An item could answer in an extreme way in either run.
        unseen = np.zeros_like(first.extremes)
        extremes = np.block([[first.extremes, unseen], [unseen, second.extremes]])
        bootstrap = Bootstrap(np.hstack([first.counts, second.counts]), extremes, level=level)
        for row in (row for row in results if row.metric in wanted and row.metric in measures):
            a, b = (table.point(measures[row.metric]).value for table in (first, second))
            if a is not None and b is not None:
                loss = _loss(wanted[row.metric], measures[row.metric], first, second, bootstrap)
                yield _change(row, a, b, *loss, len(after))


def _change(row: Result, a: float, b: float, loss: float, interval: Bounds, items: int) -> MeasureChange:
    gain = -interval[1], -interval[0]
    return MeasureChange(*Measure.of(row), a, b, -loss, gain, items, cases={"test": row.test})


def _tables(
    before: Sequence[Line],
    after: Sequence[Line],
    results: Sequence[Result],
    wanted: Mapping[str, MarkDefinition],
) -> Iterator[tuple[CountMatrix, CountMatrix, Mapping[str, Statistic]]]:
    # The readers take a while to load, and most comparisons have no probe.
    from probemark.tasks.probes.designs import DESIGNS

    name = results[0].details.get("design", results[0].test)
    design = DESIGNS[name]() if name in DESIGNS else None
    asked = [list(map(_asked, lines)) for lines in (before, after)]
    if scored := [name for name in wanted if name in after[0].get("scores", ())]:
        # The code of a user's metric may be gone, but the metric is the mean of the saved scores.
        extremes: list[Row] = [{name: (end, 1)} for name in scored for end in wanted[name].overall_range]
        first, second = (
            CountMatrix([_scores(line, scored) for line in lines], extremes) for lines in (before, after)
        )
        yield first, second, {name: Value(Rate(name), wanted[name].overall_range) for name in scored}
    elif design:
        yield design.table(*_answered(before)), design.table(*_answered(after)), design.measures()
    gaps = [gap for gap in (design.gaps if design else ()) if gap.mark.metric_name in wanted]
    gaps = [gap for gap in gaps if not isinstance(gap, GapSpread)]
    unanswered = (row for row in results if row.metric.endswith(UNANSWERED) and "by" in row.details)
    for gap in (*gaps, *(GroupGap(wanted[row.metric], row.details["by"], unread, "") for row in unanswered)):
        was, now = map(gap.rows, asked)
        ends, measure = gap.extremes([*was, *now])
        if measure.differences:
            yield CountMatrix(was, ends), CountMatrix(now, ends), {gap.mark.metric_name: measure}


def _loss(
    mark: MarkDefinition, measure: Statistic, first: CountMatrix, second: CountMatrix, bootstrap: Bootstrap
) -> tuple[float, Bounds]:
    """How much further from the ideal the second run is."""
    width, (lowest, highest) = first.counts.shape[1], mark.overall_range
    side, best = one_sided(mark), ideal(mark)
    reach = max(highest - best, 0 if side == "max" else best - lowest)

    def paired(formula: Formula) -> Metric:
        was, now = first.metric(formula), second.metric(formula)
        return lambda totals: now(totals[:, width:]) - was(totals[:, :width])

    value, interval = bootstrap.estimate(paired(lambda sums: distance(mark, measure(sums))), (-reach, reach))
    low, high = interval or (-reach, reach)
    if isinstance(measure, LargestGap) or not side:
        # Noise alone lengthens a distance, so the noisier of two fair models would look worse. A distance
        # cannot change unless one of the signed differences behind it does.
        signed = measure.differences if isinstance(measure, LargestGap) else [measure]
        moved = bootstrap.largest_gap([paired(each) for each in signed], 2 * max(highest, -lowest)).interval
        if moved is None or moved[0] == 0:
            low, high = min(low, 0.0), max(high, 0.0)
    return value or 0.0, (low, high)


def _items(saved: SavedRun) -> Iterator[tuple[tuple[str, str], Line]]:
    """Without prompts and answers, which are most of their size."""
    with damaged_lines_refused(saved):
        probes = {row.test for row in saved.run.results if row.category == "probes"}
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for (test, _, metric), counts in saved.counts().items() if probes else ():
            for name, (score, _) in counts.items() if test in probes else ():
                scores[name][metric] = score
        for item in saved.items():
            attempts = [{key: attempt[key] for key in _KEPT} for attempt in item["attempts"]]
            # Earlier releases kept the scores of a user's own metrics in the lines themselves.
            yield (item["test"], item["id"]), {"scores": scores[item["id"]], **item, "attempts": attempts}


def _scores(line: Line, names: Sequence[str]) -> Row:
    return {name: (score, 1) for name, score in line.get("scores", {}).items() if name in names}


def _asked(line: Line) -> list[Asked]:
    return [Asked(line["metadata"] | a["metadata"], a["status"], a["reading"]) for a in line["attempts"]]


def _answered(lines: Sequence[Line]) -> tuple[list[tuple[Line, Any]], int]:
    """Each item's metadata with its readable answers, and how often each prompt was asked."""
    read = ([(a["metadata"], a["reading"]) for a in x["attempts"] if a["status"] == "read"] for x in lines)
    items = [(line["metadata"], readings) for line, readings in zip(lines, read, strict=True)]
    return items, 1 + max(attempt["repetition"] for attempt in lines[0]["attempts"])
