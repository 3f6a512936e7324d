"""A text with its marks, cut to the passages that matter."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from probemark.text import Span
from probemark.text.masks import Mask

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


def marked(
    heading: str,
    text: str,
    spans: Iterable[Any] = (),
    failing: Iterable[Any] = (),
    places: Iterable[int] = (),
    edits: Sequence[Range] = (),
    leaks: Sequence[Range] = (),
) -> MarkedText:
    """`failing` has the spans that are part of a failure, and `places` the offsets that must be shown."""
    own, wrong = sorted(set(map(tuple, spans))), {(span[0], span[1]) for span in failing if span}
    # A failure may lie on whole tokens, or on merged masks, where the model's own spans do not.
    if inexact := wrong - {span[:2] for span in own}:
        mask = Mask(text, (Span(start, end, "") for start, end in inexact))
        wrong |= {(a, b) for a, b, _ in own if mask.showing(a, b) < mask.size(a, b)}
    entities = [(start, end, label, (start, end) in wrong) for start, end, label in own]
    return _excerpt(MarkedText(heading, text, entities, edits, leaks), places)


def edited_ranges(edits: Iterable[Sequence[Any]]) -> tuple[list[Range], list[Range]]:
    """Where the edits lie in the original, and in the changed text."""
    old, new, shift = [], [], 0
    for start, end, text, *_ in edits:
        old.append((start, end))
        new.append((start + shift, start + shift + len(text)))
        shift += len(text) - end + start
    return old, new


def across(offset: int, here: Sequence[Range], there: Sequence[Range]) -> int:
    """Roughly where an offset lies on the other side of the edits."""
    shifts = [other[1] - own[1] for own, other in zip(here, there, strict=True) if own[1] <= offset]
    return offset + (shifts[-1] if shifts else 0)


def _excerpt(whole: MarkedText, places: Iterable[int]) -> MarkedText:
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
