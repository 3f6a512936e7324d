"""The offset map: where a span of the original lands in the changed text."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from probemark.text.spans import Edit, Span, apply_edits, trim


class Image(NamedTuple):
    """A moved span. An edge that fell strictly inside an edit may lie anywhere in its replacement."""

    span: Span
    latest_start: int
    earliest_end: int

    def has_edges_of(self, other: Span) -> bool:
        return (
            self.span.start <= other.start <= self.latest_start
            and self.earliest_end <= other.end <= self.span.end
        )


class OffsetMap:
    def __init__(self, original: str, edits: Sequence[Edit]) -> None:
        self.edits = edits
        self.changed = apply_edits(original, edits)
        self._starts = [edit.start for edit in edits]
        self._ends = [edit.end for edit in edits]
        # _shifts[i] is how far the first i edits move what follows them.
        self._shifts = [0]
        for start, end, replacement, _ in edits:
            self._shifts.append(self._shifts[-1] + len(replacement) - (end - start))

    def replaced(self, index: int) -> tuple[int, int]:
        """Where an edit's replacement lies in the changed text."""
        return self._starts[index] + self._shifts[index], self._ends[index] + self._shifts[index + 1]

    def image(self, span: Span) -> Image | None:
        """Move a span across, or give None if the edits deleted it."""
        start, latest_start = self._move_start(span.start)
        earliest_end, end = self._move_end(span.end)
        moved = trim(self.changed, Span(start, end, span.label))
        if moved is None:
            return None
        return Image(moved, max(latest_start, moved.start), min(earliest_end, moved.end))

    def move(self, span: Span) -> Span | None:
        image = self.image(span)
        return image.span if image else None

    def move_all(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple(image.span for image in map(self.image, spans) if image)

    def without_context(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Drop the spans of the changed text that lie wholly inside added context."""
        added = [self.replaced(i) for i, edit in enumerate(self.edits) if edit.kind == "context"]
        return tuple(s for s in spans if not any(start <= s.start and s.end <= end for start, end in added))

    def _move_start(self, offset: int) -> tuple[int, int]:
        before = bisect_right(self._ends, offset)
        if before < len(self.edits) and self._starts[before] < offset:
            return self.replaced(before)
        while before and self._starts[before - 1] == offset and self._side(before - 1) == "right":
            before -= 1
        moved = offset + self._shifts[before]
        return moved, moved

    def _move_end(self, offset: int) -> tuple[int, int]:
        before = bisect_left(self._starts, offset)
        if before and self._ends[before - 1] > offset:
            return self.replaced(before - 1)
        while before < len(self.edits) and self._ends[before] == offset and self._side(before) == "left":
            before += 1
        moved = offset + self._shifts[before]
        return moved, moved

    def _side(self, index: int) -> str | None:
        """Which neighbour an insertion joins: a word before punctuation, and the left one in a tie."""
        _, _, inserted, kind = self.edits[index]
        if kind != "word" or not inserted:
            return None
        start, end = self.replaced(index)
        left = _grip(self.changed[start - 1 : start] if start else "", inserted[0])
        right = _grip(self.changed[end : end + 1], inserted[-1])
        if not left and not right:
            return None
        return "left" if left >= right else "right"


def _grip(neighbour: str, inserted: str) -> int:
    if not neighbour or neighbour.isspace() or inserted.isspace():
        return 0
    return 2 if unicodedata.category(neighbour)[0] in "LMN" else 1
