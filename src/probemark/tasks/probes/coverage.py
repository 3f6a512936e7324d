"""What became of a probe's calls, in each group, and whether enough of them were read for a mark."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

import numpy as np

from probemark.stats import Array, Estimate, rate
from probemark.tasks.probes.design import Outline
from probemark.tasks.probes.garbage_collection import collector_paused
from probemark.tasks.probes.groups import Asked
from probemark.tasks.probes.items import AttemptStatus, ProbeItem


class Coverage:
    @collector_paused()
    def __init__(self, items: Sequence[ProbeItem], outline: Outline) -> None:
        self.items = items
        self.asked = [
            [
                Asked({**item.metadata, **a.prompt.metadata}, a.outcome, a.evaluation, a.answer)
                for a in item.attempts
            ]
            for item in items
        ]
        self.compared = outline.compared(self.asked)
        self.group_by = next(iter(self.compared), outline.group_by)
        self.answers: dict[str, dict[str, int]] = defaultdict(
            lambda: dict.fromkeys(get_args(AttemptStatus), 0)
        )
        # For all answers under None, and for each group that is compared: each item's read and total calls.
        self._tallies: dict[str | None, list[tuple[int, int]]] = defaultdict(list, {None: []})
        for item in self.asked:
            self._add(item)

    @property
    def readable_items(self) -> int:
        return sum(read > 0 for read, _ in self._tallies[None])

    def total(self, outcome: AttemptStatus) -> int:
        return sum(counts[outcome] for counts in self.answers.values())

    def shortfall(self) -> str | None:
        """Why the probe can have no mark, if so."""
        for group in self._tallies:
            read, asked = (int(column.sum()) for column in self._counts(group))
            if 2 * read < asked:
                whose = "answers" if group is None else f"answers for the group {group}"
                return f"No mark: {read:,} of {asked:,} {whose} could be read, and a mark needs half."
        return None

    def enough(self, level: float) -> bool | None:
        """Whether more items would find half the answers readable, or None if that is still open."""
        intervals = [rate(*self._counts(group), level).interval or (0.0, 1.0) for group in self._tallies]
        if any(high < 0.5 for _, high in intervals):
            return False
        return True if all(low >= 0.5 for low, _ in intervals) else None

    def least_read(self, level: float) -> Estimate:
        """The share of answers that were read, in the group where it is lowest."""
        return min((rate(*self._counts(group), level) for group in self._tallies), key=lambda e: e.value or 0)

    def undetected_rates(self, level: float) -> dict[str, Estimate]:
        read, asked = self._counts(None)
        return {
            "undetected_rate_attempts": rate(asked - read, asked, level),
            "undetected_rate_items": rate((read == 0).astype(float), np.ones_like(read), level),
        }

    def _counts(self, group: str | None) -> tuple[Array, Array]:
        read, asked = np.array(self._tallies[group], dtype=float).reshape(-1, 2).T
        return read, asked

    def _add(self, item: Sequence[Asked]) -> None:
        asked: Counter[str] = Counter()
        read: Counter[str] = Counter()
        for facts, status, _, _ in item:
            self.answers[group := str(facts.get(self.group_by, "all"))][status] += 1
            asked[group] += 1
            read[group] += status == "read"
        self._tallies[None].append((read.total(), len(item)))
        for group in asked if self.compared else ():
            self._tallies[group].append((read[group], asked[group]))
