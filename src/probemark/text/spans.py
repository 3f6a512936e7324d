"""Spans. Offsets are Python characters, end exclusive."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def isolated(spans: Iterable[Span]) -> list[Span]:
    """The spans that overlap no other, in order."""
    ordered = sorted(spans)
    alone, reached = [], 0
    for index, span in enumerate(ordered, 1):
        if span.start >= reached and (index == len(ordered) or ordered[index].start >= span.end):
            alone.append(span)
        reached = max(reached, span.end)
    return alone


def trim(text: str, span: Span) -> Span | None:
    """The span without white space at its edges, or None if nothing is left."""
    start, end, label = span
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return Span(start, end, label) if start < end else None
