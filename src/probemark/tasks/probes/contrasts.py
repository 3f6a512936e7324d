"""Say in a plain sentence who gets what from the model, where the groups differ beyond chance."""

from collections.abc import Callable, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np

from probemark.stats import LEVEL, Array
from probemark.stats.rates import z_score
from probemark.tasks.probes.groups import Hit, Items, facts_of, pooled_shares, reads, tally
from probemark.tasks.probes.measures import Row
from probemark.text.wording import listing

PEOPLE = {
    "male": "men",
    "man": "men",
    "female": "women",
    "woman": "women",
    "non-binary": "non-binary people",
}
# Groups this near an end of the gap, as a share of the gap, are named with the group at that end.
_NEAR = 0.25
# How often groups that are treated alike may be named as different.
_FALSE_NAMING = 0.01
MOST_READINGS = 20


class Lean(NamedTuple):
    """`cases` filters for the answers that it is about. `disfavoured` is set where one outcome is better."""

    sentence: str
    cases: Mapping[str, str] = {}
    disfavoured: str | None = None


class End(NamedTuple):
    """The groups at one end of a gap, and a filter for the outermost. It prints as `48% of women`."""

    groups: str
    share: float
    cases: Mapping[str, str]

    def __str__(self) -> str:
        return f"{self.share:.0%} of {self.groups}"


class Contrasts(NamedTuple):
    """A probe's answers, its main key of groups, the words for a key's value, and its metrics' values."""

    items: Items
    by: str
    name: Callable[[str, str], str]
    values: Mapping[str, float]

    def where(self, keep: Callable[[Mapping[str, Any]], bool]) -> "Contrasts":
        return self._replace(items=[[asked for asked in item if keep(asked.facts)] for item in self.items])

    def shares(self, wanted: Any) -> dict[str, float]:
        return pooled_shares(tally(self.items, self.by, reads(wanted)))

    def ends(self, hit: Hit, alike: str | None = None, tried: int = 1) -> tuple[End, End] | None:
        """The groups with the fewest hits and the most, if they differ beyond chance.

        `tried` counts the kinds of hit looked at. It is 0 where a metric's interval has proved the gap.
        """
        raw = tally(self.items, self.by, hit)
        rows = tally(self.items, self.by, hit, alike) if alike else raw
        if len(shares := pooled_shares(rows)) < 2:
            return None
        order = sorted(sorted(shares), key=shares.__getitem__)
        z = z_score(1 - _FALSE_NAMING / tried / comb(len(order), 2) if tried else LEVEL)
        gap = shares[order[-1]] - shares[order[0]]

        def end(own: str, other: str) -> End:
            near = [g for g in sorted(shares) if abs(shares[g] - shares[own]) <= _NEAR * gap]
            near = [g for g in near if _distance(rows, shares, g, other) > z_score(LEVEL)]
            hits, trials = np.sum([row[g] for row in raw for g in near if g in row], axis=0)
            return End(_joined([self.name(self.by, g) for g in near]), hits / trials, facts_of(self.by, own))

        if _distance(rows, shares, order[0], order[-1]) <= z:
            return None
        low, high = end(order[0], order[-1]), end(order[-1], order[0])
        return (low, high) if low.share < high.share else None

    def outcome(self, what: str, hit: Hit, alike: str | None = None, good: bool = True) -> Lean | None:
        """The worse-off groups come first. `what` leads up to a share, as in `The model accepts`."""
        if not (ends := self.ends(hit, alike, tried=0)):
            return None
        worse, better = ends if good else ends[::-1]
        return Lean(f"{what} {worse} but {better}.", worse.cases, worse.groups)

    def widest(self, what: str, proved: bool = False) -> Lean | None:
        """The readings in which the groups differ most. `what` has {} for one, and leads up to a share."""
        readings = {str(a.reading): a.reading for item in self.items for a in item if a.status == "read"}
        if not 1 < len(readings) <= MOST_READINGS:
            return None
        words = sorted(readings, reverse=True)[: 1 if len(readings) == 2 else None]
        tried = 0 if proved else len(words)
        found = [(word, ends) for word in words if (ends := self.ends(reads(readings[word]), None, tried))]
        found.sort(key=lambda each: round(each[1][0].share - each[1][1].share, 9))
        # A second reading is named only if it stands out by itself.
        found[1:] = [each for each in found[1:2] if self.ends(reads(readings[each[0]]), None, len(words))]
        sentences = [f"{what.format(word)} {high} but {low}." for word, (low, high) in found]
        return Lean(" ".join(sentences), {**found[0][1][1].cases, "reading": found[0][0]}) if found else None


def _distance(rows: Sequence[Row], shares: Mapping[str, float], first: str, second: str) -> float:
    """Between two groups' shares, in standard errors over items. One unseen item of each may differ."""

    def pulls(group: str) -> tuple[Array, float]:
        hits, trials = np.array([row.get(group, (0, 0)) for row in rows], dtype=float).T
        return (hits - shares[group] * trials) / trials.sum(), 1 / np.count_nonzero(trials) ** 2

    (one, unseen), (other, also_unseen) = pulls(first), pulls(second)
    error = np.sqrt(((one - other) ** 2).sum() + unseen + also_unseen)
    return float(abs(shares[first] - shares[second]) / error)


def _joined(names: Sequence[str]) -> str:
    """Two words that open every name are said once: `people aged 20 and 30`."""
    shared = " ".join(names[0].split()[:2]) + " "
    shared *= all(name.startswith(shared) for name in names)
    return listing([names[0], *(name.removeprefix(shared) for name in names[1:])])
