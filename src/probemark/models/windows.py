"""Long text, read in overlapping windows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from probemark.models.base import Entities
from probemark.text import Span, trim

Found = Iterable[tuple[Span, float | None]]


class Window(NamedTuple):
    start: int
    end: int
    # The window reports the entities that start before this, and from the previous window's seam on.
    seam: int


def windows(length: int, size: int, margin: int | None = None) -> Iterator[Window]:
    """A window's margins, by default a tenth each, are only context, so a word cut there does no harm."""
    margin = size // 10 if margin is None else margin
    start = 0
    while start + size < length:
        yield Window(start, start + size, start + size - margin)
        start += size - 2 * margin
    yield Window(start, length, length)


def read_in_windows(
    texts: Sequence[str],
    split: Callable[[str], Iterable[Window]],
    find: Callable[[list[str]], Iterable[Found]],
) -> list[Entities]:
    """`find` gets the windows of all the texts at once."""
    by_text = [list(split(text)) for text in texts]
    parts = [text[start:end] for text, some in zip(texts, by_text, strict=True) for start, end, _ in some]
    found = iter(find(parts))
    return [
        replace(Entities.of(_joined(text, some, found)), windowed=len(some) > 1)
        for text, some in zip(texts, by_text, strict=True)
    ]


def _joined(text: str, some: list[Window], found: Iterator[Found]) -> Found:
    reached = 0
    for start, _, seam in some:
        moved = [(Span(start + a, start + b, label), confidence) for (a, b, label), confidence in next(found)]
        for whole, confidence in sorted(moved, key=lambda pair: pair[0]):
            span = trim(text, whole)
            if span and reached <= span.start < seam:
                # An entity on the seam takes the seam with it, or the next window would report its tail.
                seam = max(seam, span.end)
                yield span, confidence
        reached = max(reached, seam)
