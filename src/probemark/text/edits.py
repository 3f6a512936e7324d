"""Edits to a text: where they move its spans, and how they are composed or recovered."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal, NamedTuple

from probemark.text.spans import Span, trim

EditKind = Literal["word", "outside", "context"]
_PIECE = re.compile(r"\w+|.", re.DOTALL)
# In pieces: how much is aligned at once, how far that may widen, and a match long enough to go on from.
_WINDOW, _WIDEST, _ANCHOR = 250, 2000, 9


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


class Image(NamedTuple):
    """A moved span. An edge that fell strictly inside an edit may lie anywhere in its replacement."""

    span: Span
    latest_start: int
    earliest_end: int


class OffsetMap:
    def __init__(self, original: str, edits: Sequence[Edit]) -> None:
        self.edits = edits
        self.changed = apply_edits(original, edits)
        self._starts = [edit.start for edit in edits]
        self._ends = [edit.end for edit in edits]
        # _shifts[i] is how far the first i edits move what follows them.
        self._shifts = [0, *accumulate(len(new) - (end - start) for start, end, new, _ in edits)]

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


def compose(original: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Edits on `original` that do what `first` and then `second`, made on its result, do."""
    offsets = OffsetMap(original, first)
    # Each edit's place in the text between the two steps, and its step.
    placed = [(*offsets.replaced(at), 0, edit) for at, edit in enumerate(first)]
    placed += [(edit.start, edit.end, 1, edit) for edit in second]
    groups: list[tuple[int, int, tuple[list[Edit], list[Edit]]]] = []
    for start, end, step, edit in sorted(placed, key=lambda item: item[:3]):
        begin, reach, steps = groups.pop() if groups and start < groups[-1][1] else (start, end, ([], []))
        steps[step].append(edit)
        groups.append((begin, max(reach, end), steps))
    composed, shift = [], 0
    for start, end, (earlier, later) in groups:
        growth = sum(len(edit.replacement) - (edit.end - edit.start) for edit in earlier)
        within = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in later]
        replacement = apply_edits(offsets.changed[start:end], within)
        kinds = {edit.kind for edit in earlier or later}
        kind = kinds.pop() if len(kinds) == 1 else "word"
        edit = Edit(start - shift, end - shift - growth, replacement, kind)
        shift += growth
        if original[edit.start : edit.end] != replacement:
            composed.append(edit)
    return composed


def diff(original: str, changed: str) -> list[Edit]:
    """Recover edits from a text that someone rewrote, word by word."""
    old, new = _PIECE.findall(original), _PIECE.findall(changed)
    offsets = [0, *accumulate(map(len, old))]
    # Matching without regard to case keeps words aligned when a whole sentence changes case.
    opcodes = _opcodes([piece.casefold() for piece in old], [piece.casefold() for piece in new])
    edits = []
    for tag, i, i_end, j, j_end in opcodes:
        if i_end - i == j_end - j:
            pairs = zip(range(i, i_end), new[j:j_end], strict=True)
            edits += [Edit(offsets[k], offsets[k + 1], piece) for k, piece in pairs if piece != old[k]]
            continue
        replacement = "".join(new[j:j_end])
        kind: EditKind = "word"
        if tag == "insert":
            at_an_end = i in (0, len(old))
            kind = "context" if at_an_end and re.search(r"\w", replacement) else "outside"
        edits.append(Edit(offsets[i], offsets[i_end], replacement, kind))
    return edits


def _opcodes(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """difflib's, a window at a time, since its cost grows with the square of a text or faster."""
    i, j, size = 0, 0, _WINDOW
    while i < len(old) or j < len(new):
        found = SequenceMatcher(None, old[i : i + size], new[j : j + size], autojunk=False).get_opcodes()
        anchors = [at for at, (tag, a, b, _, _) in enumerate(found) if tag == "equal" and b - a >= _ANCHOR]
        if i + size < len(old) or j + size < len(new):
            if not anchors and size < _WIDEST:
                size *= 2
                continue
            found = found[: anchors[-1] + 1] if anchors else found
        yield from ((tag, i + a, i + b, j + c, j + d) for tag, a, b, c, d in found)
        i, j, size = i + found[-1][2], j + found[-1][4], _WINDOW
