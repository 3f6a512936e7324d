"""Failing cases compressed for the page, which unpacks only those that it draws."""

import base64
import json
import zlib
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from probemark.report.case_index import CaseIndex
from probemark.report.examples import SPARSE, Example, Tag
from probemark.report.sampling import fair_share, random_rank
from probemark.report.wording import one_line

CASE_BYTES = 14_500_000
# Roughly the characters of original text in a block. The page unpacks a whole block to draw one case.
_BLOCK = 60_000


class FailingCases:
    """Counts every case, and packs them all if they fit in `room` bytes.

    `again` gives the cases once more. `part` tells them from the others on a page, such as another run's.
    """

    def __init__(
        self, again: Callable[[], Iterable[Example]], room: float = CASE_BYTES, part: Tag | None = None
    ) -> None:
        self.index = CaseIndex()
        self._again, self._room, self._part = again, room, part
        self._pack = _Pack()
        self._overflowed = False
        self._linked: set[Tag] = set()

    def add(self, example: Example) -> None:
        self.index.add(example)
        self._overflowed = self._pack.size > self._room
        if not self._overflowed:
            self._pack.hold(example)

    def address(self, **tags: str) -> str:
        """Where the page shows these cases. Ask for every address before packing."""
        self._linked.update(tags.items())
        chosen = [*filter(None, [self._part]), *tags.items()]
        return "#cases?" + urlencode([(name, one_line(value)) for name, value in chosen], safe="*")

    def packed(self) -> dict[str, Any]:
        part = self._part and (self._part[0], one_line(self._part[1]))
        linked = [(name, one_line(value)) for name, value in sorted(self._linked) if name in SPARSE]
        pack = self._sample() if self._overflowed else self._pack
        return {"part": part, "linked": linked if self._overflowed else [], **pack.finish()}

    def _sample(self) -> "_Pack":
        """A fair share of each test, and the first case of every sort, so that each link finds some."""
        pack, counts = _Pack(), self.index.tests()
        quota = fair_share(0.9 * self._pack.held, [*counts.values()])
        seen: set[object] = set()
        for example in self._again():
            own, *failures = (
                tuple(tag for tag in tags if tag[0] not in SPARSE or tag in self._linked)
                for tags in (example.tags, *(one.tags for one in example.failures))
            )
            sorts = {own, *((own, tag) for tags in failures for tag in tags)}
            drawn = random_rank(example.test + example.id) * counts[example.test] < quota
            if not sorts <= seen or (drawn and pack.size < 0.95 * self._room):
                seen |= sorts
                pack.hold(example)
            else:
                pack.count([own, *failures])
        return pack


class _Pack:
    """Texts go in blocks. The tags of all cases, which the page reads at once, are one list of numbers."""

    def __init__(self) -> None:
        self.held = self.size = 0
        self._tags: dict[Tag, int] = {}
        self._blocks: list[tuple[int, str]] = []
        self._bodies: list[object] = []
        self._waiting = 0
        self._taggings = array("i")
        self._left_out: Counter[tuple[int, ...]] = Counter()

    def hold(self, example: Example) -> None:
        shown = [(one.failure["kind"], one.expected, one.actual) for one in example.failures]
        self._bodies.append([example.id, example.note, example.texts, shown])
        tagging = self._tagging([example.tags, *(one.tags for one in example.failures)])
        self._taggings.extend([1, *tagging])
        self.held += 1
        self.size += len(tagging)  # about a byte for each number, once compressed
        self._waiting += len(example.texts[0].text) + 50 * (1 + len(shown))
        if self._waiting > _BLOCK:
            self._close_block()

    def count(self, tags: Sequence[Sequence[Tag]]) -> None:
        self._left_out[tuple(self._tagging(tags))] += 1

    def finish(self) -> dict[str, Any]:
        self._close_block()
        tags = [(name, one_line(value)) for name, value in self._tags]
        left_out = [number for tagging, cases in self._left_out.items() for number in (cases, *tagging)]
        taggings = [*self._taggings, *left_out]
        return {"tags": _compressed(tags), "taggings": _compressed(taggings), "blocks": self._blocks}

    def _tagging(self, lists: Sequence[Sequence[Tag]]) -> list[int]:
        """How many lists of tags there are, then each one's length and its places among all tags."""
        known, numbers = self._tags, [len(lists)]
        for tags in lists:
            numbers += [len(tags), *[known.setdefault(tag, len(known)) for tag in tags]]
        return numbers

    def _close_block(self) -> None:
        if self._bodies:
            self._blocks.append((len(self._bodies), _compressed(self._bodies)))
            self.size += len(self._blocks[-1][1])
            self._bodies, self._waiting = [], 0


def _compressed(content: object) -> str:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), check_circular=False)
    # A lone surrogate can only be inside a JSON string, where its backslash form is valid.
    return base64.b64encode(zlib.compress(text.encode("utf-8", "backslashreplace"))).decode()
