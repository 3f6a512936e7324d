"""Tell the slices on which a model is weak from those that chance, or another slice, makes look so."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from probemark.stats import Array, ratio

Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
# The chance of calling any slice weak when errors are even. It leaves room below 5% for small slices
# and for errors that come in clumps, where the test is only approximate.
_FALSE_ALARMS = 0.015
_SMALLEST_GAP = 0.03
_MOST_WEAK = 8


class Weakness(NamedTuple):
    """`evidence` is a z score against the rest, which grows as recall falls."""

    evidence: float
    weak: bool = False
    explained_by: str | None = None


def weaknesses(
    found: Flags, slices: Mapping[str, Flags], clusterings: Sequence[Codes], weights: Array | None = None
) -> dict[str, Weakness]:
    """Stepwise logistic regression of `found` on the slices, each of which flags its entities.

    Each clustering numbers entities that may fail together, such as those of one document or one name.
    """
    weights = np.ones(len(found)) if weights is None else weights
    # Uneven sample weights tell as much as fewer entities would (Kish).
    test = _Test(found, slices, clusterings, weights * weights.sum() / (weights @ weights))
    alone = {name: test.evidence(name, []) for name in slices}
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(1, len(slices)))
    worse = [name for name, z in alone.items() if z >= bar and test.gap(name) >= _SMALLEST_GAP]
    weak: list[str] = []
    left = worse
    while left and len(weak) < _MOST_WEAK:
        weak.append(max(left, key=lambda name: test.fit_gain(name, weak)))
        left = [name for name in left if name not in weak and test.evidence(name, weak) >= bar]
    for name in list(weak):
        if test.evidence(name, [other for other in weak if other != name]) < bar:
            weak.remove(name)
    verdicts = {name: Weakness(z, name in weak or name in left) for name, z in alone.items()}
    for name in worse:
        if weak and not verdicts[name].weak:
            cause = min(weak, key=lambda other: test.fit_gain(name, [other]))
            verdicts[name] = Weakness(alone[name], explained_by=cause)
    return verdicts


class _Test(NamedTuple):
    found: Flags
    slices: Mapping[str, Flags]
    clusterings: Sequence[Codes]
    weights: Array

    def gap(self, name: str) -> float:
        inside = self.slices[name]
        rest, own = (np.average(self.found, weights=self.weights * side) for side in (~inside, inside))
        return float(rest - own)

    def fit_gain(self, name: str, given: Sequence[str]) -> float:
        """Twice the log of the likelihood ratio for adding this slice, negative for a strong one."""
        return self._compare(name, given)[0]

    def evidence(self, name: str, given: Sequence[str]) -> float:
        gain, cells = self._compare(name, given)
        if not gain:
            return 0.0
        contrast = _centred(self.slices[name].astype(float), cells // 2)
        residuals = _centred(self.found.astype(float), cells)
        # Entities that fail together count for fewer than they are.
        design_effect = 1.0
        for codes in self.clusterings:
            together = np.square(np.bincount(codes, contrast)).sum() / (contrast @ contrast) - 1
            design_effect += _correlation(residuals, codes) * max(0.0, together)
        # Where the misses carry the heavier weights, they tell less still.
        pulls = self.weights * np.square(contrast * residuals)
        design_effect *= max(1.0, float(pulls @ self.weights / pulls.sum())) if pulls.any() else 1.0
        return math.copysign(math.sqrt(abs(gain) / design_effect), gain)

    def _compare(self, name: str, given: Sequence[str]) -> tuple[float, Codes]:
        columns = [self.slices[each] for each in (name, *given)]
        cells = np.zeros(len(self.found), dtype=np.intp)
        for bit, column in enumerate(columns):
            cells |= column.astype(np.intp) << bit
        sizes, hits = (np.bincount(cells, self.weights * x).astype(float) for x in (1, self.found))
        used = np.flatnonzero(sizes)
        if len(used) == len(np.unique(used // 2)):
            return 0.0, cells
        design = np.column_stack([*((used >> bit) & 1 for bit in range(len(columns))), np.ones(len(used))])
        with_it, weights = _fit(design, hits[used], sizes[used])
        without = _fit(design[:, 1:], hits[used], sizes[used])[0]
        return math.copysign(max(0.0, 2 * (with_it - without)), -weights[0]), cells


def _fit(design: Array, hits: Array, sizes: Array) -> tuple[float, Array]:
    """Log-likelihood and weights, by Newton's method. A slight ridge keeps a recall of 0 or 1 finite."""
    ridge = 1e-3
    weights = np.zeros(design.shape[1])
    for _ in range(50):
        chance = np.exp(-np.logaddexp(0, -design @ weights))
        curvature = (design.T * sizes * chance * (1 - chance)) @ design + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (hits - sizes * chance) - ridge * weights)
        largest = np.abs(step).max()
        weights += step / max(1.0, largest)
        if largest < 1e-6:
            break
    odds = design @ weights
    return float(hits @ odds - sizes @ np.logaddexp(0, odds)), weights


def _centred(values: Array, codes: Codes) -> Array:
    return values - ratio(np.bincount(codes, values), np.bincount(codes))[codes]


def _correlation(residuals: Array, codes: Codes) -> float:
    """How alike two entities of one cluster are: the intraclass correlation, from 0 to 1."""
    shared = np.bincount(codes)[codes] > 1
    values, clusters = residuals[shared], codes[shared]
    freedom = len(values) - len(np.unique(clusters))
    if not freedom or not values.any():
        return 0.0
    within = np.square(_centred(values, clusters)).sum() / freedom
    return max(0.0, float(1 - within / np.square(values).mean()))
