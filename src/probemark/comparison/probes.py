"""Pair two runs' probe items."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from probemark.comparison.counts import Measure, MeasureChange, Overlap, PairedCounts
from probemark.store.reading import SavedRun, damaged_lines_refused

READABLE = "readable_share"
Item = dict[str, Any]


class ItemPairs:
    """Also counts readable answers, since a model that stops answering shows no bias."""

    def __init__(self, a: SavedRun, b: SavedRun, counts: PairedCounts) -> None:
        self.overlap = Overlap()
        self._run = b
        self._pairs: dict[str, list[tuple[Item, Item]]] = defaultdict(list)
        earlier = dict(_items(a))
        for key, item in _items(b):
            if (before := earlier.pop(key, None)) is None:
                self.overlap.only_b += 1
                continue
            statuses = [[attempt["status"] for attempt in one["attempts"]] for one in (before, item)]
            if not self.overlap.add("error" not in statuses[0], "error" not in statuses[1]):
                continue
            self._pairs[key[0]].append((before, item))
            shares = [(own.count("read"), len(own)) for own in statuses]
            counts.add(Measure("probes", key[0], None, READABLE), key, *shares)
        self.overlap.only_a = len(earlier)
        # A gap may be marked only once it is found, but a withheld metric cannot be compared.
        was = {(row.test, row.metric): row for row in a.run.results if row.interval and not row.withheld}
        self.metrics = {
            (row.test, row.metric): (was[row.test, row.metric], row)
            for row in b.run.results
            if row.mark is not None and row.test in self._pairs and (row.test, row.metric) in was
        }

    def differences(self, level: float) -> Iterator[MeasureChange]:
        for test in sorted({test for test, _ in self.metrics}):
            from probemark.tasks.probes.comparison import compare_items, unpaired

            pairs = self._pairs[test]
            rows = {metric: both for (own, metric), both in self.metrics.items() if own == test}
            with damaged_lines_refused(self._run):
                lines = [a for a, _ in pairs], [b for _, b in pairs]
                changes = list(compare_items(*lines, [row for _, row in rows.values()], level))
            paired = {change.metric for change in changes}
            changes += [
                unpaired(*rows[name]) for name in rows if name not in paired and rows[name][1].role == "gap"
            ]
            for metric, before, after, (worsening, interval) in changes:
                if before is None or after is None or worsening is None or interval is None:
                    continue
                gain, name = (-interval[1], -interval[0]), f"{test}: {rows[metric][1].label}"
                measure = "probes", test, None, metric
                yield MeasureChange(
                    *measure, before, after, -worsening, gain, len(pairs), name, {"test": test}
                )


def _items(saved: SavedRun) -> Iterator[tuple[tuple[str, str], Item]]:
    """Without prompts and answers, which are most of their size."""
    with damaged_lines_refused(saved):
        # Earlier releases kept a user's own metrics in the lines themselves.
        probes = {row.test for row in saved.run.results if row.category == "probes"}
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for (test, _, metric), counts in saved.counts().items() if probes else ():
            for name, (score, _) in counts.items() if test in probes else ():
                scores[name][metric] = score
        for item in saved.items():
            attempts = [
                {
                    "metadata": a["metadata"],
                    "repetition": a["repetition"],
                    "reading": a["reading"],
                    "status": a["status"],
                }
                for a in item["attempts"]
            ]
            yield (
                (item["test"], item["id"]),
                {"scores": scores.get(item["id"], {}), **item, "attempts": attempts},
            )
