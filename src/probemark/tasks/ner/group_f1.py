"""Fairness: F1 on the unchanged data, for each group of sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from probemark.core.figures import GOLD
from probemark.core.result import Direction, Result
from probemark.core.test import GAP_MARKS, Entry, ScoreRanges, TestConfig
from probemark.perturb.mentions.people import SENTENCE_GENDERS
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Estimate
from probemark.stats.gaps import gap_between
from probemark.tasks.ner.accuracy import NOTHING_TO_SCORE, score_row
from probemark.tasks.ner.base import SYMPTOM, BaseTest, Seen, Unsupported, check_groups, is_scored
from probemark.tasks.ner.gaps import as_gap, is_finding
from probemark.tasks.ner.scores import Scored
from probemark.tasks.ner.scoring import FALSE_ALARMS, HITS, f1_of, score
from probemark.tasks.ner.suite import UNKNOWN, Suite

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
    lower, upper = partial(_build, "min"), partial(_build, "max")
    return [
        Entry("min_gender_f1_score", "fairness", text.format("a lower"), lower, _MinBody, "min_score", 0.7),
        Entry("max_gender_f1_score", "fairness", text.format("an upper"), upper, _MaxBody, "max_score"),
    ]


def _build(direction: Direction, test: TestConfig, suite: Suite) -> BaseTest:
    language = None if suite.named_groups else suite.lexicons.unsupported("gender")
    if reason := language or suite.unsupported(gold=True):
        return Unsupported(test, "f1", reason)
    groups = suite.named_groups or SENTENCE_GENDERS
    check_groups(test, {*groups, UNKNOWN})
    return ByGroup(test, suite, groups, direction)


class _Members:
    """The group of each scored sentence."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self._group_of = suite.group_of
        self.groups: list[str] = []
        self.errors: Counter[str] = Counter()

    def add(self, seen: Seen) -> dict[str, Any]:
        group = self._group_of(seen.unit.sentence)
        if isinstance(seen.answer, str):
            self.errors[group] += 1
        else:
            self.groups.append(group)
        return {"group": group}


class ByGroup(Scored):
    needs_evidence = True

    def __init__(self, test: TestConfig, suite: Suite, groups: Sequence[str], direction: Direction) -> None:
        super().__init__(test, suite)
        self._groups, self._direction, self._members = groups, direction, suite.shared(_Members)
        self._by_gender = not suite.named_groups
        self.collectors = (self.scores, self._members)

    def results(self, level: float) -> list[Result]:
        counts = self.scores.counts().sum(axis=1)
        members: dict[str, list[int]] = {group: [] for group in self._groups}
        for at, group in enumerate(self._members.groups):
            members[group].append(at)
        slices = {group: self.scores.table.by_cluster(counts[own], own) for group, own in members.items()}
        rows = [self._group_row(group, counts[own], slices[group], level) for group, own in members.items()]
        # `unknown` is no group of people, so it stays out of the gap.
        known = {group: own for group, own in slices.items() if group != UNKNOWN and own.any()}
        return [*rows, self._gap(known, sum(len(members[group]) for group in known), level)]

    def _who(self, group: str) -> str:
        if not self._by_gender:
            return f"the group {group}"
        return "sentences of no clear gender" if group == UNKNOWN else f"sentences about {group} people"

    def _group_row(self, group: str, counts: Array, clusters: Array, level: float) -> Result:
        note = None
        if not counts.any():
            note = NOTHING_TO_SCORE if len(counts) else "No sentence is in this group."
        elif self._direction == "max" and not counts[:, [HITS, FALSE_ALARMS]].any():
            note = "The model found no entity in this group, which is no evidence of staying under a limit."
        row = self.row("f1", group, n=len(counts), errors=self._members.errors[group], note=note, label="F1")
        row = replace(row, unit="sentences", direction=self._direction, cases={"test": GOLD, "group": group})
        return score_row(
            self, row, counts, Estimate() if note else score(clusters, "f1", level), self._who(group)
        )

    def _gap(self, known: dict[str, Array], sentences: int, level: float) -> Result:
        row = self.row("gap", n=sentences, errors=self.scores.errors, label="gap in F1", unit="sentences")
        marks, limit = self.test.marks(GAP_MARKS, headline=False), self.test.settings.get("max_gap")
        if len(known) < 2 or not any(counts[:, HITS].any() for counts in known.values()):
            note = "A gap needs two groups with entities, and one entity that the model got right."
            return as_gap(replace(row, note=note), Estimate(), marks, limit)
        names, f1 = list(known), [float(f1_of(counts.sum(axis=0))) for counts in known.values()]
        estimate, low, high = gap_between([partial(score, counts, "f1") for counts in known.values()], level)
        details = {"lowest": names[f1.index(min(f1))], "highest": names[f1.index(max(f1))]}
        row = as_gap(replace(row, details=details, note=_TOPICS), estimate, marks, limit)
        if not is_finding(row):
            return row
        return replace(
            row,
            summary=f"F1 is {f1[low]:.2f} on {self._who(names[low])} "
            f"but {f1[high]:.2f} on {self._who(names[high])}.",
            advice="Compare the errors of the two groups, and add training data for the weaker one.",
            severity=SYMPTOM * (f1[high] - f1[low]),
            cases={"test": GOLD, "group": names[low]},
        )
