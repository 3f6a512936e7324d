"""Failing cases compressed for the page, which unpacks only those that it draws."""

import base64
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

from probemark.report.case_index import CaseIndex
from probemark.report.examples import SPARSE, Example, Tag
from probemark.report.sampling import fair_share, random_rank
from probemark.report.wording import one_line

CASE_BYTES = 14_500_000
# Roughly the characters of original text in a block. The page unpacks a whole block to draw one case.
_BLOCK = 60_000
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
# A case's own tags and those of each failure, as places in the list of tags.
_Tagging = tuple[tuple[int, ...], ...]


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
        quota = fair_share(0.8 * self._pack.held, [*counts.values()])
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
    def __init__(self) -> None:
        self.held = self.size = 0
        self._tags: dict[Tag, int] = {}
        self._blocks: list[list[Any]] = []
        self._taggings: list[_Tagging] = []
        self._bodies: list[object] = []
        self._waiting = 0
        self._left_out: Counter[_Tagging] = Counter()

    def hold(self, example: Example) -> None:
        shown = [(one.failure["kind"], one.expected, one.actual) for one in example.failures]
        self._bodies.append([example.id, example.note, example.texts, shown])
        self._taggings.append(self._tagging([example.tags, *(one.tags for one in example.failures)]))
        self.held += 1
        self._waiting += len(example.texts[0].text) + 50 * (1 + len(shown))
        if self._waiting > _BLOCK:
            self._close_block()

    def count(self, tags: list[tuple[Tag, ...]]) -> None:
        self._left_out[self._tagging(tags)] += 1

    def finish(self) -> dict[str, Any]:
        self._close_block()
        tags = [(name, one_line(value)) for name, value in self._tags]
        return {
            "tags": _compressed(_encode(tags)),
            "blocks": self._blocks,
            "leftOut": _compressed(_encode(list(self._left_out.items()))),
        }

    def _tagging(self, tags: Iterable[Iterable[Tag]]) -> _Tagging:
        known = self._tags
        return tuple([tuple([known.setdefault(tag, len(known)) for tag in own]) for own in tags])

    def _close_block(self) -> None:
        if self._bodies:
            block = [_compressed(_encode(self._taggings)), _compressed(_encode(self._bodies))]
            self._blocks.append(block)
            self.size += sum(map(len, block))
            self._taggings, self._bodies, self._waiting = [], [], 0


def _compressed(text: str) -> str:
    # A lone surrogate can only be inside a JSON string, where its backslash form is valid.
    return base64.b64encode(zlib.compress(text.encode("utf-8", "backslashreplace"), 5)).decode()
