"""Closed-form intervals for rates over clusters."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from probemark.stats.estimate import LEVEL, Bounds, Estimate


def z_score(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def wilson(share: float, size: float, level: float = LEVEL) -> Bounds:
    spread = z_score(level) ** 2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def rate(hits: ArrayLike, trials: ArrayLike, level: float = LEVEL) -> Estimate:
    """Total hits over total trials, one entry per cluster: Wilson on the effective sample size."""
    hit, tried = np.asarray(hits, dtype=float), np.asarray(trials, dtype=float)
    total = float(tried.sum())
    if not total:
        return Estimate()
    share = float(hit.sum()) / total
    # Few failures say little about how failures cluster, so the observed design effect is pulled,
    # with the weight of one cluster, toward the effect of clusters that fail as a whole.
    design_effect = float(tried @ tried) / total
    if 0 < share < 1:
        observed = float(np.square(hit - share * tried).sum()) / (total * share * (1 - share))
        evidence = min(int(np.count_nonzero(hit)), int(np.count_nonzero(tried - hit)))
        design_effect = (evidence * observed + design_effect) / (evidence + 1)
    size = total / design_effect
    # Far in the tails Wilson is too bold for rare events, so stricter levels get a continuity correction.
    step = 0.5 / size if level > LEVEL else 0.0
    low, high = wilson(max(0.0, share - step), size, level)[0], wilson(min(1.0, share + step), size, level)[1]
    return Estimate(share, (low, high))


def f1_score(hits: ArrayLike, mistakes: ArrayLike, level: float = LEVEL) -> Estimate:
    """F1 from each cluster's true positives and its false positives plus false negatives.

    F1 is 2J / (1 + J) for the rate J = hits / (hits + mistakes), so J's interval carries over.
    """
    jaccard, interval = rate(hits, np.add(hits, mistakes), level)
    if jaccard is None or interval is None:
        return Estimate()
    value, low, high = (2 * j / (1 + j) for j in (jaccard, *interval))
    return Estimate(value, (low, high))
