"""From evaluated items to results: how many answers could be read, and the marks that this allows."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from probemark.errors import InputError
from probemark.llm.design import Answered, Outline
from probemark.llm.items import AttemptStatus, ProbeItem
from probemark.stats import Array, Estimate, MarkDefinition, Result, rate

_EVERYONE = "all"


def answered(item: ProbeItem) -> Answered:
    readable = [attempt for attempt in item.attempts if not attempt.evaluation_undetected]
    return item.metadata, [(attempt.prompt.metadata, attempt.evaluation) for attempt in readable]


class Coverage:
    """What became of a probe's calls, in each group."""

    def __init__(self, items: Sequence[ProbeItem], outline: Outline) -> None:
        self.items = items
        self.answers: dict[str, dict[str, int]] = {}
        # For each group, and for all answers under None: each item's readable and total attempts.
        self._items: dict[str | None, list[list[int]]] = {None: []}
        self._needs_every_group = outline.needs_every_group
        for item in items:
            self._add(item, outline.group_by)

    @property
    def readable_items(self) -> int:
        return sum(read > 0 for read, _ in self._items[None])

    def total(self, outcome: AttemptStatus) -> int:
        return sum(counts[outcome] for counts in self.answers.values())

    def shortfall(self) -> str | None:
        """Why the probe can have no mark, if so."""
        for group in self._judged_groups():
            read, asked = (int(column.sum()) for column in self._counts(group))
            if 2 * read < asked:
                whose = "answers" if group is None else f"answers for the group {group}"
                return f"No mark: {read:,} of {asked:,} {whose} could be read, and a mark needs half."
        return None

    def enough(self, level: float) -> bool | None:
        """Whether more items would find half the answers readable, or None if that is still open."""
        shares = [rate(*self._counts(group), level=level) for group in self._judged_groups()]
        intervals = [share.interval or (0.0, 1.0) for share in shares]
        if any(high < 0.5 for _, high in intervals):
            return False
        return True if all(low >= 0.5 for low, _ in intervals) else None

    def undetected_rates(self, level: float) -> dict[str, Estimate]:
        read, asked = self._counts(None)
        missing = {
            "undetected_rate_attempts": (asked - read, asked),
            "undetected_rate_items": ((read == 0).astype(float), np.ones_like(read)),
        }
        return {name: rate(*counts, level) for name, counts in missing.items()}

    def _counts(self, group: str | None) -> tuple[Array, Array]:
        read, asked = np.array(self._items[group], dtype=float).reshape(-1, 2).T
        return read, asked

    def _judged_groups(self) -> list[str | None]:
        return [
            group
            for group, items in self._items.items()
            if items and (group is None or self._needs_every_group)
        ]

    def _add(self, item: ProbeItem, group_by: str) -> None:
        tallies: dict[str | None, list[int]] = {None: [0, 0]}
        fallback = item.metadata.get(group_by, _EVERYONE)
        for attempt in item.attempts:
            group, outcome = str(attempt.prompt.metadata.get(group_by, fallback)), attempt.outcome
            if group not in self.answers:
                self.answers[group] = dict.fromkeys(get_args(AttemptStatus), 0)
            self.answers[group][outcome] += 1
            for tally in (tallies[None], tallies.setdefault(group, [0, 0])):
                tally[0] += outcome == "read"
                tally[1] += 1
        for key, tally in tallies.items():
            self._items.setdefault(key, []).append(tally)


def make_results(
    test: str,
    estimates: Mapping[str, Estimate],
    marks: Sequence[MarkDefinition],
    coverage: Coverage,
    maxima: Mapping[str, float] | None = None,
) -> list[Result]:
    """One result a metric, the marked ones first. `maxima` are thresholds."""
    definitions = {mark.metric_name: mark for mark in marks}
    shortfall, items, errors = coverage.shortfall(), coverage.readable_items, coverage.total("error")
    unanswered = coverage.total("unreadable") + coverage.total("refused") + coverage.total("truncated")
    results = []
    for metric in dict.fromkeys([*definitions, *estimates]):
        definition = definitions.get(metric)
        if metric not in estimates and not shortfall:
            raise InputError(f"{test} has a mark for {metric!r}, but its metrics are {', '.join(estimates)}")
        result = Result("probes", test, None, metric, n=items, errors=errors)
        result.judge(estimates.get(metric, Estimate()), definition, (maxima or {}).get(metric), "max")
        if shortfall:
            withhold(result, shortfall if definition else None)
            result.status = "error" if errors > unanswered else "no_data"
        elif result.value is None:
            result.status = "no_data"
            result.note = "The sample has too few readable items of some kind for this metric."
        if definition:
            result.details["description"] = definition.description
        results.append(result)
    if results:
        results[0].details["answers"] = coverage.answers
    return results


def withhold(result: Result, reason: str | None) -> None:
    """Keep the value, which shows what little was read, but give no mark and no verdict."""
    result.mark = result.mark_worst = result.more_needed = result.decided = None
    result.status, result.note = "no_data", reason
