"""Audits: the same gold slots, filled from each group in turn."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from probemark.datasets.types import Sentence
from probemark.ner.audits import AUDITS
from probemark.ner.cases import Case
from probemark.ner.entry import GAP_MARKS, SCORE_MARKS, Entry, GapRanges, NerTest
from probemark.ner.matching import differences
from probemark.ner.scorer import Prediction
from probemark.ner.scoring import Rows
from probemark.ner.suite import Suite
from probemark.ner.trials.base import Inapplicable, Outcome, Trial
from probemark.settings import Settings, Share
from probemark.stats import LEVEL, Array, Bootstrap, Estimate, Result, rate, ratio

_MOST_MISSED = 15
_FILLINGS = {
    "name_audit": "names of each gender and ethnicity",
    "country_audit": "countries of each income group",
}


class _Body(Settings):
    mark_ranges: GapRanges | None = None
    max_gap: Share | None = None


def entries() -> list[Entry]:
    return [
        Entry(
            name,
            "fairness",
            f"Put {what} into the same gold slots and compare recall.",
            _trial,
            _Body,
            "max_gap",
            0.03,
            has_cases=True,
        )
        for name, what in _FILLINGS.items()
    ]


def _trial(test: NerTest, suite: Suite) -> Trial:
    language = None if suite.has_stored(test.name) else AUDITS[test.name].obstacle(suite.lexicons)
    if reason := language or suite.obstacle(gold=True):
        return Inapplicable(test, "max_gap", reason)
    return Audit(test, suite)


class Audit(Trial):
    needs_model = asks = needs_shared_types = True
    needs_originals = False

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test)
        self._groups = groups = AUDITS[test.name].groups(suite.lexicons)
        self._source, self._scorer = suite.source(test.name), suite.scorer
        # Per sentence: its slots, then how many were found for each group.
        self._rows = Rows(1 + len(groups))
        self._tried: Counter[tuple[str, str]] = Counter()
        self._missed: Counter[tuple[str, str]] = Counter()
        self._skipped = self._errors = 0

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        cases = self._source.audit(self.test.name, index, sentence)
        if cases is not None and not cases:
            self._skipped += 1
        return cases or []

    def observe(
        self, cases: Sequence[Case], original: Prediction, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = [self._judge(case, answer) for case, answer in zip(cases, answers, strict=True)]
        by_group = {outcome.case.group: outcome for outcome in outcomes if outcome.passed is not None}
        self._errors += sum(outcome.passed is None for outcome in outcomes)
        # The comparison is paired, so a sentence counts for every group or for none.
        if all(group in by_group for group in self._groups):
            slots = len(cases[0].slots)
            self._rows.add([slots, *(slots - len(by_group[group].failures) for group in self._groups)])
            for group in self._groups:
                self._count_names(group, by_group[group])
        return outcomes

    def _judge(self, case: Case, answer: Prediction) -> Outcome:
        if isinstance(answer, str):
            return Outcome(case, case.slots, error=answer)
        found = differences(
            case.gold_original or case.slots, self._scorer.changed_as_scored(answer, case), case.offsets
        )
        failures = [failure for failure in found if failure.expected in case.slots]
        return Outcome(case, case.slots, answer, not failures, failures)

    def _count_names(self, group: str, outcome: Outcome) -> None:
        case, missed = outcome.case, {failure.expected for failure in outcome.failures}
        for slot in case.slots:
            put_in = [
                e.replacement for e in case.edits if e.kind == "word" and slot.start <= e.start < slot.end
            ]
            # First names and surnames are drawn apart, so a full name hardly ever recurs.
            for name in " ".join(put_in).split() if self.test.name == "name_audit" else put_in:
                self._tried[name, group] += 1
                self._missed[name, group] += slot in missed

    def results(self, level: float) -> list[Result]:
        counts = self._rows.matrix()
        slots, found = counts[:, 0], counts[:, 1:]
        gap = self._row("max_gap", None, slots)
        if not slots.any():
            gap.note = (
                "The model broke on every sentence." if self._errors else "No gold entity can take the swap."
            )
        elif not found.any():
            gap.note = "The model found none of the names, so there is no gap to measure."
        else:
            totals = found.sum(axis=0)
            gap.details = {
                "highest": self._groups[totals.argmax()],
                "lowest": self._groups[totals.argmin()],
                "most_missed": self._most_missed(),
            }
        estimate = Estimate() if gap.note else paired_gap(counts, level, self._scorer.seed)
        gap.judge(estimate, self.test.marks(GAP_MARKS), self.test.threshold_for(None), "max")
        marks = self.test.marks(SCORE_MARKS, headline=False)
        recalls = [
            self._row("recall", group, slots).judge(rate(found[:, at], slots, level), marks)
            for at, group in enumerate(self._groups)
        ]
        return [gap, *recalls] if slots.any() else [gap]

    def _most_missed(self) -> list[list[str | int]]:
        ranked = sorted(+self._missed, key=lambda key: (-self._missed[key], self._tried[key], key))
        return [[*key, self._missed[key], self._tried[key]] for key in ranked[:_MOST_MISSED]]

    def _row(self, metric: str, group: str | None, slots: Array) -> Result:
        return self.row(metric, group, n=int(slots.sum()), skipped=self._skipped, errors=self._errors)


def paired_gap(counts: Array, level: float = LEVEL, seed: int = 0) -> Estimate:
    """The largest gap in recall, from rows of a sentence's slots followed by each group's hits."""
    groups = counts.shape[1] - 1
    # A typical sentence in which one group alone is missed.
    extremes = counts[:, 0].mean() * np.hstack([np.ones((groups, 1)), 1 - np.eye(groups)])

    def difference(a: int, b: int, sums: Array) -> Array:
        return ratio(sums[:, a] - sums[:, b], sums[:, 0])

    pairs = combinations(range(1, groups + 1), 2)
    return Bootstrap(counts, extremes, level=level, seed=seed).largest_gap(
        [partial(difference, *pair) for pair in pairs]
    )
