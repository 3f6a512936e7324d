"""Compare groups whose names were put into the same slots.

Two things were sampled, the sentences (or documents) and each group's names, and a difference must hold
for others of both. So its variance has three parts: single texts, clusters, and names.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from probemark.stats.bootstrap import Array
from probemark.stats.clusters import cluster_numbers
from probemark.stats.estimate import LEVEL, Estimate
from probemark.stats.gaps import FALSE_ALARMS, strict_tail
from probemark.stats.rates import rate, t_score

Numbers = NDArray[np.intp]


class Fill(NamedTuple):
    """A group's names in one slot of a sentence, and whether the model found them."""

    slot: Hashable
    group: str
    names: Sequence[str]
    found: bool


class Fills:
    """A growing record of fills."""

    def __init__(self) -> None:
        self._documents: dict[int, int | None] = {}
        self._slots: dict[Hashable, int] = {}
        self._groups: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._rows: list[tuple[int, int, int, int, bool]] = []
        self._uses: list[tuple[int, int]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, sentence: int, document: int | None, fills: Iterable[Fill]) -> None:
        """Add the fills of one text."""
        text = len(self)
        for slot, group, names, found in fills:
            self._documents[sentence] = document
            self._uses += [(len(self), _number(self._names, name)) for name in names]
            place = _number(self._slots, (sentence, slot))
            self._rows.append((sentence, text, place, _number(self._groups, group), found))

    def recalls(self) -> "Recalls":
        rows, sentences = np.array(self._rows, dtype=np.intp), sorted(self._documents)
        clusters = cluster_numbers([self._documents[sentence] for sentence in sentences])
        rows[:, 0] = clusters[np.searchsorted(sentences, rows[:, 0])]
        uses = np.array(self._uses, dtype=np.intp).reshape(-1, 2)
        return Recalls(list(self._groups), len(sentences), rows, uses)


class Contrast(NamedTuple):
    """The mean recall of the `high` groups less that of the `low` ones."""

    low: tuple[str, ...]
    high: tuple[str, ...]


class Recalls:
    """Each group's recall, with what it takes to give any difference between them an interval."""

    def __init__(self, groups: list[str], sentences: int, fills: Numbers, uses: Numbers) -> None:
        """A row of `fills` is (cluster, text, slot, group, found), and one of `uses` is (fill, name)."""
        cluster, text, slot, group, found = fills.T
        self.groups, self._sentences = groups, sentences
        self._hits, self._tried = self._sum(cluster, group, found), self._sum(cluster, group, 1.0)
        self.sizes: Array = self._tried.sum(axis=0)
        self.values: Array = self._hits.sum(axis=0) / self.sizes
        self._by_cluster = (self._hits - self.values * self._tried) / self.sizes
        # Each fill is set against the other fills of its slot, which takes out how hard the slot is.
        others = np.bincount(slot)[slot] - 1
        beyond = found - (np.bincount(slot, found)[slot] - found) / np.maximum(others, 1)
        by_text = self._sum(text, group, beyond * np.sqrt(others / (others + 1))) / self.sizes
        self._texts = np.square(by_text).sum(axis=0)
        residual = (beyond - (np.bincount(group, beyond) / self.sizes)[group]) / self.sizes[group]
        fill, name = uses.T
        self._name_shares = self._sum(name, group[fill], 1.0) / self.sizes
        self._names = self._recurring(name, cluster[fill], group[fill], residual[fill])
        self._overlap = self._recurring(name, cluster[fill], group[fill], 1 / self.sizes[group[fill]])
        # A short list can look even by luck, so no group's names count as more alike than is usual.
        weights = np.sqrt(np.maximum(0, np.diag(self._overlap))) * self.sizes
        spread = np.diag(self._names) / np.maximum(np.diag(self._overlap), 1e-12)
        self._usual_spread = float(weights @ spread / weights.sum()) if weights.sum() > 1e-3 else 0.0

    def mean(self, groups: Iterable[str]) -> float:
        return float(self._weights(groups) @ self.values)

    def recall(self, group: str, level: float = LEVEL) -> Estimate:
        at, names = self.groups.index(group), self._name_variance(self._weights([group]))
        return rate(self._hits[:, at], self._tried[:, at], level, names)

    def difference(self, contrast: Contrast, level: float, false_alarms: float) -> Estimate:
        """Its low end is above 0 with chance `false_alarms` at most, if the groups are alike."""
        value, low, high = self._interval(contrast, strict_tail(false_alarms, level), level)
        return Estimate(value, (low, high))

    def largest_gap(
        self, families: Iterable[Collection[str]] = (), level: float = LEVEL
    ) -> tuple[Estimate, tuple[str, ...]]:
        """The highest recall less the lowest, and the groups that are most surely below the rest.

        The gap is at least any difference between means of groups. So besides the pairs, each group and
        each family of groups is set against the rest, which shows a gap with fewer fills.
        """
        pairs = [Contrast((a,), (b,)) for a, b in permutations(self.groups, 2)]
        splits = [
            (tuple(g for g in self.groups if g in part), tuple(g for g in self.groups if g not in part))
            for part in (*([group] for group in self.groups), *families)
        ]
        pooled = list(dict.fromkeys(Contrast(*ends) for s in splits if all(s) for ends in (s, s[::-1])))
        tail = strict_tail(FALSE_ALARMS, level) / 2
        paired = [self._interval(contrast, tail / len(pairs), level) for contrast in pairs]
        against = [self._interval(contrast, tail / len(pooled), level) for contrast in pooled]
        low = max(0.0, *(low for _, low, _ in paired + against))
        sureness = [value / max(value - low, 1e-9) for value, low, _ in against]
        gap = Estimate(float(np.ptp(self.values)), (low, max(high for _, _, high in paired)))
        return gap, pooled[int(np.argmax(sureness))].low

    def _weights(self, groups: Iterable[str]) -> Array:
        chosen = np.isin(self.groups, list(groups))
        return chosen / np.count_nonzero(chosen)

    def _interval(self, contrast: Contrast, tail: float, level: float) -> tuple[float, float, float]:
        weights = self._weights(contrast.high) - self._weights(contrast.low)
        value = float(weights @ self.values)
        alone = float(weights**2 @ self._texts)
        shares = self._tried.sum(axis=1) / self._tried.sum()
        jackknife = self._by_cluster @ weights / np.maximum(1 - shares, 0.5)
        clustered = max(0.0, float(jackknife @ jackknife) - alone)
        named = self._name_variance(weights)
        variance = alone + clustered + named
        # Satterthwaite's degrees of freedom: a part that rests on few clusters or names is itself unsure.
        doubt = clustered**2 / _freedom(shares) + named**2 / _freedom((self._name_shares @ weights) ** 2)
        freedom = min(variance**2 / doubt, 1e6) if doubt else 1e6
        below, above = (t_score(each, freedom) * math.sqrt(variance) for each in (tail, (1 - level) / 2))
        # Even if all agree, this share of sentences could differ without one having turned up (mid-p).
        unseen = 1 - (2 * (1 - level)) ** (1 / self._sentences)
        return value, max(-1.0, value - max(below, unseen * abs(value))), min(1.0, value + max(above, unseen))

    def _name_variance(self, weights: Array) -> float:
        usual = self._usual_spread * float(weights @ self._overlap @ weights)
        return max(0.0, usual, float(weights @ self._names @ weights))

    def _recurring(self, name: Numbers, cluster: Numbers, group: Numbers, terms: Array) -> Array:
        """Groups by groups: the products of `terms` over pairs of fills with one name and two clusters."""
        cells, cell = np.unique(name * len(self._tried) + cluster, return_inverse=True)
        # A name pulls its group's mean toward itself, which hides part of its own effect.
        unpulled = 1 / np.sqrt(np.maximum(1 - self._name_shares, 0.5))
        whole = self._sum(name, group, terms) * unpulled
        within = self._sum(cell, group, terms) * unpulled[cells // len(self._tried)]
        products: Array = whole.T @ whole - within.T @ within
        return products

    def _sum(self, row: Numbers, group: Numbers, terms: Array | Numbers | float) -> Array:
        sums = np.zeros((row.max(initial=-1) + 1, len(self.groups)))
        np.add.at(sums, (row, group), terms)
        return sums


def _number(numbers: dict[Any, int], key: Hashable) -> int:
    return numbers.setdefault(key, len(numbers))


def _freedom(weights: Array) -> float:
    """One less than the number of equal weights that would vary as little as these."""
    return max(1.0, float(weights.sum() ** 2 / (weights @ weights)) - 1) if weights.any() else 1.0
