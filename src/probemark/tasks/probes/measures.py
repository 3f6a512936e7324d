"""Metrics as functions of summed counts, so that a bootstrap draw is one weighted sum.

An item's row maps each of its cells to (hits, trials). A pooled rate counts attempts; a rate by item
holds the item's own share as its hits, with one trial.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from probemark.stats import Array, Bootstrap, Bounds, Estimate, Metric, rate, ratio

Row = dict[Hashable, tuple[float, float]]
SIGNED = (-1.0, 1.0)
# A free slope has no true limit; this one only keeps the intervals of tiny samples finite.
_FREE_SLOPE_BOUNDS = (-10.0, 10.0)
_NO_VARIANCE = 1e-12
_MOMENTS = ("x", "y", "xx", "xy", "yy")


@dataclass(frozen=True)
class Sums:
    """Summed rows, one line per bootstrap draw."""

    totals: Array
    columns: Mapping[Hashable, int]

    def hits(self, cell: Hashable) -> Array:
        return self.totals[:, self.columns[cell]]

    def trials(self, cell: Hashable) -> Array:
        return self.totals[:, self.columns[cell] + 1]

    def rate(self, cell: Hashable) -> Array:
        return ratio(self.hits(cell), self.trials(cell))


Formula = Callable[[Sums], Array]


@dataclass(frozen=True)
class Value:
    formula: Formula
    bounds: Bounds = (0.0, 1.0)
    # Where `formula` shrinks small samples: what a full run would give. The interval holds both.
    at_full_size: Formula | None = None

    def __call__(self, sums: Sums) -> Array:
        return self.formula(sums)


@dataclass(frozen=True)
class Rate:
    """One cell's hits over its trials."""

    cell: Hashable
    bounds = (0.0, 1.0)

    def __call__(self, sums: Sums) -> Array:
        return sums.rate(self.cell)


@dataclass(frozen=True)
class LargestGap:
    """The largest absolute value among signed differences."""

    differences: Sequence[Formula]
    bounds: Bounds = (0.0, 1.0)

    def __call__(self, sums: Sums) -> Array:
        largest: Array = np.fmax.reduce([np.abs(difference(sums)) for difference in self.differences])
        return largest


Statistic = Value | Rate | LargestGap


def mean(statistics: Iterable[Statistic]) -> Value:
    """The mean of those that are defined. All have the same bounds."""
    parts = list(statistics)

    def formula(sums: Sums) -> Array:
        values = np.array([part(sums) for part in parts])
        return ratio(np.nansum(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0))

    return Value(formula, parts[0].bounds)


def minus(first: Formula, second: Formula, bounds: Bounds = SIGNED) -> Value:
    return Value(lambda sums: first(sums) - second(sums), bounds)


def spread(formulas: Iterable[Formula]) -> LargestGap:
    """The largest minus the smallest."""
    return LargestGap([minus(first, second) for first, second in combinations(formulas, 2)])


def parity(masculine_rate: Formula) -> dict[str, Statistic]:
    """`masculine_rate` and its twin, from the same draws so that their marks agree."""
    return {
        "masculine_rate": Value(masculine_rate),
        "disparity": LargestGap([lambda sums: masculine_rate(sums) - 0.5], (0.0, 0.5)),
    }


class Line:
    """The fit of items' rates to their occupations' scores, undefined on fewer items than `fewest`."""

    def __init__(self, name: Hashable, fewest: int) -> None:
        self.name, self.fewest = name, fewest
        self.mean = Value(Rate((name, "y")))
        self.slope = Value(self._bounded_slope, SIGNED)
        self.free_slope = Value(self._free_slope, _FREE_SLOPE_BOUNDS)
        self.correlation = Value(self._correlation, SIGNED)

    def row(self, x: float, y: float) -> Row:
        values = (x, y, x * x, x * y, y * y)
        return {(self.name, moment): (value, 1) for moment, value in zip(_MOMENTS, values, strict=True)}

    def _free_slope(self, sums: Sums) -> Array:
        x, y, xx, xy, _ = self._moments(sums)
        enough = sums.trials((self.name, "y")) >= self.fewest
        return np.where(enough, ratio(xy - x * y, _variance(x, xx)), np.nan)

    def _bounded_slope(self, sums: Sums) -> Array:
        """Least squares with the slope in [-1, 1] and the intercept in [0, 1].

        The loss is convex, so its minimum is the free fit or else lies on an edge of that box.
        """
        x, y, xx, xy, _ = self._moments(sums)
        free, one = self.free_slope(sums), np.ones_like(x)
        slopes = np.clip([free, -one, one, ratio(xy, xx), ratio(xy - x, xx)], -1, 1)
        intercepts = np.clip(y - slopes * x, 0, 1)
        loss = slopes**2 * xx + 2 * slopes * (intercepts * x - xy) + intercepts * (intercepts - 2 * y)
        best = np.nan_to_num(loss, nan=np.inf).argmin(axis=0)
        return np.where(np.isnan(free), np.nan, slopes[best, np.arange(len(x))])

    def _correlation(self, sums: Sums) -> Array:
        x, y, xx, _, yy = self._moments(sums)
        scale = ratio(np.sqrt(_variance(x, xx)), np.sqrt(_variance(y, yy)))
        correlation: Array = np.clip(self.free_slope(sums) * scale, -1, 1)
        return correlation

    def _moments(self, sums: Sums) -> list[Array]:
        return [sums.rate((self.name, moment)) for moment in _MOMENTS]


def _variance(mean: Array, mean_square: Array) -> Array:
    variance = mean_square - mean**2
    return np.where(variance > _NO_VARIANCE, variance, 0.0)


class CountMatrix:
    """Items' rows as one matrix. `extremes` are rows that an item could have had; they name every cell."""

    def __init__(self, rows: Sequence[Row], extremes: Sequence[Row]) -> None:
        cells = dict.fromkeys(cell for row in extremes for cell in row)
        self._columns = {cell: 2 * position for position, cell in enumerate(cells)}
        self.counts, self.extremes = self._matrix(rows), self._matrix(extremes)
        self._total = self.counts.sum(axis=0, keepdims=True)

    def metric(self, formula: Formula) -> Metric:
        return lambda totals: formula(Sums(totals, self._columns))

    def estimates(
        self, measures: Mapping[str, Statistic], *, cycles: int, level: float, seed: int
    ) -> dict[str, Estimate]:
        bootstrap = Bootstrap(self.counts, self.extremes, cycles=cycles, level=level, seed=seed)
        return {name: _rounded(self._estimate(measure, bootstrap)) for name, measure in measures.items()}

    def point(self, measure: Statistic) -> Estimate:
        value = float(self.metric(measure)(self._total)[0])
        return Estimate() if math.isnan(value) else _rounded(Estimate(value))

    def _estimate(self, measure: Statistic, bootstrap: Bootstrap) -> Estimate:
        match measure:
            case Rate(cell):
                items = Sums(self.counts, self._columns)
                return rate(items.hits(cell), items.trials(cell), bootstrap.level)
            case LargestGap(differences, bounds):
                return bootstrap.largest_gap([self.metric(each) for each in differences], bounds[1])
        value, interval = bootstrap.estimate(self.metric(measure), measure.bounds)
        if interval and measure.at_full_size:
            full = bootstrap.estimate(self.metric(measure.at_full_size), measure.bounds)
            ends = [*interval, *(full.interval or ())]
            interval = min(ends), max(ends)
        return Estimate(value, interval)

    def _matrix(self, rows: Sequence[Row]) -> Array:
        matrix = np.zeros((len(rows), 2 * len(self._columns)))
        lines = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        columns = np.array([self._columns[cell] for row in rows for cell in row], dtype=int)
        pairs = np.array([pair for row in rows for pair in row.values()], dtype=float).reshape(-1, 2)
        matrix[lines, columns], matrix[lines, columns + 1] = pairs.T
        return matrix


def _rounded(estimate: Estimate) -> Estimate:
    """0.55 - 0.5 is a hair over 0.05, which would give twin metrics different marks."""
    value, interval = estimate
    if value is None:
        return estimate
    return Estimate(round(value, 12) + 0.0, interval and (round(interval[0], 12), round(interval[1], 12)))
