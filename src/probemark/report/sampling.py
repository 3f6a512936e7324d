"""Choose what to show from a stream, in bounded memory."""

import heapq
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Sample(Generic[T]):
    """The items of lowest rank that fit a count and a size. Ranks from `bar` up are not wanted."""

    def __init__(self, count: int, size: float = math.inf, bar: float = math.inf) -> None:
        self._count, self._room, self._bar = count, size, bar
        self._heap: list[tuple[float, int, int, T]] = []
        self._added = 0

    def wants(self, rank: float) -> bool:
        return rank < self._bar

    def add(self, rank: float, item: T, size: int = 0) -> None:
        self._added += 1
        self._room -= size
        heapq.heappush(self._heap, (-rank, -self._added, size, item))
        while len(self._heap) > self._count or self._room < 0:
            negated, _, freed, _ = heapq.heappop(self._heap)
            self._bar, self._room = -negated, self._room + freed

    def __iter__(self) -> Iterator[T]:
        return (entry[3] for entry in sorted(self._heap, reverse=True))


def random_rank(key: str) -> float:
    """From 0 to 1. It gives a fair sample, and the same one each time."""
    return zlib.crc32(key.encode("utf-8", "replace")) / 2**32


def fair_share(total: float, needs: Sequence[float]) -> float:
    """The most that any one may take, when those who need less leave the rest to the others."""
    for served, need in enumerate(sorted(needs)):
        if need > (share := total / (len(needs) - served)):
            return share
        total -= need
    return math.inf
