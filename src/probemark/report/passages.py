"""A text with its marks, cut to the passages that matter."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

_LONGEST_WHOLE = 900
_AROUND = 160
_PASSAGES = 12
Range = tuple[int, int]


class MarkedText(NamedTuple):
    """Offsets are in `text`."""

    heading: str
    text: str
    # (start, end, label, whether it is part of a failure)
    entities: Sequence[tuple[int, int, str, bool]]
    edits: Sequence[Range] = ()
    leaks: Sequence[Range] = ()
    # Where an ellipsis stands for characters that were left out, and how many.
    cuts: Sequence[tuple[int, int]] = ()


def excerpt(whole: MarkedText, places: Iterable[int]) -> MarkedText:
    """A long text keeps only what lies around the first few places."""
    if len(whole.text) <= _LONGEST_WHOLE:
        return whole
    text, done = "", 0
    cuts: list[tuple[int, int]] = []
    given: tuple[Sequence[Any], ...] = (whole.entities, whole.edits, whole.leaks)
    marks: tuple[list[Any], ...] = ([], [], [])
    for first, last in [*_windows(places, len(whole.text)), (len(whole.text), len(whole.text))]:
        if first > done:
            cuts.append((len(text), first - done))
            text += "…"
        shift = len(text) - first
        for kept, own in zip(marks, given, strict=True):
            kept += [
                (max(start, first) + shift, min(end, last) + shift, *rest)
                for start, end, *rest in own
                if start < last and end > first
            ]
        text, done = text + whole.text[first:last], last
    return MarkedText(whole.heading, text, marks[0], marks[1], marks[2], cuts)


def _windows(places: Iterable[int], length: int) -> Iterator[Range]:
    first, *others = sorted(place for place, _ in zip(places, range(_PASSAGES), strict=False)) or [0]
    last = first
    for place in others:
        if place - last > 3 * _AROUND:
            yield max(0, first - _AROUND), last + _AROUND
            first = place
        last = place
    yield max(0, first - _AROUND), min(length, last + _AROUND)
