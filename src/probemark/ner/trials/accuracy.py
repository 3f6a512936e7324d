"""Accuracy: the model's entities on the unchanged data, against gold."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from probemark.ner.entry import SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.ner.matching import mistakes
from probemark.ner.scoring import Average, Rows, Score, average_f1, label_counts, score
from probemark.ner.suite import Suite, Unit
from probemark.ner.trials.base import Ending, Inapplicable, Seen, Trial, check_groups
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Estimate, Result

NOTHING_TO_SCORE = "There is nothing to score: no gold entity and no predicted one."
_SCORES: dict[Score, str] = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_AVERAGES: dict[Average, str] = {
    "micro": "F1 over all entities.",
    "macro": "The plain mean of the labels' F1.",
    "weighted": "The mean of the labels' F1, weighted by their gold counts.",
}


class _AverageBody(Settings):
    mark_ranges: ScoreRanges | None = None
    min_score: Share | None = None


class _PerLabelBody(Settings):
    mark_ranges: ScoreRanges | None = None
    min_score: Shares | None = None


def entries() -> list[Entry]:
    scored = partial(Entry, category="accuracy", threshold_key="min_score", default=0.7)
    return [
        *(
            scored(f"min_{key}_f1_score", description=text, trial=partial(_averaged, key), body=_AverageBody)
            for key, text in _AVERAGES.items()
        ),
        *(
            scored(
                f"min_{key}_score",
                description=f"{text} for each label.",
                trial=partial(_per_label, key),
                body=_PerLabelBody,
            )
            for key, text in _SCORES.items()
        ),
        Entry(
            "degradation_analysis",
            "accuracy",
            "How far each perturbation in the run lowers F1.",
            lambda test, _: Degradation(test),
        ),
    ]


def _averaged(average: Average, test: NerTest, suite: Suite) -> Trial:
    if reason := suite.obstacle(gold=True):
        return Inapplicable(test, f"{average}_f1", reason)
    return Averaged(test, suite, average)


def _per_label(name: Score, test: NerTest, suite: Suite) -> Trial:
    if reason := suite.obstacle(gold=True):
        return Inapplicable(test, name, reason)
    aligner = suite.scorer.aligner
    if isinstance(test.written, Mapping):
        test = replace(test, written={aligner.in_data(key) or key: x for key, x in test.written.items()})
    check_groups(test, aligner.data_labels)
    return PerLabel(test, suite, name)


class ScoreBook:
    """Each labelled sentence's counts, kept once for all the tests that slice them."""

    def __init__(self, suite: Suite) -> None:
        self.scorer, self.labels, self.errors = suite.scorer, suite.scorer.aligner.data_labels, 0
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self._rows = Rows(3 * len(self.labels))

    def wants(self, unit: Unit) -> bool:
        return unit.scored and unit.sentence.entities is not None

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence, answer = seen.unit.sentence, seen.answer
        if isinstance(answer, str):
            self.errors += 1
            return {"predicted": None, "error": answer}
        gold, predicted = sentence.entities or (), self.scorer.as_scored(answer, sentence)
        self._rows.add(label_counts(gold, predicted, self.labels))
        self.confusion.update((span.label, span.label) for span in set(gold).intersection(predicted))
        for _, wanted, found in mistakes(gold, predicted):
            if wanted and found and wanted[:2] == found[:2]:
                self.confusion[wanted.label, found.label] += 1
                continue
            # Wrong edges are a miss and a false alarm, so the diagonal holds only what scores as right.
            self.confusion.update([(wanted.label, None)] if wanted else [])
            self.confusion.update([(None, found.label)] if found else [])
        return {"predicted": predicted}

    def counts(self) -> Array:
        """Shape (sentences, labels, 3)."""
        return self._rows.matrix().reshape(-1, len(self.labels), 3)


class Scored(Trial):
    needs_model = asks = needs_shared_types = True

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test)
        self.book = suite.shared(ScoreBook)
        self.books = (self.book,)

    def conclude(self, ending: Ending) -> list[Result]:
        ending.record(confusion=[(*pair, n) for pair, n in sorted(self.book.confusion.items(), key=str)])
        return super().conclude(ending)

    def _score_row(self, metric: str, group: str | None, counts: Array, estimate: Estimate) -> Result:
        hits, false_alarms, misses = (int(total) for total in counts.sum(axis=0))
        row = self.row(metric, group, n=len(counts), errors=self.book.errors)
        row.details = {"hits": hits, "false_alarms": false_alarms, "misses": misses}
        row.note = NOTHING_TO_SCORE if estimate.value is None and not row.errors else None
        return row.judge(estimate, self.test.marks(SCORE_MARKS), self.test.threshold_for(group))


class PerLabel(Scored):
    def __init__(self, test: NerTest, suite: Suite, name: Score) -> None:
        super().__init__(test, suite)
        self._score = name

    def results(self, level: float) -> list[Result]:
        name, counts = self._score, self.book.counts()
        return [
            self._score_row(name, label, counts[:, at], score(counts[:, at], name, level))
            for at, label in enumerate(self.book.labels)
        ]


class Averaged(Scored):
    def __init__(self, test: NerTest, suite: Suite, average: Average) -> None:
        super().__init__(test, suite)
        self._average = average

    def results(self, level: float) -> list[Result]:
        average, counts = self._average, self.book.counts()
        estimate = average_f1(counts, average, level, self.book.scorer.seed)
        return [self._score_row(f"{average}_f1", None, counts.sum(axis=1), estimate)]


class Degradation(Trial):
    """Every perturbation's drop in F1, side by side and worst first."""

    def results(self, level: float) -> list[Result]:
        return [self.row("f1_drop", note="No perturbation in this run has an F1 before and after.")]

    def conclude(self, ending: Ending) -> list[Result]:
        others = [row for name, rows in ending.results.items() if name != self.name for row in rows]
        f1 = {(row.test, row.metric): row.value for row in others}
        rows = [
            replace(
                drop,
                category=self.test.entry.category,
                test=self.name,
                group=drop.test,
                details={"f1_before": f1[drop.test, "f1_before"], "f1_after": f1[drop.test, "f1_after"]},
            )
            for drop in others
            if drop.metric == "f1_drop"
        ]
        return sorted(rows, key=lambda row: -(row.value or 0)) or super().conclude(ending)
