"""What counts as found: pair two answers' entities under a match rule, and name how they differ."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import Literal, NamedTuple

from probemark.text import OffsetMap, Span
from probemark.text.edits import Image
from probemark.text.masks import Mask

Match = Literal["exact", "overlap", "masked"]
Kind = Literal["lost", "spurious", "label_changed", "boundary_moved"]


class Difference(NamedTuple):
    """`expected` is in the original text and `actual` in the changed one."""

    kind: Kind
    expected: Span | None
    actual: Span | None


class Tally(NamedTuple):
    """`hits` and `misses` are gold entities, and `false_alarms` are predictions."""

    hits: list[Span]
    false_alarms: list[Span]
    misses: list[Span]

    @classmethod
    def of(cls, gold: Iterable[Span], wrong: Sequence[Difference]) -> "Tally":
        """Wrong edges or a wrong type are both a miss and a false alarm."""
        misses = dict.fromkeys(each.expected for each in wrong if each.expected)
        hits = [span for span in dict.fromkeys(gold) if span not in misses]
        return cls(hits, [each.actual for each in wrong if each.actual], list(misses))

    @property
    def counts(self) -> tuple[int, int, int]:
        return len(self.hits), len(self.false_alarms), len(self.misses)


def differences(
    expected: Sequence[Span], actual: Sequence[Span], offsets: OffsetMap, match: Match = "exact"
) -> list[Difference]:
    """How `actual` departs from `expected` moved across the edits. None at all is a pass.

    An entity that the edits deleted is not expected, and one inside added context is not held
    against the model.
    """
    images = {span: image for span in expected if (image := offsets.image(span))}
    return _unmatched(images, offsets.without_context(actual), offsets.changed, match)


def mistakes(
    gold: Iterable[Span], predicted: Iterable[Span], text: str = "", match: Match = "exact"
) -> list[Difference]:
    """The differences between gold and predicted entities of one text, which only `masked` reads."""
    return _unmatched({span: Image(span, span.start, span.end) for span in gold}, predicted, text, match)


def tally(gold: Collection[Span], predicted: Iterable[Span], text: str, match: Match) -> Tally:
    return Tally.of(gold, mistakes(gold, predicted, text, match))


def _unmatched(
    images: dict[Span, Image], actual: Iterable[Span], text: str, match: Match
) -> list[Difference]:
    if match == "masked":
        return _unmasked(images, Mask(text, actual))
    spare = dict.fromkeys(actual)
    for span, image in list(images.items()):
        if image.span in spare:
            del spare[image.span], images[span]
    found = []
    for kind, pair in _PASSES[match]:
        if not images or not spare:
            break
        for span, partner in sorted(pair(images, spare)):
            del spare[partner], images[span]
            if kind:
                found.append(Difference(kind, span, partner))
    found += [Difference("lost", span, None) for span in images]
    return found + [Difference("spurious", None, span) for span in spare]


def _unmasked(images: dict[Span, Image], mask: Mask) -> list[Difference]:
    """An entity with a letter or digit showing is lost, and a mask that hides none of them is spurious."""
    wanted = Mask(mask.text, (image.span for image in images.values()))
    lost = [span for span, image in images.items() if mask.showing(image.latest_start, image.earliest_end)]
    spurious = [part for part in mask.parts if 0 < wanted.showing(*part[:2]) == mask.size(*part[:2])]
    found = [Difference("lost", span, None) for span in lost]
    return found + [Difference("spurious", None, span) for span in spurious]


Pairs = Iterator[tuple[Span, Span]]


def _same_edges(images: dict[Span, Image], spare: Iterable[Span], *, same_type: bool = False) -> Pairs:
    ordered, taken = sorted(spare), set()
    for span, image in images.items():
        first = bisect_left(ordered, (image.span.start, image.earliest_end))
        after = bisect_left(ordered, (image.latest_start, image.span.end + 1))
        for other in ordered[first:after]:
            ends_alike = image.earliest_end <= other.end <= image.span.end
            if ends_alike and other not in taken and (not same_type or span.label == other.label):
                taken.add(other)
                yield span, other
                break


def _overlapping(images: dict[Span, Image], spare: Iterable[Span], *, same_type: bool = False) -> Pairs:
    """As many pairs as there can be: the span that ends first takes the open one that ends next."""
    spans = [(0, image.span, span) for span, image in images.items()] + [(1, span, span) for span in spare]
    # At one offset ends come before starts, since spans that only touch do not overlap.
    edges = sorted(
        (edge, opens, side, place.end, span)
        for side, place, span in spans
        for opens, edge in enumerate((place.end, place.start))
        if place.start < place.end
    )
    waiting: defaultdict[tuple[int, str], list[tuple[int, Span]]] = defaultdict(list)
    for _, opens, side, end, span in edges:
        label = span.label if same_type else ""
        own, others = waiting[side, label], waiting[1 - side, label]
        if opens:
            heappush(own, (end, span))
        elif own and own[0] == (end, span):
            heappop(own)
            if others:
                partner = heappop(others)[1]
                yield (partner, span) if side else (span, partner)


# Closer pairs are taken first, so that the order of the entities cannot change the outcome.
# A pass with no kind pairs entities that count as the same.
_PASSES: dict[Match, list[tuple[Kind | None, Callable[[dict[Span, Image], Iterable[Span]], Pairs]]]] = {
    "exact": [
        (None, partial(_same_edges, same_type=True)),
        ("label_changed", _same_edges),
        ("boundary_moved", partial(_overlapping, same_type=True)),
        ("boundary_moved", _overlapping),
    ],
    "overlap": [
        (None, partial(_overlapping, same_type=True)),
        ("label_changed", _same_edges),
        ("label_changed", _overlapping),
    ],
}
