"""Counts by cluster in two runs, and the difference that they show."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from probemark.core.figures import CaseFilter
from probemark.core.result import Result
from probemark.stats import Array, Bootstrap, Bounds, Estimate, ratio
from probemark.stats.clusters import cluster_numbers

# A discounted gain is one that B may have made only by saying less. A tolerated change is real,
# but not surely larger than the user allows. Drift is shifted, since it is neither worse nor better.
Change = Literal["worse", "better", "unclear", "discounted", "tolerated", "shifted"]
Ratio = tuple[float, float]


class Measure(NamedTuple):
    category: str
    test: str
    group: str | None
    metric: str

    @classmethod
    def of(cls, row: "Result | MeasureChange") -> "Measure":
        return cls(row.category, row.test, row.group, row.metric)


@dataclass
class Overlap:
    """How many cases, sentences or items the runs share. Errored ones are shared, but cannot be compared."""

    shared: int = 0
    only_a: int = 0
    only_b: int = 0
    errored: int = 0
    # Of those, the ones that A answered and B raised an error on.
    newly_errored: int = 0

    def match(self, a: dict[Any, Any], b: Iterable[tuple[Hashable, Any]]) -> Iterator[tuple[Any, Any]]:
        """What both have under one key. The rest is counted, and `a` is used up."""
        for key, later in b:
            if key in a:
                yield a.pop(key), later
            else:
                self.only_b += 1
        self.only_a = len(a)

    def add(self, a_answered: bool, b_answered: bool) -> bool:
        """Count a shared one, and say whether it can be compared."""
        self.shared += 1
        self.errored += not (a_answered and b_answered)
        self.newly_errored += a_answered and not b_answered
        return a_answered and b_answered


@dataclass
class MeasureChange:
    """One measure in both runs. `difference` is positive when B is better or, in drift, higher."""

    category: str
    test: str
    group: str | None
    metric: str
    a: float
    b: float
    difference: float
    interval: Bounds
    clusters: int
    name: str = ""
    cases: CaseFilter | None = None
    change: Change = field(init=False)

    def __post_init__(self) -> None:
        low, high = self.interval
        self.change = "worse" if high < 0 else "better" if low > 0 else "unclear"


class Source(NamedTuple):
    """The sentence or item that some counts come from."""

    key: Hashable
    document: int | None = None
    weight: float = 1.0

    @classmethod
    def of_line(cls, line: Mapping[str, Any]) -> "Source":
        return cls(line.get("original", line.get("text")), line.get("document"), line.get("weight", 1.0))

    @classmethod
    def of_id(cls, key: str) -> "Source":
        """From an id in a result's `counts`, which are weighted already."""
        document, slash, _ = key.partition("/")
        return cls(key, int(document) if slash and document.isdecimal() else None)


class PairedCounts:
    """Ratios in two runs. Everything made from one sentence, or one document, is one cluster."""

    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._documents: list[int | None] = []
        self._entries: dict[Measure, array[float]] = defaultdict(lambda: array("d"))

    def add(self, measure: Measure, source: Source, a: Ratio, b: Ratio) -> None:
        """Each run's part is (numerator, denominator)."""
        key, document, weight = source
        if (row := self._rows.setdefault(hash((key, document)), len(self._rows))) == len(self._documents):
            self._documents.append(document)
        if a[1] or b[1]:
            self._entries[measure].extend((row, *(weight * count for count in (*a, *b))))

    def tables(self) -> dict[Measure, Array]:
        """A row for each cluster, for each measure that has any."""
        tables, clusters = {}, cluster_numbers(self._documents)
        for measure, flat in self._entries.items():
            rows, *columns = np.asarray(flat).reshape(-1, 5).T
            counts = np.column_stack([np.bincount(clusters[rows.astype(int)], each) for each in columns])
            tables[measure] = counts[counts.any(axis=1)].astype(float)
        return tables


def paired_difference(measure: Measure, counts: Array, level: float, sign: int = 1) -> MeasureChange:
    """Resample clusters with both runs' counts, so that what they share cancels. `sign` is a gain's."""
    moved = np.abs(counts[:, 2] - counts[:, 0])
    # The bootstrap also imagines a cluster that moved the other way, as far as those seen did.
    size = moved[moved > 0].mean() if moved.any() else counts[:, 1].mean()
    # A user's own ratio need not be a share.
    reach = max(1.0, float(np.nanmax(np.abs(ratio(counts[:, ::2], counts[:, 1::2])))))
    extremes = size * np.array([[1, 1 / reach, 0, 1 / reach], [0, 1 / reach, 1, 1 / reach]])
    value, interval = Bootstrap(counts, extremes, level=level).estimate(
        lambda sums: sign * (ratio(sums[:, 2], sums[:, 3]) - ratio(sums[:, 0], sums[:, 1])), (-reach, reach)
    )
    total = counts.sum(axis=0)
    a, b = float(total[0] / total[1]), float(total[2] / total[3])
    return MeasureChange(*measure, a, b, value or 0.0, interval or (-reach, reach), len(counts))


def unpaired_difference(
    measure: Measure, a: Estimate, b: Estimate, clusters: int, sign: int = 1
) -> MeasureChange:
    """Newcombe's interval for the difference between two estimates, from each one's own."""
    assert a.value is not None and b.value is not None and a.interval and b.interval
    difference = b.value - a.value
    low = difference - math.hypot(b.value - b.interval[0], a.interval[1] - a.value)
    high = difference + math.hypot(b.interval[1] - b.value, a.value - a.interval[0])
    interval = (low, high) if sign > 0 else (-high, -low)
    return MeasureChange(*measure, a.value, b.value, sign * difference, interval, clusters)
