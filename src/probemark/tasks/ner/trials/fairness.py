"""Fairness: F1 on the unchanged data, for each group of sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from probemark.core.result import Direction, Result
from probemark.perturb.gender import SENTENCE_GENDERS
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Estimate, by_document
from probemark.stats.gaps import gap_between
from probemark.tasks.ner.entry import GAP_MARKS, SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.tasks.ner.scoring import FALSE_ALARMS, HITS, MISSES, f1_of, score
from probemark.tasks.ner.suite import UNKNOWN, Suite, Unit
from probemark.tasks.ner.trials.accuracy import NOTHING_TO_SCORE, Scored
from probemark.tasks.ner.trials.base import Inapplicable, Seen, Trial, as_gap, check_groups
from probemark.tasks.ner.trials.books import ScoreBook

_TOPICS = "The groups are different sentences, so they may differ in topic too."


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
    needs_evidence = True

    def __init__(self, test: NerTest, suite: Suite, groups: Sequence[str], direction: Direction) -> None:
        super().__init__(test, suite)
        self._groups, self._direction, self._members = groups, direction, suite.shared(GroupBook)
        self._by_gender = not suite.named_groups
        self.books = (self.book, self._members)

    def results(self, level: float) -> list[Result]:
        counts, documents = self.book.counts().sum(axis=1), self.book.documents
        members: dict[str, list[int]] = {group: [] for group in self._groups}
        for at, group in enumerate(self._members.groups):
            members[group].append(at)
        slices = {g: by_document(counts[own], [documents[at] for at in own]) for g, own in members.items()}
        rows = [self._group_row(group, slices[group], len(members[group]), level) for group in self._groups]
        # `unknown` is no group of people, so it stays out of the gap.
        known = {group: own for group, own in slices.items() if group != UNKNOWN and own.any()}
        return [*rows, self._gap(known, sum(len(members[group]) for group in known), level)]

    def _group_row(self, group: str, counts: Array, sentences: int, level: float) -> Result:
        row = self.row("f1", group, n=sentences, errors=self._members.errors[group])
        row.details["entities"] = int(counts[:, [HITS, MISSES]].sum())
        note = None
        if not len(counts):
            note = "No sentence is in this group."
        elif not counts.any():
            note = NOTHING_TO_SCORE
        elif self._direction == "max" and not counts[:, [HITS, FALSE_ALARMS]].any():
            note = "The model found no entity in this group, which is no evidence of staying under a limit."
        estimate = Estimate() if note else score(counts, "f1", level)
        return row.measured(
            estimate, self.test.marks(SCORE_MARKS), self.test.threshold_for(group), self._direction, note=note
        )

    def _gap(self, known: dict[str, Array], sentences: int, level: float) -> Result:
        row = self.row("gap", n=sentences, errors=self.book.errors)
        marks, limit = self.test.marks(GAP_MARKS, headline=False), self.test.settings.get("max_gap")
        note = None
        if len(known) < 2:
            note = "A gap needs two groups with entities."
        elif not any(counts[:, HITS].any() for counts in known.values()):
            note = "The model got no entity right in any group, so there is no gap to measure."
        if note:
            return as_gap(replace(row, note=note), Estimate(), marks, limit)
        names, f1 = list(known), [float(f1_of(counts.sum(axis=0))) for counts in known.values()]
        estimate, low, high = gap_between([partial(score, counts, "f1") for counts in known.values()], level)
        row.details.update(lowest=names[f1.index(min(f1))], highest=names[f1.index(max(f1))])
        row = as_gap(row, estimate, marks, limit)
        row = replace(row, note=" ".join(filter(None, [row.note, _TOPICS])))
        if row.details["shown"]:
            who = "sentences about {} people" if self._by_gender else "the group {}"
            row.details["harm"] = f1[high] - f1[low]
            row.details["finding"] = (
                f"F1 is {f1[low]:.2f} on {who.format(names[low])} but {f1[high]:.2f} on "
                f"{who.format(names[high])}. {_TOPICS}"
            )
        return row
