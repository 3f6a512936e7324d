"""Pair two answers' entities, and name the ways in which they differ."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from probemark.text import Image, OffsetMap, Span

Kind = Literal["lost", "spurious", "label_changed", "boundary_moved"]


class Difference(NamedTuple):
    """`expected` is in the original text and `actual` in the changed one."""

    kind: Kind
    expected: Span | None
    actual: Span | None


def differences(expected: Sequence[Span], actual: Sequence[Span], offsets: OffsetMap) -> list[Difference]:
    """How `actual` departs from `expected` moved across the edits. None at all is a pass.

    An entity that the edits deleted is not expected, and one inside added context is not held
    against the model.
    """
    images = {span: image for span in expected if (image := offsets.image(span))}
    return _unmatched(images, offsets.without_context(actual))


def mistakes(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Difference]:
    """The differences between gold and predicted entities of one text."""
    return _unmatched({span: Image(span, span.start, span.end) for span in gold}, predicted)


def _unmatched(images: dict[Span, Image], actual: Sequence[Span]) -> list[Difference]:
    spare = dict.fromkeys(actual)
    # Nearly all entities match exactly, which keeps the quadratic passes below short.
    for span, image in list(images.items()):
        if image.span in spare:
            del spare[image.span], images[span]
    found = []
    for kind, fits in _PASSES:
        for span, image in list(images.items()):
            partner = next((other for other in spare if fits(image, other)), None)
            if partner:
                del spare[partner], images[span]
                if kind:
                    found.append(Difference(kind, span, partner))
    found += [Difference("lost", span, None) for span in images]
    return found + [Difference("spurious", None, span) for span in spare]


# Closer pairs are taken first, so that the order of the entities cannot change the outcome.
_PASSES: list[tuple[Kind | None, Callable[[Image, Span], bool]]] = [
    (None, lambda image, other: image.has_edges_of(other) and image.span.label == other.label),
    ("label_changed", Image.has_edges_of),
    ("boundary_moved", lambda image, other: image.span.overlaps(other) and image.span.label == other.label),
    ("boundary_moved", lambda image, other: image.span.overlaps(other)),
]
