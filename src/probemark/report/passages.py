"""A text with its marks, cut to the passages that matter."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from probemark.text import Span
from probemark.text.masks import Mask, merged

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
    text, done, length, reach = "", 0, len(whole.text), 3 * _AROUND + 1
    runs = merged(Span(place, place + reach, "") for place in [*islice(places, _PASSAGES)] or [0])
    windows = [(max(0, start - _AROUND), min(length, end - reach + _AROUND)) for start, end, _ in runs]
    cuts: list[tuple[int, int]] = []
    given: tuple[Sequence[Any], ...] = (whole.entities, whole.edits, whole.leaks)
    marks: tuple[list[Any], ...] = ([], [], [])
    for first, last in [*windows, (length, length)]:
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
