"""Pair two runs' probe items."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from probemark.store.compare.counts import Measure, MeasureChange, Overlap, PairedCounts
from probemark.store.damage import damaged_lines_refused
from probemark.store.reading import SavedRun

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
        # A metric with no mark rests on too few readable answers to be compared.
        marked = [
            {(row.test, row.metric) for row in one.run.results if row.mark is not None} for one in (a, b)
        ]
        self.metrics = {(test, metric) for test, metric in marked[0] & marked[1] if test in self._pairs}

    def differences(self, level: float) -> Iterator[MeasureChange]:
        for test in sorted({test for test, _ in self.metrics}):
            from probemark.tasks.probes.comparison import compare_items

            pairs = self._pairs[test]
            rows = [
                row
                for row in self._run.run.results
                if row.test == test and (test, row.metric) in self.metrics
            ]
            with damaged_lines_refused(self._run):
                changes = list(compare_items([a for a, _ in pairs], [b for _, b in pairs], rows, level))
            for metric, before, after, (worsening, interval) in changes:
                if before is None or after is None or worsening is None or interval is None:
                    continue
                gain = (-interval[1], -interval[0])
                name = f"{test}: {next(row.label for row in rows if row.metric == metric) or metric}"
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
