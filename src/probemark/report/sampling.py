"""Choose what to show from a stream, in bounded memory."""

import math
import zlib
from bisect import insort
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Generic, TypeVar

T = TypeVar("T")


class Sample(Generic[T]):
    """The few items of lowest rank, in order."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._kept: list[tuple[float, T]] = []

    def wants(self, rank: float) -> bool:
        return len(self._kept) < self._count or rank < self._kept[-1][0]

    def add(self, rank: float, item: T) -> None:
        insort(self._kept, (rank, item), key=itemgetter(0))
        del self._kept[self._count :]

    def __iter__(self) -> Iterator[T]:
        return (item for _, item in self._kept)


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
