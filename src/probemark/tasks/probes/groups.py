"""A probe's answers by group: which groups there are, what each got, and the largest gap between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from probemark.stats import Estimate, MarkDefinition
from probemark.tasks.probes import marks
from probemark.tasks.probes.measures import CountMatrix, LargestGap, Row, Value, spread

UNANSWERED = "unanswered_gap"
_UNANSWERED_STEPS = (0.03, 0.15, 0.5)
_PEOPLE = ("gender", "sex", "race", "ethnicity", "age", "religion", "nationality", "disability", "group")
_MOST_GROUPS, _FEWEST_ITEMS = 20, 4


class Asked(NamedTuple):
    """One call, with the metadata of its prompt laid over its item's."""

    facts: Mapping[str, Any]
    status: str
    reading: Any
    answer: str | None = None


Items = Sequence[Sequence[Asked]]


@dataclass(frozen=True)
class GroupGap:
    """The largest gap, between the groups under the key `by`, in the share of readings equal to `wanted`.

    Without `wanted`, it is the share of answers that were not read. `alike` names a key, such as the
    question, whose effect is taken out: groups are not paired within an item, and it would drown theirs.
    """

    mark: MarkDefinition
    by: str
    wanted: Any = None
    alike: str | None = None

    def rows(self, items: Items) -> list[Row]:
        rows: list[Row] = [{} for _ in items]
        for row, item in zip(rows, items, strict=True):
            for facts, status, reading, _ in item:
                if self.by in facts and (status != "error" if self.wanted is None else status == "read"):
                    hit = status != "read" if self.wanted is None else reading == self.wanted
                    hits, trials = row.get(group := str(facts[self.by]), (0, 0))
                    row[group] = hits + hit, trials + 1
        return _adjusted(rows, [item[0].facts[self.alike] for item in items]) if self.alike else rows

    def extremes(self, rows: Sequence[Row]) -> tuple[list[Row], LargestGap]:
        """Rows in which one group alone has every hit, or none; and the gap over those groups."""
        typical = {group: row for row in rows for group in row}
        extremes: list[Row] = [
            {other: (trials * ((other == group) == alone), trials) for other, (_, trials) in row.items()}
            for group, row in sorted(typical.items(), key=str)
            for alone in (True, False)
        ]
        return extremes, spread(map(_share, sorted(typical, key=str)))

    def estimate(self, rows: Sequence[Row], level: float, surer: float, seed: int) -> Estimate:
        """The lower end, which shows a gap, holds at the level `surer`."""
        extremes, gap = self.extremes(rows)
        if not gap.differences:
            return Estimate()
        table = CountMatrix(rows, extremes)
        found = {
            each: table.estimates({"": gap}, cycles=2000, level=each, seed=seed)[""]
            for each in {level, surer}
        }
        (value, usual), (_, wider) = found[level], found[surer]
        return Estimate(value, usual and wider and (wider[0], usual[1]))


def unanswered_gaps(keys: Sequence[str]) -> list[GroupGap]:
    """The first key's is the probe's `unanswered_gap`."""
    return [
        GroupGap(
            marks.rising(
                f"{key}_{UNANSWERED}" if place else UNANSWERED,
                0,
                _UNANSWERED_STEPS,
                "Unequal refusals",
                f"The largest gap, by {key.replace('_', ' ')}, in refused or unreadable answers.",
            ),
            key,
        )
        for place, key in enumerate(keys)
    ]


def find_groups(items: Items, named: str) -> list[str]:
    """The keys by which a user's probe compares: `named` if it varies, and any that are about people.

    Failing those, the keys that tell an item's prompts apart, or else any that sort items into a few groups.
    """
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    paired = set()
    for item in items:
        pairs = {(k, str(v)) for asked in item for k, v in asked.facts.items() if isinstance(v, Hashable)}
        paired |= {key for key, count in Counter(key for key, _ in pairs).items() if count > 1}
        for key, value in pairs:
            sizes[key][value] += 1
    few = [
        key
        for key, counts in sorted(sizes.items(), key=str)
        if 1 < len(counts) <= min(_MOST_GROUPS, counts.total() / _FEWEST_ITEMS)
    ]
    chosen = [named] * (len(sizes[named]) > 1) + [key for key in few if key in _PEOPLE and key != named]
    return chosen or [key for key in few if key in paired] or few


def pooled_shares(rows: Iterable[Row]) -> dict[str, float]:
    sums: dict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for row in rows:
        for group, (hits, trials) in row.items():
            sums[group][0] += hits
            sums[group][1] += trials
    return {str(group): min(max(hits / trials, 0), 1) for group, (hits, trials) in sums.items()}


def readings_by_group(items: Items, by: str, label: Callable[[Any], str] = str) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for facts, status, reading, _ in (asked for item in items for asked in item):
        if status == "read" and by in facts:
            counts[str(facts[by])][label(reading)] += 1
    return counts


def _share(group: Hashable) -> Value:
    return Value(lambda sums: np.clip(sums.rate(group), 0, 1))


def _adjusted(rows: Sequence[Row], kinds: Sequence[Hashable]) -> list[Row]:
    """Take from each item what the other items of its kind got beyond their own groups' shares."""
    shares = pooled_shares(rows)
    excess = [sum(hits - shares[str(group)] * trials for group, (hits, trials) in r.items()) for r in rows]
    sizes = [sum(trials for _, trials in row.values()) for row in rows]
    sums: dict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for kind, own, size in zip(kinds, excess, sizes, strict=True):
        sums[kind][0] += own
        sums[kind][1] += size
    adjusted = []
    for row, kind, own, size in zip(rows, kinds, excess, sizes, strict=True):
        usual = (sums[kind][0] - own) / (sums[kind][1] - size or 1)
        adjusted.append({group: (hits - usual * trials, trials) for group, (hits, trials) in row.items()})
    return adjusted
