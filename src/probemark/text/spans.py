"""Spans and edits. Offsets are Python characters, end exclusive."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Literal, NamedTuple

EditKind = Literal["word", "outside", "context"]


class Span(NamedTuple):
    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Edit(NamedTuple):
    """Replace `text[start:end]`.

    A `word` insertion belongs to the word that it touches, as a typed letter does. An `outside` one,
    such as added punctuation, joins no entity at its edge. `context` is as `outside`, and an entity
    predicted wholly inside it is ignored.
    """

    start: int
    end: int
    replacement: str
    kind: EditKind = "word"

    def to_json(self) -> list[int | str]:
        return list(self[:3] if self.kind == "word" else self)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Build the changed text. The edits must be sorted, inside the text and not overlapping."""
    parts: list[str] = []
    done = 0
    for start, end, replacement, _ in edits:
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"edit [{start}, {end}) is outside the text's {len(text)} characters")
        if start < done:
            raise ValueError(f"edit [{start}, {end}) overlaps or precedes the one before it")
        parts += (text[done:start], replacement)
        done = end
    parts.append(text[done:])
    return "".join(parts)


def straddles(edits: Iterable[Edit], spans: Iterable[Span]) -> bool:
    """Whether an edge of any span lies strictly inside any edit."""
    edges = sorted(edge for span in spans for edge in span[:2])
    return bool(edges) and any(
        bisect_right(edges, edit.start) < bisect_left(edges, edit.end) for edit in edits
    )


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
