"""The cluster bootstrap, for any metric that is a function of summed counts."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probemark.stats.rates import LEVEL, Bounds, Estimate, wilson, z_score

Array = NDArray[np.float64]
# Maps summed counts of shape (draws, columns) to one value per draw, NaN where it is undefined.
Metric = Callable[[Array], Array]
_WEIGHTS_AT_ONCE = 2_000_000


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Array:
    """Division that gives NaN, and no warning, where there is nothing to divide by."""
    top, bottom = np.broadcast_arrays(np.asarray(numerator, float), np.asarray(denominator, float))
    quotient: Array = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)
    return quotient


class Bootstrap:
    """Resamples the rows of `counts`, one per cluster, once for all the metrics asked of it.

    A plain bootstrap cannot imagine an outcome that the sample lacks, so it has no width when all
    cases agree. `extremes` lists rows that a cluster could have produced, such as one all right and
    one all wrong. Each draw gets one more cluster of random weight: the extreme that raises the
    metric most in half the draws, and the one that lowers it most in the rest. For a plain rate
    this comes close to the mid-p binomial interval.
    """

    def __init__(
        self,
        counts: ArrayLike,
        extremes: ArrayLike,
        *,
        cycles: int = 2000,
        level: float = LEVEL,
        seed: int = 0,
    ) -> None:
        rows = np.asarray(counts, dtype=float)
        self.level = level
        self._total = rows.sum(axis=0, keepdims=True)
        self._extremes = np.asarray(extremes, dtype=float).reshape(-1, rows.shape[1])
        self._clusters = len(rows)
        if level > LEVEL:
            cycles = max(cycles, min(20_000, math.ceil(40 / (1 - level))))
        rng = np.random.default_rng(abs(seed))
        self._draws = _resample(rows, cycles, rng)
        self._extra_weight = rng.standard_exponential((cycles, 1))

    def estimate(self, metric: Metric, bounds: Bounds) -> Estimate:
        value, draws = self._evaluate(metric)
        return from_draws(value, draws, self._clusters, bounds, self.level)

    def largest_gap(self, differences: Sequence[Metric], limit: float = 1.0) -> Estimate:
        """The largest absolute value among signed differences; pass one for an absolute gap.

        Noise alone makes the largest difference positive, so the lower end comes from intervals that
        hold for all differences at once. The upper end needs no such widening: it is wrong only when
        the interval of the one truly largest difference is.
        """
        estimates, scores = [], []
        for difference in differences:
            value, draws = self._evaluate(difference)
            interval = from_draws(value, draws, self._clusters, (-limit, limit), self.level).interval
            if interval:
                estimates.append((value, *interval))
                scores.append(_standard_scores(draws))
        if not estimates:
            return Estimate()
        widening = _simultaneous_widening(np.array(scores), self.level)
        point, low, high = np.array(estimates).T
        nearest = np.where(point > 0, point - widening * (point - low), -point - widening * (high - point))
        farthest = np.maximum(np.abs(low), np.abs(high))
        return Estimate(float(np.abs(point).max()), (max(0.0, float(nearest.max())), float(farthest.max())))

    def _evaluate(self, metric: Metric) -> tuple[float, Array]:
        value = float(metric(self._total)[0])
        if math.isnan(value):
            return value, np.empty(0)
        if not len(self._extremes):
            return value, metric(self._draws)
        pull = np.nan_to_num(metric(self._total + self._extremes) - value)
        ends = self._extremes[[pull.argmax(), pull.argmin()]]
        return value, metric(self._draws + self._extra_weight * ends[np.arange(len(self._draws)) % 2])


def from_draws(
    value: float, draws: ArrayLike, clusters: int, bounds: Bounds, level: float = LEVEL
) -> Estimate:
    """A percentile interval that holds the value, stays within bounds, and has width."""
    if math.isnan(value):
        return Estimate()
    defined = np.asarray(draws, dtype=float)
    defined = defined[~np.isnan(defined)]
    if clusters < 2 or not len(defined):
        return Estimate(value, bounds)
    tail = _expanded_tail(clusters, level)
    low, high = (float(x) for x in np.quantile(defined, [tail, 1 - tail]))
    if math.isclose(low, high, abs_tol=1e-12):
        # All draws agree, yet this share of clusters could differ without one having turned up.
        unseen = wilson(0, clusters, level)[1]
        low, high = low - unseen * (low - bounds[0]), high + unseen * (bounds[1] - high)
    return Estimate(value, (min(value, max(bounds[0], low)), max(value, min(bounds[1], high))))


def _expanded_tail(clusters: int, level: float) -> float:
    """Hesterberg's expanded percentile: undo the bootstrap's narrowness in small samples."""
    z, freedom = z_score(level), clusters - 1
    student = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return NormalDist().cdf(-student * math.sqrt(clusters / freedom))


def _resample(rows: Array, cycles: int, rng: np.random.Generator) -> Array:
    """Summed counts for each draw. Equal rows are drawn as one, which is most of the speed."""
    if not rows.size:
        return np.zeros((cycles, rows.shape[1]))
    packed = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, first, copies = np.unique(packed, return_index=True, return_counts=True)
    distinct, shares = rows[first], copies / len(rows)
    step = max(1, _WEIGHTS_AT_ONCE // len(distinct))
    sizes = [min(step, cycles - done) for done in range(0, cycles, step)]
    return np.concatenate(
        [rng.multinomial(len(rows), shares, size).astype(float) @ distinct for size in sizes]
    )


def _standard_scores(draws: Array) -> Array:
    defined = draws[~np.isnan(draws)]
    if not len(defined) or not defined.std():
        return np.zeros_like(draws)
    scores: Array = np.nan_to_num(np.abs(draws - defined.mean()) / defined.std())
    return scores


def _simultaneous_widening(scores: Array, level: float) -> float:
    """How much wider each interval must be for all to hold at once (the max-t method)."""
    single = float(np.quantile(scores, level, axis=1).mean())
    return max(1.0, float(np.quantile(scores.max(axis=0), level)) / single) if single else 1.0
