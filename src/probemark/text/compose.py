"""Edits from other edits, or from two texts."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from probemark.text.offsets import OffsetMap
from probemark.text.spans import Edit, EditKind, apply_edits

_PIECE = re.compile(r"\w+|.", re.DOTALL)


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
    matcher = SequenceMatcher(None, [p.casefold() for p in old], [p.casefold() for p in new], autojunk=False)
    edits = []
    for tag, i, i_end, j, j_end in matcher.get_opcodes():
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
