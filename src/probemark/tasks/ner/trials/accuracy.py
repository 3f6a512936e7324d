"""Accuracy: the model's entities on the unchanged data, against gold."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from probemark.core.result import Result
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Estimate
from probemark.tasks.ner.entry import SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.tasks.ner.scoring import Average, Score, average_f1, score
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.trials.base import Ending, Inapplicable, Trial, check_groups
from probemark.tasks.ner.trials.books import CurveBook, ScoreBook

NOTHING_TO_SCORE = "There is nothing to score: no gold entity and no predicted one."
_UNDEFINED = {
    "precision": "The model predicted no {}, so precision is undefined.",
    "recall": "The sentences tested hold no gold {}, so recall is undefined.",
}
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
            scored(f"min_{key}_f1_score", description=text, make=partial(_averaged, key), body=_AverageBody)
            for key, text in _AVERAGES.items()
        ),
        *(
            scored(
                f"min_{key}_score",
                description=f"{text} for each label.",
                make=partial(_per_label, key),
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
    return PerLabel(for_labels(test, suite), suite, name)


def for_labels(test: NerTest, suite: Suite) -> NerTest:
    """The test with its limits for single labels under the data's names."""
    if not isinstance(test.written, Mapping):
        return test
    aligner = suite.scorer.aligner
    limits = {aligner.in_data(key) or key: limit for key, limit in test.written.items()}
    # LangTest scores tokens, so its configs give the tag for "no entity" a limit too.
    if "O" not in aligner.data_labels and limits.pop("O", None) is not None:
        key = test.entry.threshold_key
        suite.notices.append(f"{test.name}: {key} for O is ignored, since only entities are scored.")
    test = replace(test, written=limits)
    check_groups(test, aligner.data_labels)
    return test


class Scored(Trial):
    needs_model = asks = needs_shared_types = True

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test)
        self.book, self._notices = suite.shared(ScoreBook), suite.notices
        self.books = (self.book,)

    def conclude(self, ending: Ending) -> list[Result]:
        ending.record(confusion=[(*pair, n) for pair, n in sorted(self.book.confusion.items(), key=str)])
        self._notices += [notice for notice in self.book.notices() if notice not in self._notices]
        return super().conclude(ending)

    def _score_row(self, metric: str, group: str | None, counts: Array, estimate: Estimate) -> Result:
        hits, false_alarms, misses = (int(total) for total in counts.sum(axis=0))
        row = self.row(metric, group, n=len(self.book.documents), errors=self.book.errors)
        entities = hits + (false_alarms if metric == "precision" else misses)
        row.details.update(hits=hits, false_alarms=false_alarms, misses=misses, entities=entities)
        if estimate.value is None and not row.errors:
            row = replace(row, note=_UNDEFINED[metric].format(group) if counts.any() else NOTHING_TO_SCORE)
        return row.measured(estimate, self.test.marks(SCORE_MARKS), self.test.threshold_for(group))


class PerLabel(Scored):
    def __init__(self, test: NerTest, suite: Suite, name: Score) -> None:
        super().__init__(test, suite)
        self._score = name

    def results(self, level: float) -> list[Result]:
        name, counts = self._score, self.book.clusters()
        return [
            self._score_row(name, label, counts[:, at], score(counts[:, at], name, level))
            for at, label in enumerate(self.book.labels)
        ]


class Averaged(Scored):
    def __init__(self, test: NerTest, suite: Suite, average: Average) -> None:
        super().__init__(test, suite)
        self._average = average
        # A redactor's curve is of leaks, and belongs to that test.
        self._curve = CurveBook(suite) if average == "micro" and suite.scorer.match != "masked" else None
        self.books = (self.book, self._curve) if self._curve else (self.book,)

    def results(self, level: float) -> list[Result]:
        average, counts = self._average, self.book.clusters()
        scored = counts if average == "micro" else counts[:, :-1]
        estimate = average_f1(scored, average, level, self.book.scorer.seed)
        return [self._score_row(f"{average}_f1", None, scored.sum(axis=1), estimate)]

    def conclude(self, ending: Ending) -> list[Result]:
        rows = super().conclude(ending)
        if self._curve and self._curve.rated:
            rows[0].details["curve"] = self._curve.points()
        return rows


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
