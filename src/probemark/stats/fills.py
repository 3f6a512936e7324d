"""Compare groups whose names were put into the same slots.

Two things were sampled, the sentences (or documents) and each group's names, and a difference must hold
for others of both. So its variance has three parts: single texts, clusters, and names. Fills from a complete
list are given no names, since there are no others for the difference to hold for.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from probemark.stats.bootstrap import Array
from probemark.stats.clusters import cluster_numbers
from probemark.stats.rates import FALSE_ALARMS, LEVEL, Estimate, rate, strict_tail, t_score, z_score

Numbers = NDArray[np.intp]
_FEWEST_TO_PREDICT = 10


class Fill(NamedTuple):
    """A group's names in one slot of a sentence, and whether the model found them, or their score."""

    slot: Hashable
    group: str
    names: Sequence[str]
    found: float


class Fills:
    """A growing record of fills."""

    def __init__(self) -> None:
        self._documents: dict[int, int | None] = {}
        self._slots: dict[Hashable, int] = {}
        self._groups: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._rows: list[tuple[int, int, int, int]] = []
        self._found: list[float] = []
        self._uses: list[tuple[int, int]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, sentence: int, document: int | None, fills: Iterable[Fill]) -> None:
        """Add the fills of one text."""
        text = len(self)
        for slot, group, names, found in fills:
            self._documents[sentence] = document
            self._uses += [(len(self), self._names.setdefault(name, len(self._names))) for name in names]
            place = self._slots.setdefault((sentence, slot), len(self._slots))
            self._rows.append((sentence, text, place, self._groups.setdefault(group, len(self._groups))))
            self._found.append(found)

    def recalls(self) -> "Recalls":
        rows, sentences = np.array(self._rows, dtype=np.intp), sorted(self._documents)
        clusters = cluster_numbers([self._documents[sentence] for sentence in sentences])
        rows[:, 0] = clusters[np.searchsorted(sentences, rows[:, 0])]
        uses = np.array(self._uses, dtype=np.intp).reshape(-1, 2)
        return Recalls(list(self._groups), len(sentences), rows, np.array(self._found, dtype=float), uses)


class Contrast(NamedTuple):
    """The mean recall of the `high` groups less that of the `low` ones."""

    low: tuple[str, ...]
    high: tuple[str, ...]


# Contrasts that could each show a gap, with the chance of a false alarm that each is allowed.
Claims = Mapping[Contrast, float]


class Recalls:
    """Each group's recall, with what it takes to give any difference between them an interval."""

    def __init__(
        self, groups: list[str], sentences: int, fills: Numbers, found: Array, uses: Numbers
    ) -> None:
        """A row of `fills` is (cluster, text, slot, group), and one of `uses` is (fill, name)."""
        cluster, text, slot, group = fills.T
        self.groups, self.sentences = groups, sentences
        self._hits, self._tried = self._sum(cluster, group, found), self._sum(cluster, group, 1.0)
        self.sizes: Array = self._tried.sum(axis=0)
        self.values: Array = self._hits.sum(axis=0) / self.sizes
        # The groups with the lowest value and the highest.
        self.ends = groups[self.values.argmin()], groups[self.values.argmax()]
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

    def claims(self, families: Iterable[Collection[str]] = (), false_alarms: float = FALSE_ALARMS) -> Claims:
        """The largest gap is at least any difference between means of groups.

        So besides the pairs, each group and each family is set against the rest, which needs fewer fills.
        """
        pairs = [Contrast((a,), (b,)) for a, b in permutations(self.groups, 2)]
        splits = [
            (tuple(g for g in self.groups if g in part), tuple(g for g in self.groups if g not in part))
            for part in (*([group] for group in self.groups), *families)
        ]
        pooled = dict.fromkeys(Contrast(*ends) for s in splits if all(s) for ends in (s, s[::-1]))
        claims: dict[Contrast, float] = {}
        for contrasts in (pairs, pooled):
            for contrast in contrasts:
                claims[contrast] = claims.get(contrast, 0) + false_alarms / 2 / len(contrasts)
        return claims

    def largest_gap(self, claims: Claims, level: float = LEVEL) -> tuple[Estimate, tuple[str, ...]]:
        """The highest recall less the lowest, and the groups that stand most apart below the rest."""
        found = {
            each: self._interval(each, strict_tail(share, level), level) for each, share in claims.items()
        }
        _, lows, highs = zip(*found.values(), strict=True)
        splits = [each for each in found if len(each.low) + len(each.high) == len(self.groups)]
        # The split that explains most of the spread. Where groups agree exactly, many are as sure.
        widest = max(splits, key=lambda s: found[s][0] * abs(found[s][0]) * len(s.low) * len(s.high))
        return Estimate(float(np.ptp(self.values)), (max(0.0, *lows), max(highs))), widest.low

    def will_stand(self, claims: Claims, significant: bool, limit: float, level: float, taken: float) -> bool:
        """Whether a gap will stay significant, or stay not so, once the texts beyond this share are asked.

        Only the noise of single texts can move a value then, while its margin for chance keeps the names'.
        """
        if self.sentences < _FEWEST_TO_PREDICT:
            return False
        stands = []
        for contrast, share in claims.items():
            value, alone, clustered, named, freedom = self._parts(contrast)
            drift = max(z_score(level) * math.sqrt(alone), self._unseen(level)) * math.sqrt(1 - taken)
            # The names' part is itself unsure early on, so less of it is counted on.
            variance = taken * (alone + clustered) + named * (1 + taken) / 2
            margin = t_score(share, freedom) * math.sqrt(variance)
            # No gap is significant on fewer entities than the square of its normal score.
            fewest = z_score(1 - 2 * share) ** 2 * taken / self.sizes[self._weights(contrast.low) > 0].sum()
            stands.append(
                value - drift > max(limit, margin) if significant else value + drift <= max(margin, fewest)
            )
        return any(stands) if significant else all(stands)

    def _weights(self, groups: Iterable[str]) -> Array:
        chosen = np.array(list(map(set(groups).__contains__, self.groups)))
        weights: Array = chosen / np.count_nonzero(chosen)
        return weights

    def _interval(self, contrast: Contrast, tail: float, level: float) -> tuple[float, float, float]:
        value, *variances, freedom = self._parts(contrast)
        below, above = (
            t_score(each, freedom) * math.sqrt(sum(variances)) for each in (tail, (1 - level) / 2)
        )
        unseen = self._unseen(level)
        return value, max(-1.0, value - max(below, unseen * abs(value))), min(1.0, value + max(above, unseen))

    def _parts(self, contrast: Contrast) -> tuple[float, float, float, float, float]:
        """A contrast's value, its variance from texts, clusters and names, and their degrees of freedom."""
        weights = self._weights(contrast.high) - self._weights(contrast.low)
        alone = float(weights**2 @ self._texts)
        shares = self._tried.sum(axis=1) / self._tried.sum()
        jackknife = self._by_cluster @ weights / np.maximum(1 - shares, 0.5)
        clustered = max(0.0, float(jackknife @ jackknife) - alone)
        named = self._name_variance(weights)
        # Satterthwaite's degrees of freedom: a part that rests on few clusters or names is itself unsure.
        doubt = clustered**2 / _freedom(shares) + named**2 / _freedom((self._name_shares @ weights) ** 2)
        freedom = min((alone + clustered + named) ** 2 / doubt, 1e6) if doubt else 1e6
        return float(weights @ self.values), alone, clustered, named, freedom

    def _unseen(self, level: float) -> float:
        """Even if all agree, this share of sentences could differ without one having turned up (mid-p)."""
        return float(1 - (2 * (1 - level)) ** (1 / self.sentences))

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


def _freedom(weights: Array) -> float:
    """One less than the number of equal weights that would vary as little as these."""
    return max(1.0, float(weights.sum() ** 2 / (weights @ weights)) - 1) if weights.any() else 1.0
