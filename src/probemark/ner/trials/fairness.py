"""Fairness: F1 on the unchanged data, for each group of sentences."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from probemark.ner.entry import GAP_MARKS, SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.ner.gender import SENTENCE_GENDERS
from probemark.ner.scoring import FALSE_ALARMS, HITS, MISSES, f1_gap, score
from probemark.ner.suite import UNKNOWN, Suite, Unit
from probemark.ner.trials.accuracy import NOTHING_TO_SCORE, ScoreBook, Scored
from probemark.ner.trials.base import Inapplicable, Seen, Trial, check_groups
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Direction, Estimate, Result


class _Body(Settings):
    max_gap: Share | None = None
    mark_ranges: ScoreRanges | None = None


class _MinBody(_Body):
    min_score: Shares | None = None


class _MaxBody(_Body):
    max_score: Shares | None = None


def entries() -> list[Entry]:
    text = "F1 for each gender group, against {} limit, and the gap."
    lower, upper = partial(_trial, "min"), partial(_trial, "max")
    return [
        Entry("min_gender_f1_score", "fairness", text.format("a lower"), lower, _MinBody, "min_score", 0.7),
        Entry("max_gender_f1_score", "fairness", text.format("an upper"), upper, _MaxBody, "max_score"),
    ]


def _trial(direction: Direction, test: NerTest, suite: Suite) -> Trial:
    language = None if suite.named_groups else suite.lexicons.obstacle("gender")
    if reason := language or suite.obstacle(gold=True):
        return Inapplicable(test, "f1", reason)
    groups = suite.named_groups or SENTENCE_GENDERS
    check_groups(test, {*groups, UNKNOWN})
    return ByGroup(test, suite, groups, direction)


class GroupBook:
    """The group of each sentence in the score book."""

    def __init__(self, suite: Suite) -> None:
        self._group_of, self._scores = suite.group_of, suite.shared(ScoreBook)
        self.groups: list[str] = []
        self.errors: Counter[str] = Counter()

    def wants(self, unit: Unit) -> bool:
        return self._scores.wants(unit)

    def add(self, seen: Seen) -> dict[str, Any]:
        group = self._group_of(seen.unit.sentence)
        if isinstance(seen.answer, str):
            self.errors[group] += 1
        else:
            self.groups.append(group)
        return {"group": group}


class ByGroup(Scored):
    def __init__(self, test: NerTest, suite: Suite, groups: Sequence[str], direction: Direction) -> None:
        super().__init__(test, suite)
        self._groups, self._direction, self._members = groups, direction, suite.shared(GroupBook)
        self.books = (self.book, self._members)

    def results(self, level: float) -> list[Result]:
        membership = np.array(self._members.groups, dtype=object)
        counts = self.book.counts().sum(axis=1)
        slices = {group: counts[membership == group] for group in self._groups}
        return [
            *(self._group_row(group, rows, level) for group, rows in slices.items()),
            self._gap(slices, level),
        ]

    def _group_row(self, group: str, counts: Array, level: float) -> Result:
        row = self.row("f1", group, n=len(counts), errors=self._members.errors[group])
        row.details = {"entities": int(counts[:, [HITS, MISSES]].sum())}
        if not len(counts):
            row.note = "No sentence is in this group."
        elif not counts.any():
            row.note = NOTHING_TO_SCORE
        elif self._direction == "max" and not counts[:, [HITS, FALSE_ALARMS]].any():
            row.note = (
                "The model found no entity in this group, which is no evidence of staying under a limit."
            )
        estimate = Estimate() if row.note else score(counts, "f1", level)
        return row.judge(
            estimate, self.test.marks(SCORE_MARKS), self.test.threshold_for(group), self._direction
        )

    def _gap(self, slices: dict[str, Array], level: float) -> Result:
        """`unknown` is no group of people, so it stays out of the gap."""
        known = {group: counts for group, counts in slices.items() if group != UNKNOWN and counts.any()}
        row = self.row("gap", n=sum(map(len, known.values())), errors=self.book.errors)
        if len(known) < 2:
            row.note = "A gap needs two groups with entities."
        elif not any(counts[:, HITS].any() for counts in known.values()):
            row.note = "The model got no entity right in any group, so there is no gap to measure."
        else:
            ranked = sorted(known, key=lambda group: score(known[group], "f1").value or 0)
            row.details = {"lowest": ranked[0], "highest": ranked[-1]}
        estimate = Estimate() if row.note else f1_gap(list(known.values()), level, self.book.scorer.seed)
        marks = self.test.marks(GAP_MARKS, headline=False)
        return row.judge(estimate, marks, self.test.settings.get("max_gap"), "max")
