"""Closed-form intervals for rates over clusters, and for the largest gap between groups measured apart."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.95
Bounds = tuple[float, float]

# The chance that one test shows a gap where there is none. Those of a suite add up, and stay under 5%.
FALSE_ALARMS = 0.01
# Only the groups that are surest to be high, and surest to be low, are paired, so time stays linear.
_CANDIDATES = 30


class Estimate(NamedTuple):
    """Both fields are None when there is nothing to measure; an exact count has only a value."""

    value: float | None = None
    interval: Bounds | None = None


def z_score(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def t_score(tail: float, freedom: float) -> float:
    """The point that Student's t passes with chance `tail`, by Wallace's approximation."""
    freedom = max(1.0, freedom)
    z = NormalDist().inv_cdf(1 - tail) * (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt(freedom * math.expm1(z * z / freedom))


def wilson(share: float, size: float, level: float = LEVEL) -> Bounds:
    spread = z_score(level) ** 2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def rate(hits: ArrayLike, trials: ArrayLike, level: float = LEVEL, shared: float = 0.0) -> Estimate:
    """Total hits over total trials, one entry per cluster: Wilson on the effective sample size.

    `shared` is further variance of the rate, from something that recurs across the clusters.
    """
    hit, tried = np.asarray(hits, dtype=float), np.asarray(trials, dtype=float)
    total = float(tried.sum())
    if not total:
        return Estimate()
    share = float(hit.sum()) / total
    # Few failures say little about how failures cluster, so the observed design effect is pulled,
    # with the weight of one cluster, toward the effect of clusters that fail as a whole.
    design_effect = float(tried @ tried) / total
    if 0 < share < 1:
        residuals = hit - share * tried
        observed = float(residuals @ residuals) / (total * share * (1 - share))
        if 0 < observed < design_effect:
            observed = min(design_effect, observed * _unevenness(residuals, tried / total, level))
        evidence = min(int(np.count_nonzero(hit)), int(np.count_nonzero(tried - hit)))
        design_effect = (evidence * observed + design_effect) / (evidence + 1)
        design_effect += shared * total / (share * (1 - share))
    size = total / design_effect
    # Far in the tails Wilson is too bold for rare events, so stricter levels get a continuity correction.
    step = 0.5 / size if level > LEVEL else 0.0
    low, high = wilson(max(0.0, share - step), size, level)[0], wilson(min(1.0, share + step), size, level)[1]
    return Estimate(share, (low, high))


def _unevenness(residuals: NDArray[np.float64], sizes: NDArray[np.float64], level: float) -> float:
    """How much the variance is understated because a few large clusters, such as documents, hold much.

    They pull the rate toward themselves (the jackknife undoes that), and leave fewer degrees of freedom.
    """
    clusters, tail = int(np.count_nonzero(sizes)), (1 - level) / 2
    if clusters < 2:
        return 1.0
    pulled = np.square(residuals * (1 - 1 / clusters) / (1 - sizes)).sum() / (residuals @ residuals)
    return float(pulled) * (t_score(tail, 1 / float(sizes @ sizes) - 1) / t_score(tail, clusters - 1)) ** 2


def f1_score(hits: ArrayLike, mistakes: ArrayLike, level: float = LEVEL) -> Estimate:
    """F1 from each cluster's true positives and its false positives plus false negatives.

    F1 is 2J / (1 + J) for the rate J = hits / (hits + mistakes), so J's interval carries over.
    """
    jaccard, interval = rate(hits, np.add(hits, mistakes), level)
    if jaccard is None or interval is None:
        return Estimate()
    value, low, high = (2 * j / (1 + j) for j in (jaccard, *interval))
    return Estimate(value, (low, high))


def strict_tail(false_alarms: float, level: float) -> float:
    """The chance left for a gap's low end. An early look, whose level is higher, gets less."""
    return false_alarms * (1 - level) / (1 - LEVEL)


def gap_between(
    groups: Sequence[Callable[[float], Estimate]], level: float = LEVEL
) -> tuple[Estimate, int, int]:
    """The highest value less the lowest, from functions that give each group's estimate at a level.

    Differences get Newcombe's interval. The low end holds for all pairs at once, since noise alone makes
    the largest difference positive. The high end is wrong only if that of the truly largest difference is.
    Also gives the positions of the low and the high group whose difference is surest.
    """
    pairs = len(groups) * (len(groups) - 1)
    strict = 1 - 2 * strict_tail(FALSE_ALARMS, level) / pairs
    value, low, high = _columns([group(strict) for group in groups])
    nearest, top, bottom = _largest(value, low, high, -1)
    _, low, high = _columns([group(level) for group in groups])
    farthest, _, _ = _largest(value, high, low, 1)
    gap = float(np.ptp(value))
    if nearest <= 0:
        top, bottom = int(value.argmax()), int(value.argmin())
    return Estimate(gap, (max(0.0, nearest), min(1.0, max(gap, farthest)))), bottom, top


def _columns(estimates: Sequence[Estimate]) -> np.ndarray:
    return np.array([(value, *(interval or ())) for value, interval in estimates], dtype=float).T


def _largest(value: np.ndarray, first: np.ndarray, second: np.ndarray, side: int) -> tuple[float, int, int]:
    """The largest end of a difference's interval, given that end's part in its first and second group."""
    return max(
        (float(value[a] - value[b]) + side * math.hypot(first[a] - value[a], second[b] - value[b]), a, b)
        for a in np.argsort(-first, kind="stable")[:_CANDIDATES].tolist()
        for b in np.argsort(second, kind="stable")[:_CANDIDATES].tolist()
        if a != b
    )
