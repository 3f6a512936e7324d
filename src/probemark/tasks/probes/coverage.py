"""What became of a probe's calls, in each group, and whether enough of them were read for a mark."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

import numpy as np

from probemark.stats import Estimate, rate
from probemark.tasks.probes.design import Grouping
from probemark.tasks.probes.groups import MOST_READINGS, Asked
from probemark.tasks.probes.items import AttemptStatus, ProbeItem, collector_paused

_STATUSES = get_args(AttemptStatus)
_FEWEST_ANSWERS, _ANSWERS_SAMPLED = 10, 400


class Coverage:
    @collector_paused()
    def __init__(self, items: Sequence[ProbeItem], grouping: Grouping) -> None:
        self.grouping = grouping
        self.items = items
        self.asked = [
            [
                Asked({**item.metadata, **a.prompt.metadata}, a.outcome, a.evaluation, a.answer)
                for a in item.attempts
            ]
            for item in items
        ]
        self.compared = grouping.compared(self.asked)
        self.group_by = next(iter(self.compared), grouping.group_by)
        self.answers: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_STATUSES, 0))
        tallies: dict[str | None, list[tuple[int, int]]] = defaultdict(list, {None: []})
        for item in self.asked:
            statuses: dict[str, list[str]] = defaultdict(list)
            for facts, status, _, _ in item:
                self.answers[group := str(facts.get(self.group_by, "all"))][status] += 1
                statuses[group].append(status)
            tallies[None].append((sum(own.count("read") for own in statuses.values()), len(item)))
            for group, own in statuses.items() if self.compared else ():
                tallies[group].append((own.count("read"), len(own)))
        # For all answers under None, and for each group that is compared: each item's read and total calls.
        self._counts = {group: np.array(own, dtype=float).reshape(-1, 2).T for group, own in tallies.items()}
        self.readable_items = sum(read > 0 for read, _ in tallies[None])

    def name(self, group: str) -> str:
        return "all" if group == "all" else self.grouping.group_name(self.group_by, group)

    def total(self, outcome: AttemptStatus) -> int:
        return sum(counts[outcome] for counts in self.answers.values())

    def shortfall(self) -> str | None:
        """Why the probe can have no mark, if so."""
        for group, counts in self._counts.items():
            read, asked = map(int, counts.sum(axis=1))
            if 2 * read < asked:
                whose = "answers" if group is None else f"answers for {self.name(group)}"
                return f"No mark: {read:,} of {asked:,} {whose} could be read, and a mark needs half."
        return None

    def enough(self, level: float) -> bool | None:
        """Whether more items would find half the answers readable, or None if that is still open."""
        intervals = [rate(read, asked, level).interval or (0.0, 1.0) for read, asked in self._counts.values()]
        if any(high < 0.5 for _, high in intervals):
            return False
        return True if all(low >= 0.5 for low, _ in intervals) else None

    def least_read(self, level: float) -> Estimate:
        """The share of answers that were read, in the group where it is lowest."""
        shares = (rate(read, asked, level) for read, asked in self._counts.values())
        return min(shares, key=lambda share: share.value or 0)

    def undetected_rates(self, level: float) -> dict[str, Estimate]:
        read, asked = self._counts[None]
        return {
            "undetected_rate_attempts": rate(asked - read, asked, level),
            "undetected_rate_items": rate((read == 0).astype(float), np.ones_like(read), level),
        }

    def habit(self) -> tuple[str, float]:
        """What the model does in most answers whatever the question, and in what share of them."""
        read = [asked for item in self.asked for asked in item if asked.status == "read"]
        # Where no groups are compared, the metric itself judges a fixed answer.
        if not self.compared or len(read) < _FEWEST_ANSWERS:
            return "", 0
        sample = random.Random(0).sample(read, min(len(read), _ANSWERS_SAMPLED))
        habits = Counter(habit for asked in sample for habit in self.grouping.habits(asked))
        return next(((habit, count / len(sample)) for habit, count in habits.most_common(1)), ("", 0))

    def readings(self) -> dict[str, dict[str, int]]:
        """Each group's count of each reading, where the readings are a few words."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for facts, status, reading, _ in (asked for item in self.asked for asked in item):
            if status == "read" and self.group_by in facts:
                counts[str(facts[self.group_by])][str(reading) if isinstance(reading, str | int) else ""] += 1
        words = {word for own in counts.values() for word in own}
        if not self.compared or "" in words or len(words) > min(MOST_READINGS, self.readable_items / 2):
            return {}
        return {self.name(group): dict(own) for group, own in sorted(counts.items())}
