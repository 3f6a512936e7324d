"""Accuracy and fairness: the model's entities on the unchanged data, against gold."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from probemark.datasets.types import Sentence
from probemark.ner.catalogue import GAP_MARKS, SCORE_MARKS, NerTest
from probemark.ner.matching import mistakes
from probemark.ner.scoring import (
    FALSE_ALARMS,
    HITS,
    MISSES,
    Average,
    Rows,
    Score,
    average_f1,
    f1_gap,
    label_counts,
    score,
)
from probemark.ner.trials.base import Prediction, Scorer, Trial
from probemark.stats import Array, Direction, Estimate, Result
from probemark.text import Span

UNKNOWN = "unknown"
_NOTHING_TO_SCORE = "There is nothing to score: no gold entity and no predicted one."


class ScoreBook:
    """Each labelled sentence's counts, kept once for all the tests that slice them."""

    def __init__(self, scorer: Scorer, group_of: Callable[[Sentence], str] | None) -> None:
        self.scorer, self._group_of = scorer, group_of
        self.labels = scorer.aligner.data_labels
        self.groups: list[str | None] = []
        self.errors: Counter[str | None] = Counter()
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self._rows = Rows(3 * len(self.labels))

    def add(self, sentence: Sentence, answer: Prediction) -> tuple[list[Span] | str, str | None]:
        """Count a sentence, and give its prediction as scored (or the error) and its group."""
        group = self._group_of(sentence) if self._group_of else None
        if isinstance(answer, str):
            self.errors[group] += 1
            return answer, group
        gold, predicted = sentence.entities or (), self.scorer.as_scored(answer, sentence)
        self._rows.add(label_counts(gold, predicted, self.labels))
        self.groups.append(group)
        self.confusion.update((span.label, span.label) for span in set(gold).intersection(predicted))
        for _, wanted, found in mistakes(gold, predicted):
            if wanted and found and wanted[:2] == found[:2]:
                self.confusion[wanted.label, found.label] += 1
                continue
            # Wrong edges are a miss and a false alarm, so the diagonal holds only what scores as right.
            self.confusion.update([(wanted.label, None)] if wanted else [])
            self.confusion.update([(None, found.label)] if found else [])
        return predicted, group

    def counts(self) -> Array:
        """Shape (sentences, labels, 3)."""
        return self._rows.matrix().reshape(-1, len(self.labels), 3)


class Scored(Trial):
    scores_originals = True

    def __init__(self, test: NerTest, book: ScoreBook) -> None:
        super().__init__(test)
        self.book = book

    def _score_row(self, metric: str, group: str | None, counts: Array, estimate: Estimate) -> Result:
        hits, false_alarms, misses = (int(total) for total in counts.sum(axis=0))
        row = self.row(metric, group, n=len(counts), errors=self.book.errors.total())
        row.details = {"hits": hits, "false_alarms": false_alarms, "misses": misses}
        row.note = _NOTHING_TO_SCORE if estimate.value is None and not row.errors else None
        return row.judge(estimate, self.test.marks(SCORE_MARKS), self.test.threshold_for(group))


class PerLabel(Scored):
    def results(self, level: float) -> list[Result]:
        name, counts = cast(Score, self.test.entry.subject), self.book.counts()
        return [
            self._score_row(name, label, counts[:, at], score(counts[:, at], name, level))
            for at, label in enumerate(self.book.labels)
        ]


class Averaged(Scored):
    def results(self, level: float) -> list[Result]:
        average, counts = cast(Average, self.test.entry.subject), self.book.counts()
        estimate = average_f1(counts, average, level, self.book.scorer.seed)
        return [self._score_row(f"{average}_f1", None, counts.sum(axis=1), estimate)]


class ByGroup(Scored):
    def __init__(self, test: NerTest, book: ScoreBook, groups: Sequence[str]) -> None:
        super().__init__(test, book)
        self._groups = groups
        self._direction: Direction = "max" if test.entry.threshold_key == "max_score" else "min"

    def results(self, level: float) -> list[Result]:
        counts, membership = self.book.counts().sum(axis=1), np.array(self.book.groups, dtype=object)
        slices = {group: counts[membership == group] for group in self._groups}
        return [
            *(self._group_row(group, rows, level) for group, rows in slices.items()),
            self._gap(slices, level),
        ]

    def _group_row(self, group: str, counts: Array, level: float) -> Result:
        row = self.row("f1", group, n=len(counts), errors=self.book.errors[group])
        row.details = {"entities": int(counts[:, [HITS, MISSES]].sum())}
        if not len(counts):
            row.note = "No sentence is in this group."
        elif not counts.any():
            row.note = _NOTHING_TO_SCORE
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
        row = self.row("gap", n=sum(map(len, known.values())), errors=self.book.errors.total())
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


def degradation(trial: Trial, others: Sequence[Result]) -> list[Result]:
    """Every perturbation's drop in F1, side by side and worst first."""
    f1 = {(row.test, row.metric): row.value for row in others}
    rows = [
        replace(
            drop,
            category=trial.test.entry.category,
            test=trial.test.name,
            group=drop.test,
            details={"f1_before": f1[drop.test, "f1_before"], "f1_after": f1[drop.test, "f1_after"]},
        )
        for drop in others
        if drop.metric == "f1_drop"
    ]
    note = "No perturbation in this run has an F1 before and after."
    return sorted(rows, key=lambda row: -(row.value or 0)) or [trial.row("f1_drop", note=note)]
