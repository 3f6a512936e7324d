"""Edits from other edits, or from two texts."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from probemark.text.offsets import OffsetMap
from probemark.text.spans import Edit, EditKind, apply_edits

_PIECE = re.compile(r"\w+|.", re.DOTALL)
# In pieces: how much is aligned at once, how far that may widen, and a match long enough to go on from.
_WINDOW, _WIDEST, _ANCHOR = 250, 2000, 9


class _Placed(NamedTuple):
    """An edit, placed on the text between the two steps."""

    start: int
    end: int
    is_second: bool
    edit: Edit


def compose(original: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Edits on `original` that do what `first` and then `second`, made on its result, do."""
    offsets = OffsetMap(original, first)
    placed = [_Placed(*offsets.replaced(i), False, edit) for i, edit in enumerate(first)]
    placed += [_Placed(edit.start, edit.end, True, edit) for edit in second]
    composed = []
    shift = 0
    for group in _overlapping(sorted(placed, key=lambda item: item[:3])):
        start, end = group[0].start, max(item.end for item in group)
        earlier = [item.edit for item in group if not item.is_second]
        later = [
            item.edit._replace(start=item.start - start, end=item.end - start)
            for item in group
            if item.is_second
        ]
        growth = sum(len(edit.replacement) - (edit.end - edit.start) for edit in earlier)
        replacement = apply_edits(offsets.changed[start:end], later)
        kinds = {edit.kind for edit in earlier or later}
        edit = Edit(
            start - shift, end - shift - growth, replacement, kinds.pop() if len(kinds) == 1 else "word"
        )
        shift += growth
        if original[edit.start : edit.end] != replacement:
            composed.append(edit)
    return composed


def _overlapping(placed: Sequence[_Placed]) -> Iterator[list[_Placed]]:
    group: list[_Placed] = []
    reach = 0
    for item in placed:
        if group and item.start >= reach:
            yield group
            group = []
        group.append(item)
        reach = max(reach, item.end)
    if group:
        yield group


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
