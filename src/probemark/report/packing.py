"""A run's failing cases: counted for the page's links, and compressed for its case browser."""

import base64
import json
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from probemark.core.figures import GOLD, PERTURBED, CaseFilter
from probemark.report.examples import Example, Item, Lines, Tag
from probemark.report.wording import one_line, plural
from probemark.store.reading import damaged_lines_refused

CASE_BYTES = 14_500_000
# Roughly the characters of text in a block. The page unpacks a whole block to draw one case.
_BLOCK = 120_000
# However full the page is, it holds this many cases of each sort, so that every link finds some.
_OF_EACH_SORT = 8
_MESSAGES = 50
_RANKED = ("kind", "effect", "type", "entity")


class Link(NamedTuple):
    address: str
    text: str


class Cases:
    """Counts every case, and holds as many as fit in `room` bytes.

    `part` tells them from the others on a page, such as another run's.
    """

    def __init__(self, room: float, part: Tag | None = None) -> None:
        self._room, self._part = room, part
        # By message: the first input that raised it, and how many did in each test.
        self.errors: dict[str, tuple[str, Counter[str]]] = {}
        self.totals: Counter[str] = Counter()
        self._numbers: dict[Tag, int] = {}
        # For each tag, the parts that have it; for each part, its case. A case without parts has one.
        self._parts: dict[Tag, array[int]] = defaultdict(lambda: array("i"))
        self._owners, self._taggings = array("i"), array("i")
        self._rankings: dict[str, Counter[Tag]] = {GOLD: Counter(), PERTURBED: Counter()}
        self._sorts: Counter[object] = Counter()
        self._held: Counter[str] = Counter()
        self._left_out: Counter[tuple[int, ...]] = Counter()
        self._probes: set[str] = set()
        self._blocks: list[tuple[int, str]] = []
        self._bodies: list[object] = []
        self._size = self._waiting = 0

    def read(self, lines: Lines) -> "Cases":
        with damaged_lines_refused(lines.saved):
            for line in lines.read():
                for message, text in lines.errors(line):
                    key = message if message in self.errors or len(self.errors) < _MESSAGES else "others"
                    self.errors.setdefault(key, (text, Counter()))[1][line.get("test", GOLD)] += 1
                if example := lines.example(line):
                    self.add(example)
        return self

    def add(self, example: Example) -> None:
        number, lists = self.totals.total(), [example.tags, *(part.tags for part in example.parts)]
        for tags in lists[1:] or [[]]:
            for tag in {*example.tags, *tags}:
                self._parts[tag].append(len(self._owners))
            self._owners.append(number)
        self.totals[example.test] += 1
        # A probe's items did not fail, so a few of each sort will do.
        if sampled := isinstance(example, Item):
            self._probes.add(example.test)
        for source in (source for source in self._rankings if ("test", source) in example.tags):
            self._rankings[source].update({tag for tags in lists for tag in tags if tag[0] in _RANKED})
        # Past most of the room, the tests that have had less than their share take the rest.
        greedy = self._size > 0.8 * self._room and self._held[example.test] > fmean(self._held.values())
        if sampled or greedy or self._size > self._room:
            common = [tuple(tag for tag in tags if tag[0] != "entity") for tags in lists]
            sorts = {(common[0], tags) for tags in common[1:] or [()]}
            if min(self._sorts[sort] for sort in sorts) >= _OF_EACH_SORT:
                self._left_out[tuple(self._tagging([common[0], *sorted(set(common[1:]))]))] += 1
                return
            self._sorts.update(sorts)
        self._hold(example, self._tagging(lists))

    def link(self, wanted: CaseFilter | None) -> Link | None:
        """Where the page shows these cases, and how many they are. None if there is none."""
        if not wanted or any(tag not in self._parts for tag in wanted.items()):
            return None
        parts, *others = sorted((np.asarray(self._parts[tag]) for tag in wanted.items()), key=len)
        for other in others:
            parts = parts[other[np.searchsorted(other, parts).clip(max=len(other) - 1)] == parts]
        size, test = len(np.unique(np.asarray(self._owners)[parts])), wanted.get("test")
        chosen = [(name, one_line(value)) for name, value in filter(None, [self._part, *wanted.items()])]
        noun = "text" if test == GOLD else "item" if test in self._probes else "case"
        return Link("#cases?" + urlencode(chosen, safe="*"), plural(size, noun)) if size else None

    def ranking(self, source: str, name: str) -> list[tuple[str, int]]:
        """The commonest values of one filter, among the scored texts or the perturbations."""
        counts = [(value, size) for (key, value), size in self._rankings[source].items() if key == name]
        return sorted(counts, key=lambda entry: (-entry[1], entry[0]))[:10]

    def packed(self) -> dict[str, Any]:
        """Texts go in blocks. All the tags, which the page reads at once, are one list of numbers."""
        self._close_block()
        left_out = [number for tagging, cases in self._left_out.items() for number in (cases, *tagging)]
        return {
            "part": self._part and (self._part[0], one_line(self._part[1])),
            "tags": _compressed([(name, one_line(value)) for name, value in self._numbers]),
            "taggings": _compressed([*self._taggings, *left_out]),
            "blocks": self._blocks,
        }

    def _hold(self, example: Example, tagging: list[int]) -> None:
        shown, parts = example.lines.text, [part[:3] for part in example.parts]
        texts = example.texts() if shown else []
        self._bodies.append(
            [example.id, example.note() if shown else "", texts, parts, example.line.get("sentence")]
        )
        self._taggings.extend([1, *tagging])
        self._held[example.test] += 1
        self._size += len(tagging)  # about a byte for each number, once compressed
        self._waiting += sum(len(one.text) for one in texts) + 50 * (1 + len(parts))
        if self._waiting > _BLOCK:
            self._close_block()

    def _tagging(self, lists: list[Any]) -> list[int]:
        """How many lists of tags there are, then each one's length and its places among all tags."""
        known, numbers = self._numbers, [len(lists)]
        for tags in lists:
            numbers += [len(tags), *[known.setdefault(tag, len(known)) for tag in tags]]
        return numbers

    def _close_block(self) -> None:
        if self._bodies:
            self._blocks.append((len(self._bodies), _compressed(self._bodies)))
            self._size += len(self._blocks[-1][1])
            self._bodies, self._waiting = [], 0


def _compressed(content: Iterable[object]) -> str:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), check_circular=False)
    # A lone surrogate can only be inside a JSON string, where its backslash form is valid.
    return base64.b64encode(zlib.compress(text.encode("utf-8", "backslashreplace"))).decode()
