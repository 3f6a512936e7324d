"""What a redactor's spans hide. Only letters and digits count, so a gap or a comma may show."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from probemark.text import Span

_WORTH_HIDING = re.compile(r"[^\W_]+")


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
    found: set[Span] = set()
    longest = None
    for span in sorted(set(spans)):
        if longest and span.start < longest.end:
            found |= {longest, span}
        longest = span if not longest or span.end > longest.end else longest
    return found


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
        gaps = []
        for at in range(bisect_right(self._ends, start), len(self.parts)):
            if self.parts[at].start >= end:
                break
            gaps.append((start, self.parts[at].start))
            start = self.parts[at].end
        runs = (
            list(_WORTH_HIDING.finditer(self.text, *gap)) for gap in (*gaps, (start, end)) if gap[0] < gap[1]
        )
        return [(found[0].start(), found[-1].end()) for found in runs if found]
