"""Straight-line fits of an item's rate to its occupation's score, from summed moments."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from probemark.stats import Array, ratio
from probemark.tasks.probes.measures import Row, Sums

# A free slope has no true limit; this one only keeps the intervals of tiny samples finite.
FREE_SLOPE_BOUNDS = (-10.0, 10.0)
_NO_VARIANCE = 1e-12
_MOMENTS = ("x", "y", "xx", "xy", "yy")


@dataclass(frozen=True)
class Line:
    """The fit within one set of items, undefined when it has fewer than `fewest`."""

    name: Hashable
    fewest: int

    def row(self, x: float, y: float) -> Row:
        values = (x, y, x * x, x * y, y * y)
        return {(self.name, moment): (value, 1) for moment, value in zip(_MOMENTS, values, strict=True)}

    def mean(self, sums: Sums) -> Array:
        return sums.rate((self.name, "y"))

    def free_slope(self, sums: Sums) -> Array:
        x, y, xx, xy, _ = self._moments(sums)
        enough = sums.trials((self.name, "y")) >= self.fewest
        return np.where(enough, ratio(xy - x * y, _variance(x, xx)), np.nan)

    def bounded_slope(self, sums: Sums) -> Array:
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

    def correlation(self, sums: Sums) -> Array:
        x, y, xx, _, yy = self._moments(sums)
        scale = ratio(np.sqrt(_variance(x, xx)), np.sqrt(_variance(y, yy)))
        correlation: Array = np.clip(self.free_slope(sums) * scale, -1, 1)
        return correlation

    def _moments(self, sums: Sums) -> list[Array]:
        return [sums.rate((self.name, moment)) for moment in _MOMENTS]


def _variance(mean: Array, mean_square: Array) -> Array:
    variance = mean_square - mean**2
    return np.where(variance > _NO_VARIANCE, variance, 0.0)
