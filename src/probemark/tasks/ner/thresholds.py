"""What another confidence threshold would give, and the highest one that keeps leaks within a limit."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from probemark.stats import Array
from probemark.text import Span
from probemark.text.masks import merged

NEVER, ALWAYS = -math.inf, math.inf
_PLACES, _MOST_TRIED, _MOST_STEPS = 4, 2000, 200


def rated(spans: Sequence[Span], confidences: Sequence[float | None]) -> dict[Span, float]:
    """Each prediction with the highest threshold that keeps it."""
    given = confidences or [None] * len(spans)
    return {span: ALWAYS if level is None else level for span, level in zip(spans, given, strict=True)}


class Cover(NamedTuple):
    """The highest threshold that still hides each gold entity, and each letter or digit outside them."""

    entities: list[float]
    outside: Array


def cover(text: str, gold: Sequence[Span], predictions: dict[Span, float]) -> Cover:
    levels = np.full(len(text), NEVER)
    for span in sorted(predictions, key=predictions.__getitem__):
        levels[span.start : span.end] = predictions[span]
    letters = np.fromiter(map(str.isalnum, text), bool, len(text))
    levels[~letters] = ALWAYS
    entities = [float(levels[start:end].min(initial=ALWAYS)) for start, end, _ in gold]
    for start, end, _ in merged(gold):
        letters[start:end] = False
    return Cover(entities, levels[letters])


def steps(confidences: Iterable[float]) -> list[float]:
    """Where a curve can change: at the scores that occur, thinned if they are many, and at both ends."""
    ordered = sorted({level for level in confidences if 0 <= level <= 1})
    return sorted({0.0, *ordered[:: 1 + len(ordered) // _MOST_STEPS], *ordered[-1:], 1.0})


def highest_safe(confidences: Iterable[float], is_safe: Callable[[float], bool]) -> float | None:
    """The highest threshold that is safe, as all below it are.

    This is a fixed-sequence test. Leaks only grow with the threshold, so the advice is wrong only if the
    first threshold that is truly over the limit looks safe. That is one test's risk, however many are tried.
    """
    ordered = sorted(_rounded_down(level) for level in confidences if math.isfinite(level))
    best = None
    for threshold in sorted({*ordered[:: 1 + len(ordered) // _MOST_TRIED], *ordered[-1:]}):
        if not is_safe(threshold):
            break
        best = threshold
    return best


def _rounded_down(level: float) -> float:
    """What is tested must be what the user will type."""
    near = round(level, _PLACES)
    return near if near <= level else round(near - 10**-_PLACES, _PLACES)
