"""What a redactor's spans hide. Only letters and digits count, so a gap or a comma may show."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import chain

from probemark.text import Span, isolated

# How a redactor that returns text hid a span, where no tag names its type.
MASKED, SURROGATE, REWRITTEN = UNTYPED = "MASKED", "SURROGATE", "REWRITTEN"
_WORTH_HIDING = re.compile(r"[^\W_]+")
# What a surrogate shares with the value by chance, since many values of a type have it. Model-written.
_GENERIC = re.compile(
    r"com|org|net|example|https?|www|apt|suite|street|box|inc|llc|ltd|plc|555|jan(uary)?|feb(ruary)?"
    r"|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|(nov|dec)(ember)?",
    re.IGNORECASE,
)
# A rewrite has these words whether or not they came from the value.
_FUNCTION_WORDS = frozenset(["a", "an", "and", "at", "de", "for", "in", "of", "on", "s", "the", "to"])
_BY_CHANCE = 3


def shape(text: str) -> str:
    """`Xxx 9999` for `Ann 4111`, which is safe to show. It has the same length, so offsets still hold."""

    def mark(found: re.Match[str]) -> str:
        return "9" if found[0].isnumeric() else "X" if found[0].isupper() else "x"

    return re.sub(r"[^\s!-/:-@\[-`{-~“”…]", mark, text)


def merged(spans: Iterable[Span]) -> list[Span]:
    """Overlapping spans as one, in order, under the label of the one that starts first and is longest."""
    parts: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.label)):
        if not parts or span.start >= parts[-1].end:
            parts.append(span)
        elif span.end > parts[-1].end:
            parts[-1] = parts[-1]._replace(end=span.end)
    return parts


def overlapping(spans: Iterable[Span]) -> set[Span]:
    """Those that overlap another."""
    distinct = set(spans)
    return distinct.difference(isolated(distinct))


class Mask:
    """A text with spans blacked out, whatever their types."""

    def __init__(self, text: str, spans: Iterable[Span]) -> None:
        self.text, self.parts = text, merged(spans)
        self._ends = [part.end for part in self.parts]

    def touches(self, span: Span) -> int:
        """How many separate stretches of the mask overlap the span."""
        return bisect_left(self.parts, (span.end,)) - bisect_right(self._ends, span.start)

    def size(self, start: int, end: int) -> int:
        """The letters and digits in a stretch, hidden or not."""
        return sum(map(len, _WORTH_HIDING.findall(self.text, start, end)))

    def showing(self, start: int, end: int) -> int:
        """The letters and digits in a stretch that are not hidden."""
        return sum(self.size(*leak) for leak in self.leaks(start, end))

    def leaks(self, start: int, end: int) -> list[tuple[int, int]]:
        """Where those letters and digits are: each uncovered stretch, from its first to its last."""
        gaps, labels, value = [], set(), range(start, end)
        for at in range(bisect_right(self._ends, start), len(self.parts)):
            if self.parts[at].start >= end:
                break
            gaps.append((start, self.parts[at].start))
            start = self.parts[at].end
            labels.add(self.parts[at].label)
        runs = [
            list(_WORTH_HIDING.finditer(self.text, *gap)) for gap in (*gaps, (start, end)) if gap[0] < gap[1]
        ]
        if labels & {SURROGATE, REWRITTEN} and self._by_chance([*chain(*runs)], value, REWRITTEN in labels):
            return []
        return [(found[0].start(), found[-1].end()) for found in runs if found]

    def _by_chance(self, words: list[re.Match[str]], value: range, rewritten: bool) -> bool:
        """Whether what shows of a replaced value is no more than any other value might share with it."""
        common = _FUNCTION_WORDS if rewritten else ()
        own = [word for word in words if not _GENERIC.fullmatch(word[0]) and word[0].lower() not in common]
        if len(own) != 1:
            return not own
        # An initial, or one short group of a longer number, as in 460-89-9847.
        start, end = own[0].span()
        between = (
            r"[-./ ]" if end - start < _BY_CHANCE and value.start < start < end < value.stop else r"[-./]"
        )
        before, after = self.text[max(0, start - 2) : start], self.text[end : end + 3]
        in_number = re.fullmatch(rf"\d{between}", before) or re.match(rf"({between}|\) ?)\d", after)
        most = int(own[0][0].isalpha()) or _BY_CHANCE * bool(in_number)
        return end - start <= min(most, len(value) / 3)
