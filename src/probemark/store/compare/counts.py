"""Paired counts by cluster, and the difference that they show."""

from array import array
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from probemark.stats import Array, Bootstrap, Bounds, ratio

# A discounted gain is one that B may have made only by saying less. A tolerated loss is real,
# but not surely larger than the user allows.
Change = Literal["worse", "better", "unclear", "discounted", "tolerated"]


class Measure(NamedTuple):
    category: str
    test: str
    group: str | None
    metric: str


@dataclass
class Overlap:
    """How many cases, sentences or items the runs share. Errored ones are shared, but cannot be compared."""

    shared: int = 0
    only_a: int = 0
    only_b: int = 0
    errored: int = 0
    # Of those, the ones that A answered and B broke on.
    newly_errored: int = 0


@dataclass
class MeasureChange:
    """One measure in both runs, on what they share. `difference` is positive when B is better."""

    category: str
    test: str
    group: str | None
    metric: str
    a: float
    b: float
    difference: float
    interval: Bounds
    clusters: int
    change: Change = field(init=False)

    def __post_init__(self) -> None:
        low, high = self.interval
        self.change = "worse" if high < 0 else "better" if low > 0 else "unclear"


class PairedCounts:
    """Ratios in two runs. Everything made from one sentence is one cluster."""

    def __init__(self) -> None:
        self._clusters: dict[int, int] = {}
        self._entries: dict[Measure, array[int]] = defaultdict(lambda: array("i"))

    def add(self, measure: Measure, source: Hashable, a: tuple[int, int], b: tuple[int, int]) -> None:
        """Each run's part is (numerator, denominator)."""
        if a[1] or b[1]:
            cluster = self._clusters.setdefault(hash(source), len(self._clusters))
            self._entries[measure].extend((cluster, *a, *b))

    def tables(self) -> dict[Measure, Array]:
        """A row for each cluster, for each measure that both runs have a value for."""
        tables = {}
        for measure, flat in self._entries.items():
            entries = np.asarray(flat).reshape(-1, 5)
            counts = np.stack([np.bincount(entries[:, 0], entries[:, i]) for i in range(1, 5)], axis=1)
            if counts[:, 1].any() and counts[:, 3].any():
                tables[measure] = counts[counts.any(axis=1)].astype(float)
        return tables


def paired_difference(measure: Measure, counts: Array, level: float) -> MeasureChange:
    """Resample whole clusters, with both runs' counts, so that what the runs share cancels."""
    moved = np.abs(counts[:, 2] - counts[:, 0])
    # The bootstrap also imagines a cluster that moved the other way, as far as those seen did.
    size = moved[moved > 0].mean() if moved.any() else counts[:, 1].mean()
    extremes = size * np.array([[1, 1, 0, 1], [0, 1, 1, 1]])
    value, interval = Bootstrap(counts, extremes, level=level).estimate(
        lambda sums: ratio(sums[:, 2], sums[:, 3]) - ratio(sums[:, 0], sums[:, 1]), (-1, 1)
    )
    total = counts.sum(axis=0)
    a, b = float(total[0] / total[1]), float(total[2] / total[3])
    return MeasureChange(*measure, a, b, value or 0.0, interval or (-1, 1), len(counts))
