"""Choose where in a text to make a change."""

from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import TypeVar

from probemark.text import Edit

T = TypeVar("T")
# Noise in every word leaves a text that no reader could label either.
WORDS_PER_CHANGE = 5


def in_random_order(items: Iterable[T], rng: Random) -> Iterator[T]:
    """Shuffle lazily, since callers stop after the first few."""
    left = list(items)
    while left:
        chosen = int(rng.random() * len(left))
        left[chosen], left[-1] = left[-1], left[chosen]
        yield left.pop()


def change_some(
    places: Iterable[T], change: Callable[[T], Edit | None], most: int, rng: Random
) -> list[Edit]:
    """Try places at random until `most` of them, and at least one, have been changed."""
    edits = []
    for place in in_random_order(places, rng):
        if edit := change(place):
            edits.append(edit)
            if len(edits) >= most:
                break
    return sorted(edits)
