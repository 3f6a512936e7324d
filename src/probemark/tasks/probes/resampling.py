"""Intervals and per-item scores for a user's own metrics, which are plain Python over items."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from probemark.errors import InputError
from probemark.stats import Array, Bounds, Estimate, from_draws
from probemark.tasks.probes.items import ProbeItem

Calculate = Callable[[list[ProbeItem]], Mapping[str, float]]
# What plain Python raises over a group with no readable answer.
_EMPTY_GROUP = (ArithmeticError, LookupError, ValueError)
# The jackknife's time grows with the square of the items that it takes at once.
_JACKKNIFE_ITEMS = 300


def resample_metrics(
    calculate: Calculate,
    items: Sequence[ProbeItem],
    ranges: Mapping[str, Bounds],
    *,
    cycles: int,
    level: float,
    seed: int,
    withheld: bool,
) -> dict[str, Estimate]:
    """Estimates for metrics in plain Python, by calling them on resampled items.

    Where the marks are `withheld` for lack of answers, `calculate` is allowed to fail.
    """
    readable = sum(any(not a.evaluation_undetected for a in item.attempts) for item in items)
    try:
        values = _numbers(calculate(list(items)))
    except _EMPTY_GROUP:
        if not withheld:
            raise
        return {}
    rng = np.random.default_rng(abs(seed))
    draws = [_on_some(calculate, items, rng.integers(len(items), size=len(items))) for _ in range(cycles)]
    estimates = {}
    for name, value in values.items():
        drawn = [draw.get(name, math.nan) for draw in draws]
        bounds = ranges.get(name) or _plausible_range([value, *drawn])
        clusters = len(items) if name.startswith("undetected_rate") else readable
        estimates[name] = from_draws(value, drawn, clusters, bounds, level)
    return estimates


def pseudo_values(
    calculate: Calculate, items: Sequence[ProbeItem], values: Mapping[str, float], seed: int
) -> list[dict[str, float]]:
    """Each item's jackknife pseudo-value of the metrics in `values`. Their mean is the metric's value."""

    def measure(positions: Iterable[int]) -> Array:
        found = _on_some(calculate, items, positions)
        return np.array([found.get(name, math.nan) for name in values])

    pulls = np.zeros((len(items), len(values)))
    order = np.random.default_rng(abs(seed)).permutation(len(items))
    for part in np.array_split(order, math.ceil(len(items) / _JACKKNIFE_ITEMS)):
        whole = measure(part)
        for at in part:
            pulls[at] = np.nan_to_num((len(part) - 1) * (whole - measure(part[part != at])))
    scores = pulls - pulls.mean(axis=0) + list(values.values())
    return [dict(zip(values, row, strict=True)) for row in scores.tolist()]


def _on_some(calculate: Calculate, items: Sequence[ProbeItem], positions: Iterable[int]) -> dict[str, float]:
    try:
        return _numbers(calculate([items[at] for at in positions]))
    except _EMPTY_GROUP:
        return {}  # Some of the items can lack a group that the whole sample has.


def _numbers(metrics: object) -> dict[str, float]:
    if not isinstance(metrics, Mapping):
        raise InputError(f"`calculate` must return a dict of numbers, not {type(metrics).__name__}")
    for name, value in metrics.items():
        if value is not None and not isinstance(value, Real | np.bool_):
            raise InputError(f"the metric {name!r} must be a number, not {type(value).__name__}")
    return {
        str(name): float(value) if value is not None and math.isfinite(value) else math.nan
        for name, value in metrics.items()
    }


def _plausible_range(values: list[float]) -> Bounds:
    """An unmarked metric declares no range, so take it for a rate or a difference if it looks like one."""
    seen = [value for value in values if not math.isnan(value)] or [0.0]
    return min(-1.0 if min(seen) < 0 else 0.0, *seen), max(1.0, *seen)
